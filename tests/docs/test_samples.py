"""The commands and code in the docs and in each command's help. The tutorial is run by a test of its own."""

import os
import re
import shlex
import signal
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

from eccsoc.cli import main
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.simulator.process import Simulator

ROOT = Path(__file__).parents[2]
PAGES = {
    path.name: path.read_text()
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "host/export/guide.md")
}
#: These need a board, its tools, a cluster or minutes, or they install something. They are only parsed.
NOT_RUN = re.compile(
    r"--board|--pnr|--install|compare.*(b571|--synth)|host.py --port"
    r"|^(make|pip|dask|source|(\S+=\S+ )?pytest|\S*/pytest|python docs/)"
    # With no options, this does what the one in commands.md does.
    r"|eccsoc compare +#"
)
SLOW = re.compile(
    r"eccsoc (compare|entropy|sweep|leakage|faults|selftest)|--partition|--synth|vvp |carol|--binary"
)
#: Options that shorten the commands whose default counts take many minutes.
REDUCED_COUNT_OPTIONS = {
    "eccsoc leakage": " --traces 100",
    "eccsoc faults": " --runs 50",
    "eccsoc selftest": " --count 2 --samples 10000",
}
NEEDS_LAB = re.compile(r"eccsoc (pubkey|ecdh|kat|bench|entropy)")
PORT = re.compile(r"(?<=--port )(auto|/dev/pts/\d+)")
VECTORS = Path(os.environ.get("ECCSOC_VECTORS", "."), "rfc7748.txt").absolute()


def list_code_blocks(page, languages):
    matches = re.findall(rf"^ *```(?:{languages})\n(.*?)^ *```", PAGES[page], re.DOTALL | re.MULTILINE)
    return [textwrap.dedent(block) for block in matches]


def list_commands(page):
    """Yield each shell command of `page`, with its documented output."""
    for block in list_code_blocks(page, "sh|console"):
        if block.startswith("$ "):
            yield from re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
        else:
            yield from ((line, "") for line in block.splitlines() if line)


def parse_command(line):
    """Raise an exception unless the real command line, or the Makefile, accepts each command in `line`."""
    for part in re.split(r" \| | && ", line):
        match shlex.split(re.sub(r" > \S+", "", part), comments=True):
            case ["eccsoc", name, *arguments]:
                for file in filter(re.compile(r"[\w-]+\.(txt|rsp|bin|toml)").fullmatch, arguments):
                    Path(file).write_text('preset = "x25519"')
                main.commands[name].make_context(name, arguments).close()
            case ["make", *targets]:
                subprocess.run(["make", "--dry-run", *targets], cwd=ROOT, check=True, capture_output=True)


def mask_numbers(text):
    """Return the words of `text`, with the cycle counts, fingerprints and port numbers masked."""
    return re.sub(r"\b([0-9a-f]{4}|\d[\d,.]{0,9})\b", "#", text).split()


def run_command(line, expected_output):
    if re.match("eccsoc (sim|monitor)", line):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen(shlex.split(line, comments=True), text=True, **pipes) as process:
            assert any("Ctrl-C" in stderr_line for stderr_line in process.stderr), line
            process.send_signal(signal.SIGINT)
            output = process.stdout.read()
    else:
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line], input="", capture_output=True, text=True
        )
        expects_error = expected_output.startswith("Error")
        assert result.returncode == expects_error, f"{line}\n{result.stderr}"
        output = result.stderr if expects_error else result.stdout
    if expected_output and "..." not in expected_output:
        assert mask_numbers(output) == mask_numbers(expected_output), line


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Change to a directory with the files that a reader has after the tutorial."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("examples").symlink_to(ROOT / "examples")
    Path("doorbell.c").write_text(list_code_blocks("tutorial.md", "c")[0])


@pytest.mark.parametrize("page", PAGES)
def test_page_commands_parse(page):
    for line, _ in list_commands(page):
        parse_command(line)
    # Inline commands have placeholders, so only their names and options are checked.
    for name, rest in re.findall(r"`eccsoc ([a-z]+)([^`]*)`", PAGES[page]):
        options = {option for param in main.commands[name].params for option in param.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= options | {"--help"}, name


@pytest.mark.parametrize("name", main.commands)
def test_help_examples_parse(name):
    example = main.commands[name].get_help(click.Context(main)).partition("Example:")[2]
    assert f"eccsoc {name}" in example
    for line in example.partition("\n\n")[0].splitlines():
        parse_command(line.strip())


def list_sessions():
    for page in [page for page in PAGES if page not in ("tutorial.md", "guide.md")]:
        runnable = [
            (line, expected_output)
            for line, expected_output in list_commands(page)
            if not NOT_RUN.search(line)
        ]
        quick = [(line, expected_output) for line, expected_output in runnable if not SLOW.search(line)]
        if quick:
            yield pytest.param(quick, id=page)
        if quick != runnable:
            yield pytest.param(runnable, id=f"{page}, in full", marks=pytest.mark.slow)


@pytest.mark.parametrize("session", list(list_sessions()))
def test_page_commands_run(session, monkeypatch, tmp_path):
    """Run the commands in order, with a simulator in place of each serial port."""
    with ExitStack() as exit_stack:
        get_port = cache(lambda app: exit_stack.enter_context(Simulator(get_preset("x25519"), app)).port)
        for line, expected_output in session:
            if VECTORS.name in line:
                if not VECTORS.exists():
                    continue
                Path(VECTORS.name).write_bytes(VECTORS.read_bytes())
            line += "".join(
                options for prefix, options in REDUCED_COUNT_OPTIONS.items() if line.startswith(prefix)
            )
            if PORT.search(line):
                line = PORT.sub(get_port("lab" if NEEDS_LAB.search(line) else "node"), line)
            with monkeypatch.context() as patch:
                if "eccsoc cache" in line:
                    patch.setenv("ECCSOC_CACHE", str(tmp_path / "cache"))
                run_command(line, expected_output)
            if line.startswith("cd "):
                monkeypatch.chdir(line.split()[1])


def create_litex_globals():
    from litex.soc.integration.soc_core import SoCMini
    from litex_boards.platforms.radiona_ulx3s import Platform
    from migen import Signal

    return {"soc": SoCMini(Platform(), 25e6), "my_source": SimpleNamespace(valid=Signal(), sample=Signal())}


#: For each page, a factory of the global names that its Python samples assume.
SAMPLE_GLOBALS = {
    "export.md": create_litex_globals,
    "contributing.md": lambda: {"__package__": "eccsoc.cli.device_commands"},
}


@pytest.mark.parametrize(
    "page, code",
    [
        pytest.param(page, code, id=f"{page}-{index}")
        for page in PAGES
        for index, code in enumerate(list_code_blocks(page, "python"))
        if page != "tutorial.md"
    ],
)
def test_page_python_runs(page, code):
    exec(code, names := SAMPLE_GLOBALS.get(page, dict)())
    for command in names.values():
        if isinstance(command, click.Command):
            command.main([], standalone_mode=False)
