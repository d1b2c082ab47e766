"""Runs known-answer cases on a device."""

from ..device.lab import Lab
from ..errors import InvalidKey, InvalidPublicKey
from ..gateware.curves.curve import Curve
from ..gateware.curves.registry import KNOWN_CURVES
from .parser import Case, Kind


def find_mismatch(lab: Lab, case: Case) -> str | None:
    """Run `case` on `lab`. Return how the result differs from the expected one, or None if it does not."""
    checks = {
        Kind.RFC_7748: _check_rfc_7748,
        Kind.CDH: _check_cdh,
        Kind.KEY_PAIR: _check_key_pair,
        Kind.VALIDATION: _check_validation,
    }
    try:
        return checks[case.kind](lab, case)
    except InvalidKey as error:
        return f"rejected: {error}"


def _check_rfc_7748(lab: Lab, case: Case) -> str | None:
    scalar, u, expected = (bytes.fromhex(case.fields[field_name]) for field_name in case.kind.value)
    with lab.load_key(scalar) as key:
        try:
            result = key.exchange(u)
        except InvalidPublicKey as error:
            # An all-zero result is an error, as RFC 7748, section 6.1, allows.
            return f"expected {expected.hex()}, but {error}" if any(expected) else None
    return None if result == expected else f"expected {expected.hex()}, got {result.hex()}"


def _check_cdh(lab: Lab, case: Case) -> str | None:
    with lab.load_key(_get_scalar(case, "DIUT")) as key:
        public_key = key.public_key()
        secret = key.exchange(_get_point(case, "QCAVS"), cofactor=True)
    return _compare_point(case, "QIUT", public_key) or _compare_field(case, "ZIUT", secret)


def _check_key_pair(lab: Lab, case: Case) -> str | None:
    with lab.load_key(_get_scalar(case, "D")) as key:
        return _compare_point(case, "Q", key.public_key())


def _check_validation(lab: Lab, case: Case) -> str | None:
    """Every exchange validates the point, and with the private key 1 the secret is its x-coordinate."""
    with lab.load_key(b"\x01") as key:
        try:
            secret = key.exchange(_get_point(case, "Q"))
        except InvalidPublicKey:
            if case.fields["RESULT"] == "F":
                return None
            raise
    return (
        _compare_field(case, "QX", secret)
        if case.fields["RESULT"] == "P"
        else "an invalid point was accepted"
    )


def _get_curve(case: Case) -> Curve:
    return KNOWN_CURVES[case.curve]


def _get_scalar(case: Case, field_name: str) -> bytes:
    digits = case.fields[field_name]
    # The leading zero byte prevents a short scalar from being parsed as text.
    return bytes.fromhex("00" + "0" * (len(digits) % 2) + digits)


def _get_point(case: Case, field_name: str) -> bytes:
    try:
        return _get_curve(case).encode_point([int(case.fields[field_name + axis], 16) for axis in "XY"])
    except OverflowError:
        raise InvalidPublicKey(f"a coordinate of {field_name} is too long for a SEC 1 point") from None


def _compare_point(case: Case, field_name: str, point: bytes) -> str | None:
    size = _get_curve(case).element_bytes
    return _compare_field(case, f"{field_name}X", point[1:-size]) or _compare_field(
        case, f"{field_name}Y", point[-size:]
    )


def _compare_field(case: Case, field_name: str, result: bytes) -> str | None:
    if int.from_bytes(result) == int(case.fields[field_name], 16):
        return None
    return f"expected {field_name} = {case.fields[field_name]}, got {result.hex()}"
