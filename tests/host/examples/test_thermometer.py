from eccsoc import Node
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.simulator.process import Simulator


def test_script_in_simulator(run_script):
    assert run_script("thermometer/host.py").stdout.splitlines() == [
        "21.50 C, LD0 off",
        "23.50 C, LD0 off",
        "25.50 C, LD0 off",
        "27.50 C, LD0 on",
        "29.50 C, LD0 on",
    ]


def test_script_on_port(run_script, examples, eccsoc):
    with Simulator(get_preset("x25519"), examples / "thermometer") as simulator:
        simulator.board.set_temperature(-3.125)
        options = "--port", simulator.port, "--count", 1, "--limit", -10
        assert "eccsoc pair" in run_script("thermometer/host.py", *options, status=1).stderr
        eccsoc("pair", "--port", simulator.port)
        simulator.board.wait(1)
        assert run_script("thermometer/host.py", *options).stdout == "-3.12 C, LD0 on\n"
        assert simulator.board.leds == 1


def test_readings_leds_and_log(examples):
    with Node.simulated(app=examples / "thermometer") as node, node.connect() as channel:
        assert channel.request(b"temperature") == b"25.000"
        for celsius, text in (-40, "-40.000"), (-1 / 128, "-0.008"), (0, "0.000"), (150, "150.000"):
            node.board.set_temperature(celsius)
            node.board.wait(1.3)
            assert channel.request(b"temperature\r\n").decode() == text
            assert channel.log().endswith(f"temperature {text}\n")
        for command in b"led 0 on", b"led 3 on", b"led 2 on", b"led 0 off":
            assert channel.request(command) == b"ok"
        for command in b"", b"led", b"led 4 on", b"led 1 onn", b"temperature" * 300:
            assert channel.request(command).startswith(b"error: ")
        assert node.board.leds == 0b1100
