"""Measures the same exchange and handshake on each partition of one design."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...boards.measure import measure_area_metrics
from ...device.lab import Lab
from ...device.node import Node
from ...gateware.design import Design
from ...soc.clocks import CPU_HZ
from ...soc.firmware_build.apps import supports_node_app
from ...soc.firmware_build.images import build_firmware
from ...soc.instrumentation.activity_monitor import ActivityMonitor
from ...soc.support.progress import report_step
from .. import merit
from ..benchmark import LABELS, Figures, measure_lab_cycles
from ..reports.tables import AREA_LABELS, Table, round_significant
from .routing import list_routing_errors, try_place_and_route
from .timeline import ACTIVITIES, Timeline, create_timeline

#: The labels of the parts of the SoC whose toggles are counted separately.
PART_LABELS = {
    "system": "CPU, memories and the rest",
    "accelerator": "Accelerator",
    "generator": "Random generator",
}
_TIMELINE_SAMPLE_COUNT = 20_000
#: The approximate cycle count of a handshake, excluding its four point multiplications.
_HANDSHAKE_OVERHEAD_CYCLES = 50_000

_TIME_LABELS = {
    "cpu_ecdh_cycles": LABELS["cpu_ecdh_cycles"],
    "speedup": "  speed-up over software",
    "ecdh_cycles": "  as one accelerator command",
    "bus_transfers": "  bus transfers",
    "accelerator_transfers": "    with the accelerator",
    "handshake_cycles": LABELS["handshake_cycles"],
    "handshake_speedup": "  speed-up over software",
    **{
        f"handshake_{key}_percent": f"  {label.split(',')[0].lower()}, %" for key, label in ACTIVITIES.items()
    },
    "handshake_accelerator_percent": "  accelerator working, %",
    "node_firmware_bytes": "Firmware, node, bytes",
    "lab_firmware_bytes": "Firmware, lab, bytes",
}
_TOGGLE_LABELS = {
    "toggles": "In one exchange",
    **{f"{part}_toggles": f"  {label}" for part, label in PART_LABELS.items()},
    "idle_toggles": "At idle, in each cycle",
    **{f"idle_{part}_toggles": f"  {label}" for part, label in PART_LABELS.items()},
}
_AREA_LABELS = {
    **{key: LABELS[key] for key in (*AREA_LABELS, "fmax_mhz", "ecdh_us")},
    "cpu_ecdh_us": "ECDH with its driver, µs",
    **{metric.key: f"  {metric.label}" for metric in merit.MERITS},
}


def measure_partitions(
    design: Design, partitions: Sequence[str], *, synth: bool, pnr: bool
) -> tuple[list[Figures], dict[str, Timeline]]:
    """Return the figures of each of `partitions`, and the timelines of their handshakes by partition.

    The figures are a superset of the fields of `eccsoc bench --json`.
    """
    results, timelines = {}, {}
    for partition in partitions:
        variant = replace(design, partition=partition)
        with (
            report_step(f"Measuring the {partition} partition of {design.name}"),
            ActivityMonitor() as monitor,
        ):
            figures = _measure_exchange(variant, monitor)
            figures.update(handshake_cycles=None, node_firmware_bytes=None)
            shares: Mapping[str, float | None] = dict.fromkeys([*ACTIVITIES, "accelerator"])
            if supports_node_app(design.curve):
                cycles, timelines[partition] = _measure_handshake(
                    variant, monitor, figures["cpu_ecdh_cycles"]
                )
                figures |= {
                    "handshake_cycles": cycles,
                    "node_firmware_bytes": _measure_firmware_bytes(variant, "node"),
                }
                shares = timelines[partition].compute_percentages()
            figures |= {f"handshake_{key}_percent": share for key, share in shares.items()}
            if synth or pnr:
                figures |= measure_area_metrics(variant)
            if pnr:
                figures |= try_place_and_route(variant, figures["ecdh_cycles"])
                figures |= _compute_time_figures(figures)
        results[partition] = figures
    software = results.get("software", {})
    for figures in results.values():
        for key, cycles_key in ("speedup", "cpu_ecdh_cycles"), ("handshake_speedup", "handshake_cycles"):
            figures[key] = software.get(cycles_key) and software[cycles_key] / figures[cycles_key]
    return list(results.values()), timelines


def _measure_firmware_bytes(design: Design, app: str) -> int:
    return build_firmware(design, app).binary.stat().st_size


def _measure_exchange(design: Design, monitor: ActivityMonitor) -> Figures:
    with Lab.simulated(design, instrument=monitor) as lab:
        figures = measure_lab_cycles(lab, around_exchange=monitor.count_activity(lab.board))
        exchange = monitor.get_interval_counts(figures["cpu_ecdh_cycles"])
        idle = monitor.measure_idle(lab.board)
    toggle_keys = ["toggles", *(f"{part}_toggles" for part in PART_LABELS)]
    return {
        **figures,
        **{key: getattr(exchange, key) for key in ("bus_transfers", "accelerator_transfers", *toggle_keys)},
        **{f"idle_{key}": getattr(idle, key) / idle.cycles for key in toggle_keys},
        "lab_firmware_bytes": _measure_firmware_bytes(design, "lab"),
    }


def _measure_handshake(
    design: Design, monitor: ActivityMonitor, exchange_cycles: int
) -> tuple[int, Timeline]:
    stride = (4 * exchange_cycles + _HANDSHAKE_OVERHEAD_CYCLES) // _TIMELINE_SAMPLE_COUNT | 1
    with Node.simulated(design, instrument=monitor) as node:
        with monitor.sample_program_counter(node.board, stride) as samples:
            # Connect as a guest, because pairing would add flash writes to the handshake.
            node.connect(guest=True)
        cycles = node.session().handshake_cycles
    return cycles, create_timeline(samples, stride, build_firmware(design, "node").elf)


def _compute_time_figures(figures: Figures) -> Figures:
    """Return the exchange's time and the figures of merit.

    The cycles were counted on one clock, so the time uses the lower of the routed clock and the CPU's.
    """
    mhz = figures["fmax_mhz"]
    microseconds = mhz and figures["cpu_ecdh_cycles"] / min(mhz, CPU_HZ / 1e6)
    return {"cpu_ecdh_us": microseconds, **merit.compute_merits(microseconds, figures)}


def create_tables(results: Sequence[Figures]) -> list[Table]:
    def create_table(title: str, labels: Mapping[str, str], notes: Sequence[str]) -> Table:
        merit_keys = [metric.key for metric in merit.MERITS]
        rows = [
            [
                label,
                *(
                    round_significant(figures[key]) if key in merit_keys else figures[key]
                    for figures in results
                ),
            ]
            for key, label in labels.items()
            if any(figures.get(key) is not None for figures in results)
        ]
        return Table(title, ["", *(figures["partition"] for figures in results)], rows, notes)

    first_result = results[0]
    time_notes = [
        "Counted in the simulated SoC, with the CPU and the accelerator on one clock, and not on a board.",
        "A bus transfer is one word of a cache refill, a store or a peripheral, polling included.",
        f"{first_result['curve']} supports only the lab app, so there is no handshake."
        if first_result["handshake_cycles"] is None
        else "Shares of the handshake are sampled. Curve arithmetic includes awaiting the accelerator.",
    ]
    toggle_notes = [
        "A toggle is one bit of a flip-flop or a memory that changes at a clock edge.",
        "This is not a power figure: it excludes the logic between registers, the clock tree, "
        "the entropy source and leakage current.",
        "At idle the CPU is in wfi and the clocks run, as on a board.",
    ]
    area_notes = [
        "The area excludes the DRBG, and also the CPU, which favours the partitions that compute on it."
    ]
    if "fmax_mhz" in first_result:
        area_notes += [
            f"With its driver, ECDH is at the lower of the routed clock and the CPU's {CPU_HZ / 1e6:g} MHz.",
            merit.NOTE,
            *list_routing_errors(results, "partition"),
        ]
    all_tables = [
        create_table("Cycles, transfers and firmware", _TIME_LABELS, time_notes),
        create_table("Signal toggles, a stand-in for energy", _TOGGLE_LABELS, toggle_notes),
        create_table("The accelerator's area", _AREA_LABELS, area_notes),
    ]
    return [entry for entry in all_tables if entry.rows]
