"""Supervision of the router's process, with shell scripts as routers."""

import os

import pytest

from eccsoc.boards.xc7 import convergence, engines
from eccsoc.boards.xc7.engines import ROUTING_LOG, RoutingStalled, run_router
from eccsoc.soc.support.errors import ToolFailed

STALLING_ROUTER = """
echo $$ > pid
for iteration in $(seq 20); do echo "Info:     iter=$iteration wires=9860 overused=2812 overuse=3000"; done
exec sleep 600
"""


def test_run_router_stops_stalled_process(tmp_path, monkeypatch):
    monkeypatch.setattr(convergence, "STALL_TIMEOUT_S", 0)
    with pytest.raises(RoutingStalled, match="2,812 wires were overused after 9 iterations"):
        run_router(["sh", "-c", STALLING_ROUTER], tmp_path)
    assert "iter=9 " in (tmp_path / ROUTING_LOG).read_text()
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_run_router_stops_silent_process(tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "ROUTING_TIMEOUT_S", 0.06)
    with pytest.raises(RoutingStalled, match=r"stopped after 0\.001 minutes"):
        run_router(["sleep", "600"], tmp_path)


def test_run_router_quotes_failure(tmp_path):
    with pytest.raises(ToolFailed, match=r"status 3 .*nextpnr\.log\):\nout of memory"):
        run_router(["sh", "-c", "echo 'out of memory' >&2; exit 3"], tmp_path)


def test_run_router_stops_at_error_line(tmp_path):
    with pytest.raises(ToolFailed, match="ERROR: post-placement validity check failed"):
        run_router(
            ["sh", "-c", "echo 'ERROR: post-placement validity check failed'; exec sleep 600"], tmp_path
        )
