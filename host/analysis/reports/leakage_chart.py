"""Plots the leakage test: the t statistic by cycle, for each operation."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ...soc.instrumentation.leakage import THRESHOLD, Assessment
from .charts import COLOURS, create_figure


def plot_leakage(design_name: str, trace_count: int, results: Sequence[Assessment]) -> Figure:
    """Return a chart of `results`.

    The axis is logarithmic beyond twice the threshold, because t is very large where the result is written.
    """
    chart = create_figure(9, 0.6 + 2.6 * len(results))
    for axes, result in zip(chart.subplots(len(results), squeeze=False)[:, 0], results, strict=True):
        total_t = result.t[:, :, 0]
        axes.axvspan(0, result.window - 0.5, color=COLOURS[-1], alpha=0.15, linewidth=0, label="Window")
        for run, t in enumerate(total_t, 1):
            axes.plot(t, linewidth=0.5, alpha=0.8, label=f"Run {run}")
        axes.hlines(
            [-THRESHOLD, THRESHOLD],
            0,
            result.cycles,
            "black",
            "--",
            label=f"|t| = {THRESHOLD}",
            linewidth=0.8,
        )
        leaking_cycles = np.flatnonzero(result.min_abs_t[:, 0] > THRESHOLD)
        axes.plot(
            leaking_cycles, total_t[0, leaking_cycles], ".", color=COLOURS[3], markersize=3, label="Leak"
        )
        axis_limit = 1.2 * max(2 * THRESHOLD, abs(total_t).max())
        axes.set_yscale("symlog", linthresh=2 * THRESHOLD, linscale=2)
        ticks = [tick for tick in (THRESHOLD, 10, 100, 1000) if tick < axis_limit]
        ticks = [*(-tick for tick in ticks), 0, *ticks]
        axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set(xlabel="Cycle", ylabel="t", xlim=(0, 1.01 * result.cycles), ylim=(-axis_limit, axis_limit))
        axes.set_title(
            f"{design_name}, {result.operation.name}: {trace_count:,} traces a run, fixed against random keys"
        )
    chart.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return chart
