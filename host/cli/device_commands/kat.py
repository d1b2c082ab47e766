"""`eccsoc kat`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...design_file.loader import load_design
from ...design_file.table import find_design_for_curve
from ..options.common import json_option
from ..options.param_types import PathType
from ..options.target import Target, target_options
from ..terminal.output import print_json
from ..terminal.progress import show_task

if TYPE_CHECKING:
    from ...vectors.kat_runner import Section


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=PathType())
@target_options
@json_option
def kat(files: tuple[Path, ...], target: Target, as_json: bool) -> None:
    """Run known-answer test files on the accelerator.

    Reads RFC 7748's cases (INPUT_SCALAR, INPUT_U, OUTPUT_U) and NIST CAVP's ECC CDH, KeyPair and PKV files.
    Each section runs on a preset for its curve, or is skipped if there is none. With --design or --port, only
    the sections on that curve run. Exits with status 1 on a mismatch, or if no case ran.

    \b
    Example:
      eccsoc kat rfc7748.txt KeyPair.rsp
    """
    from ...device.lab import Lab
    from ...vectors.kat_runner import read_sections, run_cases, run_on_simulators

    sections, cases_by_curve = read_sections(files)
    if target.port is None and target.design is None:
        skip_reason = "no preset has the curve"
        designs = filter(None, map(find_design_for_curve, cases_by_curve))
        cases_by_design = {
            load_design(design, target.partition): cases_by_curve[design.curve.name] for design in designs
        }
        with show_task("Checking all the cases", sum(map(len, cases_by_design.values()))) as advance:
            run_on_simulators(cases_by_design, advance)
    else:
        with target.open(Lab) as lab:
            skip_reason = f"the device works on {lab.info.curve}"
            with show_task(
                f"Running the {lab.info.curve} cases", len(cases_by_curve[lab.info.curve])
            ) as advance:
                run_cases(lab, cases_by_curve[lab.info.curve], advance)
    for section in sections:
        section.skipped = None if section.design else skip_reason
    _report_sections(sections, as_json)


def _report_sections(sections: list["Section"], as_json: bool) -> None:
    passed_count = sum(section.passed for section in sections)
    failed_count = sum(len(section.failures) for section in sections)
    skipped_count = sum(section.cases for section in sections if section.skipped)
    if as_json:
        print_json(
            {
                "passed": passed_count,
                "failed": failed_count,
                "skipped": skipped_count,
                "sections": [*map(asdict, sections)],
            }
        )
    else:
        for section in sections:
            if section.skipped:
                outcome = f"{section.cases} skipped: {section.skipped}"
            else:
                outcome = f"{section.passed} of {section.cases} passed on {section.design}"
            click.echo("\n  ".join([f"{section.file} [{section.curve}] {outcome}", *section.failures]))
        click.echo(f"{passed_count} passed, {failed_count} failed, {skipped_count} skipped")
    if failed_count:
        raise click.ClickException(
            f"{failed_count} of {passed_count + failed_count} cases differ from the expected result"
        )
    if not passed_count:
        raise click.ClickException("nothing ran: every section was skipped")
