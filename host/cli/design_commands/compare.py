"""`eccsoc compare`."""

from pathlib import Path

import click

from ...analysis.reports.tables import format_csv
from ...gateware.design import PARTITIONS, Design
from ...gateware.presets import DEFAULT_PRESET, get_preset
from ..options.common import json_option
from ..options.param_types import DesignType, PathType
from ..terminal.output import create_console, print_json, print_table


@click.command()
@click.option(
    "--design",
    type=DesignType(),
    help=f"A preset or TOML file. With --papers, only its curve.  [default: {DEFAULT_PRESET}; every curve]",
)
@click.option(
    "--partition",
    "selected_partitions",
    type=click.Choice(PARTITIONS, case_sensitive=False),
    multiple=True,
    help="Measure only this partition. May be repeated.  [default: all four]",
)
@click.option("--papers", "compare_papers", is_flag=True, help="Compare the papers with our presets instead.")
@click.option("--synth", is_flag=True, help="Add the accelerator's area, from Yosys.")
@click.option(
    "--pnr", is_flag=True, help="Add area, slices, clock, time and figures of merit. Takes minutes."
)
@click.option(
    "--out",
    type=PathType(file_okay=False),
    help="The output directory for CSV, Markdown and HTML files.",
)
@json_option
def compare(
    design: Design | None,
    selected_partitions: tuple[str, ...],
    compare_papers: bool,
    synth: bool,
    pnr: bool,
    out: Path | None,
    as_json: bool,
) -> None:
    """Compare the four partitions, or the papers.

    Runs the same exchange and handshake on each partition in the simulated SoC, and counts cycles, bus
    transfers, and signal toggles as a proxy for energy. The first run builds a simulator for each partition.

    --papers compares each paper's published figures with its preset and with our fastest preset on that
    curve. The largest presets take many minutes to build; --design restricts the comparison to one curve.

    \b
    Example:
      eccsoc compare --design x25519 --out report
      eccsoc compare --papers --design b163 --synth
    """
    from ...analysis.compare import papers, partitions
    from ...export.directory import check_directory, write_directory

    if compare_papers and selected_partitions:
        raise click.UsageError(
            "--papers measures the dedicated partition, so it cannot be combined with --partition"
        )
    curves = papers.list_curves(design) if compare_papers else []
    if pnr:
        from ...boards.xc7.toolchain import require_toolchain

        require_toolchain()
    file_names = [
        f"{'papers' if compare_papers else 'partitions'}.{suffix}" for suffix in ("csv", "md", "html")
    ]
    if out:
        # Fail before the measurements. The directory is checked again when it is written.
        out.mkdir(parents=True, exist_ok=True)
        check_directory(out, dict.fromkeys(file_names, ""))

    if compare_papers:
        title, subtitle = "The papers beside our presets", f"On {', '.join(curves)}."
        results = [row for curve in curves for row in papers.measure_curve(curve, synth=synth, pnr=pnr)]
        tables = papers.create_tables(results)
    else:
        design = design or get_preset(DEFAULT_PRESET)
        title = f"The partitions of {design.name}"
        subtitle = ": ".join(filter(None, [design.curve.name, design.description]))
        partition_names = [name for name in PARTITIONS if name in (selected_partitions or PARTITIONS)]
        results, timelines = partitions.measure_partitions(design, partition_names, synth=synth, pnr=pnr)
        tables = partitions.create_tables(results)

    if as_json:
        print_json(results)
    else:
        console = create_console()
        console.print(f"{title}. {subtitle}")
        for table in tables:
            console.print(f"\n{table.title}", style="bold")
            print_table(table.headings, table.rows)
            console.print("\n".join(table.notes), style="dim")
    if out:
        from ...analysis.compare import drawings, report

        captioned_charts = (
            drawings.draw_paper_charts(results)
            if compare_papers
            else drawings.draw_partition_charts(results, timelines)
        )
        contents = (
            format_csv(results),
            report.format_markdown(title, subtitle, tables),
            report.format_html(title, subtitle, tables, captioned_charts),
        )
        write_directory(out, dict(zip(file_names, contents, strict=True)))
        click.echo(f"Wrote {', '.join(str(out / name) for name in file_names)}", err=True)
