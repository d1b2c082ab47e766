"""Follows docs/tutorial.md: saves each file that it shows, and runs each command that needs no board."""

import os
import re
import shlex
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

FILES = {"c": "doorbell.c", "python": "door.py"}


def test_tutorial_commands(examples, program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    page = (examples.parent / "docs/tutorial.md").read_text()
    port, command_count, pipe = "", 0, subprocess.PIPE
    with ExitStack() as exit_stack:
        for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
            if language in FILES:
                Path(FILES[language]).write_text(block)
            elif block.startswith("eccsoc sim"):
                sim = subprocess.Popen(shlex.split(block), stdin=pipe, stdout=pipe, stderr=pipe, text=True)
                exit_stack.enter_context(sim)
                exit_stack.callback(sim.terminate)
                port = sim.stdout.readline().strip()
            for command, expected_output in re.findall(
                r"^\$ (.*)\n((?:[^$].*\n)*)", block.replace("/dev/pts/3", port), re.M
            ):
                result = subprocess.run(shlex.split(command), capture_output=True, text=True, timeout=600)
                assert result.returncode == 0, result.stderr
                assert "warning" not in result.stderr
                assert (
                    expected_output == "...\n" or result.stdout.splitlines() == expected_output.splitlines()
                )
                command_count += 1
        assert command_count == page.count("\n$ ") > 0

        assert "LD0 on   LD1 off  LD2 off  LD3 off\n" in iter(sim.stderr.readline, "")
        monitor = exit_stack.enter_context(
            subprocess.Popen([program, "monitor", "--port", port], stdout=pipe, text=True)
        )
        exit_stack.callback(monitor.send_signal, signal.SIGINT)
        print("press 1", file=sim.stdin, flush=True)
        assert "ring 1\n" in iter(monitor.stdout.readline, "")
