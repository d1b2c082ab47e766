"""`eccsoc monitor`, and reconnection to a node."""

import json

import pytest

from eccsoc import Node
from eccsoc.cli.device_commands.monitor import resembles_message
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.simulator.process import Simulator

FORWARDING_APP = r"""
#include <eccsoc.h>
void app_start(void) { node_log("up \033[2J\nmessage: forged\u2028"); }
size_t app_request(uint8_t *reply, const uint8_t *request, size_t size)
{
    (void)reply;
    node_send(request, size);
    return 0;
}
"""


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        *((line, True) for line in ("message: x", " Message : x", "\tx", " " * 9 + "x")),
        *((line, True) for line in ("m\u0435ssage: x", "mes\u200bsage: x", "message\uff1a x")),
        *((line, False) for line in ("", "ring 1", "  ring 1", "messages: 3", "T=21 \xb0C", "a message: x")),
    ],
)
def test_log_line_resembles_message(line, expected):
    assert resembles_message(line) == expected


def test_monitor_escapes_log_and_messages(eccsoc, tmp_path):
    (tmp_path / "forwarder.c").write_text(FORWARDING_APP)
    with Simulator(get_preset("x25519"), tmp_path / "forwarder.c") as simulator:
        port = "--port", simulator.port
        assert "not paired" in eccsoc("monitor", *port, status=1).stderr
        eccsoc("pair", *port)
        eccsoc("send", *port, "a\x07\nb")
        output = eccsoc("monitor", *port, "--seconds", 0).stdout
        assert output == "up \\x1b[2J\nlog: message: forged\\u2028\nmessage: a\\x07\n         b\n"
        assert json.loads(eccsoc("monitor", *port, "--seconds", 0, "--json").stdout) == {
            "log": "up \x1b[2J\nmessage: forged\u2028\n"
        }


def test_channel_survives_power_loss_and_new_port(tmp_path):
    port = tmp_path / "port"

    def power_on():
        simulator = Simulator(get_preset("x25519"), "node", state=tmp_path / "state")
        port.unlink(missing_ok=True)
        port.symlink_to(simulator.port)
        return simulator

    with power_on() as first, Node.open(port, timeout=60) as node:
        channel = node.pair()
        first.close()
        with power_on():
            assert channel.request(b"back") == b"back"
