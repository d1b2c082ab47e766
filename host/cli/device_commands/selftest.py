"""`eccsoc selftest`."""

import platform
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import click

from ...errors import DeviceError, KeyChanged, LinkError
from ...protocol.payloads import Info
from ..options.common import json_option
from ..options.node import NodeTarget, node_options
from ..terminal.output import print_json
from ..terminal.progress import show_task
from .entropy import DEFAULT_SAMPLE_COUNT

if TYPE_CHECKING:
    from ...analysis.selftest import CheckResult
    from ...device.lab import Lab
    from ...device.node import Node

EXCHANGE_COUNT = 1000
HANDSHAKE_COUNT = 100
MAX_COUNT = 1_000_000
#: Below the minimum, the estimates' confidence bounds are too wide for a source with the assumed entropy.
SAMPLE_COUNT_RANGE = click.IntRange(10_000, 10_000_000)
_REPORTED_FIELDS = ("design", "curve", "partition", "app", "firmware", "cpu_hz", "accelerator_hz")


@click.command()
@node_options
@click.option(
    "--count",
    type=click.IntRange(1, MAX_COUNT),
    metavar="COUNT",
    help=f"The iteration count.  [default: {EXCHANGE_COUNT} exchanges, {HANDSHAKE_COUNT} handshakes]",
)
@click.option(
    "--samples",
    "sample_count",
    type=SAMPLE_COUNT_RANGE,
    metavar="COUNT",
    default=DEFAULT_SAMPLE_COUNT,
    show_default=True,
    help="The number of raw entropy samples to check on the lab app.",
)
@json_option
def selftest(target: NodeTarget, count: int | None, sample_count: int, as_json: bool) -> None:
    """Check a board, and print a report for a bug tracker.

    On the lab app it runs known-answer tests, random exchanges that the host verifies, and entropy checks. On
    a node it reads the health flags and runs handshakes, as a paired host or a guest, which ends the node's
    session. It changes no pairing, and the report contains no secret. Exits with status 1 unless every check
    passes.

    \b
    Example:
      eccsoc selftest --port auto
    """
    from ...analysis.selftest import check_lab, check_node
    from ...device.lab import Lab
    from ...protocol.port import is_pseudo_terminal

    with _open_device(target) as device:
        if isinstance(device, Lab):
            _check_fingerprint(target, None)
            checks = check_lab(device, count or EXCHANGE_COUNT, sample_count, show_task)
        else:
            _check_fingerprint(target, device.state().fingerprint)
            checks = check_node(device, count or HANDSHAKE_COUNT, show_task)
        results = _collect_results(checks)
    port = target.device.port
    report = _create_report(device.info, port is None or is_pseudo_terminal(port), results)
    if as_json:
        print_json(report)
    else:
        click.echo(_format_report(report))
    if not report["passed"]:
        problems = (f"{result.name} {result.status}" for result in results if result.status != "passed")
        raise click.ClickException(f"the self-test did not pass: {', '.join(problems)}")


def _open_device(target: NodeTarget) -> "Lab | Node":
    from ...device.lab import Lab
    from ...device.node import AnyAppDevice

    if target.device.port is None:
        app = target.app and target.app.base
    else:
        with target.open(AnyAppDevice) as device:
            app = device.info.app
    return target.device.open(Lab) if app == Lab.app else target.open()


def _check_fingerprint(target: NodeTarget, fingerprint: str | None) -> None:
    if target.expect not in (None, fingerprint):
        raise KeyChanged(f"the device's fingerprint is {fingerprint or 'absent'}, not {target.expect}")


def _collect_results(checks: Iterator["CheckResult"]) -> list["CheckResult"]:
    """Return the results of `checks`. An error that interrupts them becomes the last result."""
    from ...analysis.selftest import CheckResult

    results: list[CheckResult] = []
    try:
        for result in checks:
            results.append(result)
    except (LinkError, DeviceError) as error:
        results.append(CheckResult("remaining checks", "failed", str(error)))
    return results


def _create_report(info: Info, is_simulated: bool, results: list["CheckResult"]) -> dict[str, Any]:
    return {
        "passed": all(result.status == "passed" for result in results),
        "eccsoc": version("eccsoc"),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "simulated": is_simulated,
        **{name: getattr(info, name) for name in _REPORTED_FIELDS},
        "checks": [asdict(result) for result in results],
    }


def _format_report(report: dict[str, Any]) -> str:
    device_kind = "a simulator, which says nothing of a board" if report["simulated"] else "on a serial port"
    lines = [
        f"eccsoc selftest: {'passed' if report['passed'] else 'NOT PASSED'}",
        f"host      eccsoc {report['eccsoc']}, Python {report['python']}, {report['system']}",
        f"device    {device_kind}",
        f"design    {report['design']}, on {report['curve']}, {report['partition']}",
        f"firmware  {report['app']} {report['firmware']}",
        f"clocks    CPU {report['cpu_hz'] / 1e6:g} MHz, accelerator {report['accelerator_hz'] / 1e6:g} MHz",
        "",
    ]
    name_width = max(len(check["name"]) for check in report["checks"])
    for check in report["checks"]:
        status = check["status"] if check["status"] == "passed" else check["status"].upper()
        lines.append(f"{status:<8}  {check['name']:<{name_width}}  {check['detail']}")
        lines += [f"{count:>8,}  {cause}" for cause, count in check["failures"].items()]
    return "\n".join(lines)
