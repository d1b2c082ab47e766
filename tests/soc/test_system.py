import logging

from litex.soc.interconnect import wishbone
from litex.soc.interconnect.csr import CSRStatus
from migen import Signal

from eccsoc.gateware.presets import get_preset
from eccsoc.soc.peripherals.base import Peripheral
from eccsoc.soc.simulated_system import write_simulated_system
from eccsoc.soc.system import System


def generate_headers(output_directory):
    output_directory.mkdir(exist_ok=True)
    write_simulated_system(get_preset("x25519"), output_directory)
    return {path.name: path.read_text() for path in (output_directory / "generated").iterdir()}


def test_generation_leaves_no_global_state(tmp_path, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    assert generate_headers(tmp_path / "first") == generate_headers(tmp_path / "second")
    assert logging.root.handlers == []


def test_add_peripheral_connects_every_interface(tmp_path, monkeypatch):
    class Example(Peripheral):
        def __init__(self):
            self.level, self.bus, self.irq = CSRStatus(8, name="level"), wishbone.Interface(), Signal()

        def generate_verilog_files(self, design):
            (tmp_path / "example.v").write_text("module example; endmodule")
            return [tmp_path / "example.v"]

        def generate_c_headers(self, design):
            return {"example.h": design.name}

        def connect_simulator(self, skip_ms):
            return {"example_input": self.level.status}

    add_memory_protection = System._add_memory_protection

    def add_example_first(system):
        system.add_peripheral("example", Example(), origin=0xA000_0000)
        add_memory_protection(system)

    monkeypatch.setattr(System, "_add_memory_protection", add_example_first)
    headers = generate_headers(tmp_path)
    assert "example_level_read" in headers["csr.h"]
    assert "#define EXAMPLE_BASE 0xa0000000" in headers["mem.h"]
    assert "#define EXAMPLE_INTERRUPT 4" in headers["soc.h"]
    assert headers["example.h"] == "x25519"
    assert (tmp_path / "verilog/example.v").exists()
    assert "example_input" in (tmp_path / "verilog/eccsoc.v").read_text().partition(");")[0]
