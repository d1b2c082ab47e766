"""Traces the worst paths of a path problem, and formats them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..cells import Cell
from .checks import PathProblem
from .graph import Pin


@dataclass(frozen=True)
class Step:
    ns: float
    description: str


@dataclass(frozen=True)
class TimingPath:
    """The worst path to the registers, or hard blocks' buses, whose names differ only in their numbers.

    A setup path's steps add up to the period that it needs, and a hold path's to its slack.
    """

    start: str
    end: str
    steps: list[Step]

    @property
    def ns(self) -> float:
        return sum(step.ns for step in self.steps)

    @property
    def ends(self) -> str:
        return f"from {self.start} to {self.end}"

    def __str__(self) -> str:
        lines = [f"{self.ns:.3f} ns {self.ends}"]
        total_ns = 0.0
        for step in self.steps:
            total_ns += step.ns
            lines.append(f"  {step.ns:6.3f} {total_ns:7.3f}  {step.description}")
        return "\n".join(lines)


def trace_worst_paths(
    problem: PathProblem, cells: Mapping[str, Cell], path_count: int, is_hold: bool = False
) -> list[TimingPath]:
    """Return up to `path_count` paths of `problem`, worst first, each to a different group of captures."""
    totals = problem.capture_totals.max(axis=1)
    captures_by_group: dict[str, int] = {}
    for capture in np.argsort(-totals, kind="stable")[: np.isfinite(totals).sum()].tolist():
        if len(captures_by_group) == path_count:
            break
        name = _get_group_name(cells, problem.graph.pins[problem.captures.pins[capture]])
        captures_by_group.setdefault(re.sub(r"\d", "", name), capture)
    return [_trace_path(problem, cells, capture, is_hold) for capture in captures_by_group.values()]


def describe_cell(cell: Cell) -> str:
    return f"{cell.attributes.get('X_ORIG_TYPE', cell.kind)} {cell.site}"


def _trace_path(problem: PathProblem, cells: Mapping[str, Cell], capture: int, is_hold: bool) -> TimingPath:
    graph, scenario = problem.graph, int(problem.capture_totals[capture].argmax())
    arrivals = problem.arrivals[:, scenario]
    pin = problem.captures.pins[capture]
    end = graph.pins[pin]
    check = f"{'hold' if is_hold else 'setup'} of {end[1]} at {describe_cell(cells[end[0]])}"
    steps = [(problem.capture_cell_values[capture], check)]
    while True:
        # A LUT RAM's output both launches paths and ends arcs.
        launches = np.flatnonzero(problem.launches.pins == pin)
        launch_values = problem.launch_clock_values[launches, scenario] + problem.launch_cell_values[launches]
        arcs = np.flatnonzero(graph.destinations == pin)
        arc_values = arrivals[graph.sources[arcs]] + problem.weights[arcs]
        if launch_values.max(initial=-np.inf) >= arc_values.max(initial=-np.inf):
            break
        arc = arcs[arc_values.argmax()]
        (name, port), (_, next_port) = graph.pins[graph.sources[arc]], graph.pins[pin]
        if arc < len(graph.connections):
            steps.append((problem.weights[arc], f"net {cells[name].nets[port].name}"))
        elif ">" not in port:
            description = f"{port} to {next_port.rpartition('>')[2]} of {describe_cell(cells[name])}"
            steps.append((problem.weights[arc], description))
        pin = graph.sources[arc]
    launch, start = launches[launch_values.argmax()], graph.pins[pin]
    steps.append(
        (problem.launch_cell_values[launch], f"clock to {start[1]} of {describe_cell(cells[start[0]])}")
    )
    skew_ns = problem.launch_clock_values[launch, scenario] + problem.capture_clock_values[capture, scenario]
    steps = [*reversed(steps), (skew_ns, "clock skew")]
    if problem.jitter_ns:
        steps.append((problem.jitter_ns, "clock jitter"))
    sign = -1 if is_hold else 1
    return TimingPath(
        _get_group_name(cells, start),
        _get_group_name(cells, end),
        [Step(sign * float(value), description) for value, description in steps],
    )


def _get_group_name(cells: Mapping[str, Cell], pin: Pin) -> str:
    """Return a name that the bits of one register share."""
    cell = cells[pin[0]]
    if cell.kind == "SLICE_FFX":
        name = cell.nets["Q"].name if "Q" in cell.nets else cell.name
    else:
        name = f"{cell.name.partition('/')[0]} {pin[1]}"
    return re.sub(r"\$flatten|\\|(\[\d+\])?(\$copy\d+)?$|(?<=[A-Z])\d+$|(\.\d+)+(?= )", "", name)
