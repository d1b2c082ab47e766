"""Plots the ladder step: the operations by cycle, above the number of live registers."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..ladder_step import LadderStep
from .charts import COLOURS, create_figure


def plot_ladder_step(step: LadderStep) -> Figure:
    """Return a chart of `step`. A bar is solid while its unit is busy, and pale in the pipeline."""
    operations = sorted(step.operations, key=lambda operation: operation.unit)
    chart = create_figure(9, 2.2 + 0.22 * len(operations))
    schedule_axes, register_axes = chart.subplots(2, sharex=True, height_ratios=[len(operations), 4])
    for index, unit in enumerate(step.units):
        rows, unit_operations = zip(
            *((row, operation) for row, operation in enumerate(operations) if operation.unit == unit),
            strict=True,
        )
        starts, colour = [operation.start for operation in unit_operations], COLOURS[index % len(COLOURS)]
        label = f"{unit}, {step.busy[unit] / step.period:.0%} busy" if unit in step.busy else unit
        schedule_axes.barh(
            rows,
            [operation.end - operation.start for operation in unit_operations],
            left=starts,
            color=colour,
            alpha=0.3,
        )
        schedule_axes.barh(
            rows,
            [operation.free - operation.start for operation in unit_operations],
            left=starts,
            color=colour,
            label=label,
        )
    schedule_axes.axvline(
        step.lower_bound, color="black", linestyle="--", label=f"lower bound, {step.lower_bound:,}"
    )
    schedule_axes.set_yticks(range(len(operations)), [operation.text for operation in operations])
    schedule_axes.invert_yaxis()
    schedule_axes.set_title(f"{step.design}: a ladder step of {step.cycles:,} cycles")
    register_axes.stairs(step.live, fill=True, color=COLOURS[-1])
    register_axes.set(xlabel="Cycle", ylabel="Live\nregisters", xlim=(0, 1.02 * step.cycles))
    register_axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    register_axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    chart.legend(loc="outside lower center", ncols=4)
    return chart
