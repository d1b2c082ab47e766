"""The checks of `eccsoc selftest`. No result contains a private key, a raw sample or a fingerprint."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Literal, Self

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from ..device.lab import MAX_SAMPLES_PER_REQUEST, Lab
from ..device.node import Node
from ..device.pairings import Pairings
from ..errors import DeviceError, HandshakeError, InvalidKey, KeyChanged, LinkError, NotPaired, StoreError
from ..gateware.curves.registry import KNOWN_CURVES
from ..gateware.entropy.health_tests import MIN_ENTROPY_PER_SAMPLE, REPETITION_CUTOFF
from ..protocol.payloads import Info
from ..protocol.sec1_dh import get_dh_function
from ..vectors.kat import find_mismatch
from . import entropy_estimates
from .known_answers import get_known_answers

#: Takes a description and a total, and returns a context with a function that advances the progress.
ProgressFactory = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]

#: HELLO and FINISH. `Node.connect` retries a failed handshake, which adds round trips.
HANDSHAKE_ROUND_TRIPS = 2
_ESTIMATORS = {
    "most common value": entropy_estimates.estimate_most_common_value,
    "Markov": entropy_estimates.estimate_markov,
    "lag": entropy_estimates.estimate_lag,
}


@dataclass(frozen=True)
class CheckResult:
    name: str
    status: Literal["passed", "failed", "skipped"]
    detail: str
    #: The number of iterations that failed, by cause.
    failures: dict[str, int] = field(default_factory=dict)

    @classmethod
    def from_condition(cls, name: str, has_passed: bool, detail: str) -> Self:
        return cls(name, "passed" if has_passed else "failed", detail)


def check_lab(
    lab: Lab, exchange_count: int, sample_count: int, show_progress: ProgressFactory
) -> Iterator[CheckResult]:
    """Yield the result of each check of `lab`. Raise `LinkError` if the device stops responding."""
    yield from _check_health(lab.info)
    if _is_healthy(lab.info):
        cases = get_known_answers(lab.info.curve)
        yield _repeat_check(
            "known answers", len(cases), lambda i: find_mismatch(lab, cases[i]), show_progress
        )
        public_keys: set[bytes] = set()
        yield _repeat_check(
            "random exchanges", exchange_count, lambda _: _check_exchange(lab, public_keys), show_progress
        )
    else:
        yield from map(_skip_unhealthy, ("known answers", "random exchanges"))
    yield from _check_entropy(lab, sample_count, show_progress)
    yield _check_final_health(lab.status())


def check_node(node: Node, handshake_count: int, show_progress: ProgressFactory) -> Iterator[CheckResult]:
    """Yield the result of each check of `node`. Raise `LinkError` if the device stops responding.

    The host connects with its stored key if it is paired with `node`, and otherwise as a guest. It sends no
    message to the app. `node.pairings` is replaced by a read-only view.
    """
    yield from _check_health(node.info)
    state = node.state()
    yield CheckResult.from_condition("storage", not state.storage_fault, state.storage_fault or state.storage)
    if _is_healthy(node.info) and not state.storage_fault:
        is_guest = state.fingerprint not in node.pairings.get_nodes()
        node.pairings = _ReadOnlyPairings(node.pairings)
        name = "guest handshakes" if is_guest else "paired handshakes"
        try:
            yield _repeat_check(
                name,
                handshake_count,
                lambda _: _check_handshake(node, state.fingerprint, is_guest),
                show_progress,
            )
        except NotPaired:
            reason = "the node does not admit this host; run selftest on a paired host, or load --app lab"
            yield CheckResult(name, "skipped", reason)
    else:
        yield _skip_unhealthy("handshakes")
    # The node retries a faulted operation, so its handshakes succeed despite an intermittent fault.
    fault_count = node.state().accelerator_faults
    yield CheckResult.from_condition("accelerator faults", fault_count == 0, f"{fault_count:,} since reset")
    yield _check_final_health(node.status())


class _ReadOnlyPairings(Pairings):
    """A read-only view of the identity and the trusted keys of `source`. It records no port."""

    def __init__(self, source: Pairings) -> None:
        super().__init__()
        self._source = source

    def get_identity(self, protocol: str, generate: Callable[[], bytes]) -> bytes:
        def reject_missing_key() -> bytes:
            raise StoreError(f"the host has no stored key for {protocol}; restore pairings.json")

        return self._source.get_identity(protocol, reject_missing_key)

    def is_trusted(self, key: bytes) -> bool:
        return self._source.is_trusted(key)


def _is_healthy(info: Info) -> bool:
    return info.self_test_passed and info.noise_healthy


def _check_health(info: Info) -> Iterator[CheckResult]:
    yield CheckResult.from_condition("entropy source", info.noise_healthy, "the hardware's health tests")
    if info.noise_healthy or info.self_test_passed:
        yield CheckResult.from_condition("power-on self-test", info.self_test_passed, "run by the firmware")
    else:
        yield CheckResult("power-on self-test", "skipped", "it needs a seed from the entropy source")


def _check_final_health(info: Info) -> CheckResult:
    detail = f"link since reset: {info.damaged_frames:,} corrupt frames, {info.overruns:,} UART overruns"
    return CheckResult.from_condition("final health flags", _is_healthy(info), detail)


def _skip_unhealthy(name: str) -> CheckResult:
    return CheckResult(name, "skipped", "the device rejects them after the failure above")


def _repeat_check(
    name: str, count: int, check_iteration: Callable[[int], str | None], show_progress: ProgressFactory
) -> CheckResult:
    """Call `check_iteration` with each index below `count`. It returns None, or the cause of its failure.

    A failure does not end the loop: the failure rate distinguishes marginal timing from a permanent fault.
    """
    failures: Counter[str] = Counter()
    with show_progress(f"Checking {name}", count) as advance:
        for index in range(count):
            try:
                cause = check_iteration(index)
            except (LinkError, NotPaired):
                raise
            except (DeviceError, HandshakeError, InvalidKey) as error:
                cause = str(error)
            if cause:
                failures[cause] += 1
            advance(1)
    detail = f"{count - failures.total():,} of {count:,}"
    return CheckResult(name, "failed" if failures else "passed", detail, dict(failures))


def _check_exchange(lab: Lab, public_keys: set[bytes]) -> str | None:
    """Exchange a key from the device's DRBG with a new host key, and add its public key to `public_keys`."""
    with lab.generate_key() as key:
        public_key = key.public_key()
        if public_key in public_keys:
            return "the device generated the same key twice"
        public_keys.add(public_key)
        try:
            host_public_key, expected_secret = _exchange_on_host(lab.info.curve, public_key)
        except (HandshakeError, ValueError):
            return "the device's public key is invalid"
        if key.exchange(host_public_key) != expected_secret:
            return "the device's shared secret differs from the host's"
    return None


def _exchange_on_host(curve_name: str, peer_key: bytes) -> tuple[bytes, bytes]:
    """Return a new public key on `curve_name`, and its shared secret with `peer_key`."""
    if curve_name == "X25519":
        private_key = X25519PrivateKey.generate()
        secret = private_key.exchange(X25519PublicKey.from_public_bytes(peer_key))
        return private_key.public_key().public_bytes_raw(), secret
    curve = KNOWN_CURVES[curve_name]
    dh_function = get_dh_function(curve)
    key_pair = dh_function.generate_keypair()
    # Noise pads the secret to the length of a public key.
    return key_pair.public_bytes, dh_function.dh(key_pair.private, peer_key)[-curve.element_bytes :]


def _check_handshake(node: Node, node_fingerprint: str | None, is_guest: bool) -> str | None:
    start_round_trips = node.traffic.round_trips
    try:
        with node.connect(expect=node_fingerprint, guest=is_guest):
            round_trip_count = node.traffic.round_trips - start_round_trips
    except KeyChanged:
        return "the node's key differs from the one that it reported"
    return "the handshake succeeded only on a retry" if round_trip_count > HANDSHAKE_ROUND_TRIPS else None


def _check_entropy(lab: Lab, sample_count: int, show_progress: ProgressFactory) -> Iterator[CheckResult]:
    """Compare `sample_count` raw samples with the min-entropy that the design assumes."""
    chunks = []
    try:
        with show_progress("Reading raw samples", sample_count) as advance:
            for start in range(0, sample_count, MAX_SAMPLES_PER_REQUEST):
                chunks.append(lab.noise_samples(min(MAX_SAMPLES_PER_REQUEST, sample_count - start)))
                advance(len(chunks[-1]))
    except DeviceError as error:
        yield CheckResult("raw samples", "failed", str(error))
        return
    samples = b"".join(chunks)
    run_length = entropy_estimates.measure_longest_run(samples)
    yield CheckResult.from_condition(
        "raw samples",
        run_length < REPETITION_CUTOFF,
        f"{sample_count:,} samples, {samples.count(1) / sample_count:.2%} ones, "
        f"longest run {run_length:,} (maximum {REPETITION_CUTOFF - 1})",
    )
    for name, estimate in _ESTIMATORS.items():
        bits = estimate(samples)
        detail = f"{bits:.3f} bits a sample (minimum {MIN_ENTROPY_PER_SAMPLE})"
        yield CheckResult.from_condition(f"{name} estimate", bits >= MIN_ENTROPY_PER_SAMPLE, detail)
