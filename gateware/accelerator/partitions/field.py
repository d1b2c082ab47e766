"""The `field` peripheral: the design's units and a register file, which run instructions from the bus."""

from functools import reduce
from operator import or_

from amaranth import Array, Module, Mux, Shape, Signal, Value
from amaranth.lib.fifo import SyncFIFO

from ...backends.base import Backend
from ...bus.registers import WORD_BITS
from ...bus.slave import WishboneSlave
from ...core.register_file import create_register_memory
from . import registers as reg
from .coprocessor import Coprocessor
from .programs import create_field_backend, get_store_mnemonic, map_field_operations

#: Deep enough for the CPU to post a sequence of additions during one multiplication.
QUEUE_DEPTH = 8


class FieldCoprocessor(Coprocessor):
    """One operation runs at a time, for one cycle more than its unit's latency.

    Overlapping them would need interlocks, whose stalls would reveal the registers that a key bit selected.
    """

    def add_arithmetic(self, m: Module, bus: WishboneSlave) -> None:
        backend = create_field_backend(self._design)
        operations, timings = map_field_operations(backend), backend.get_timings()
        unit_mnemonics = {
            name: get_store_mnemonic(backend) if name == "store" else name for name in operations
        }

        m.submodules.queue = queue = SyncFIFO(width=WORD_BITS, depth=QUEUE_DEPTH)
        m.d.comb += [queue.w_en.eq(bus.create_write_strobe(reg.INSTRUCTION)), queue.w_data.eq(bus.write_data)]
        # This flag and `busy` lag by one cycle, but are up to date before the next access is decoded.
        is_queue_full = Signal()
        m.d.sync += is_queue_full.eq(~queue.w_rdy)
        with m.If(Mux(bus.is_addressed(reg.INSTRUCTION), is_queue_full, self.busy)):
            m.d.comb += bus.stall.eq(1)

        latencies = [
            timings[unit][unit_mnemonics[name]].latency if unit else 1 for name, unit in operations.items()
        ]
        opcode = reg.INSTRUCTION["OPERATION"].extract(queue.r_data)
        instruction, remaining_cycles = Signal(WORD_BITS), Signal(range(max(latencies) + 1))
        running = {name: Signal(name=f"running_{name}") for name in operations}
        starting = {name: Signal(name=f"starting_{name}") for name in operations}
        is_first_cycle, is_last_cycle = Signal(), Signal(init=1)
        m.d.comb += [queue.r_en.eq(is_last_cycle), self._is_computing.eq(~is_last_cycle)]
        m.d.sync += self.busy.eq(queue.w_en | queue.r_rdy | ~is_last_cycle)
        m.d.sync += [starting[name].eq(running[name] & is_first_cycle) for name in operations]
        with m.If(is_last_cycle):
            m.d.sync += [
                instruction.eq(Mux(queue.r_rdy, queue.r_data, 0)),
                *(flag.eq(queue.r_rdy & (opcode == index)) for index, flag in enumerate(running.values(), 1)),
                remaining_cycles.eq(Array([1, *latencies, 1])[Mux(opcode > len(latencies), 0, opcode)]),
                is_first_cycle.eq(queue.r_rdy),
                is_last_cycle.eq(~queue.r_rdy),
            ]
        with m.Else():
            m.d.sync += [
                remaining_cycles.eq(remaining_cycles - 1),
                is_first_cycle.eq(0),
                is_last_cycle.eq(remaining_cycles == 1),
            ]

        operand = Signal(self._design.curve.bits)
        bus.add_write_window(reg.OPERAND, 0, operand)
        with m.If(starting["load"]):
            m.d.sync += operand.eq(0)

        write_value = Signal(Shape.cast(backend.element_shape).width)
        left, right = _add_register_file(m, backend, instruction, is_last_cycle, write_value)
        units = {name: backend.create_unit(name) for name in dict.fromkeys(filter(None, operations.values()))}
        results = [Mux(running["load"], backend.encode_element(operand), 0)]
        for name, unit in units.items():
            m.submodules[name] = unit
            unit_operations = [operation for operation, unit_name in operations.items() if unit_name == name]
            m.d.comb += [unit.left.eq(left), unit.right.eq(right)]
            m.d.comb += [
                unit.start[unit_mnemonics[operation]].eq(starting[operation])
                for operation in unit_operations
                if unit_mnemonics[operation] in unit.start.shape().members
            ]
            if "store" in unit_operations:
                bus.add_read_window(reg.RESULT, 0, Value.cast(unit.point)[: len(operand)])
            else:
                results.append(
                    Mux(reduce(or_, (running[operation] for operation in unit_operations)), unit.result, 0)
                )
        m.d.comb += write_value.eq(reduce(or_, results))


def _add_register_file(
    m: Module, backend: Backend, instruction: Value, is_last_cycle: Value, write_value: Value
) -> list[Value]:
    """Return the two operand buses, one cycle after `instruction`, whose target stores `write_value`."""

    def get_field(name: str) -> Value:
        return reg.INSTRUCTION[name].extract(instruction)

    parameters = backend.parameters
    is_block_ram = parameters.storage == "block-ram"
    m.submodules.registers = memory = create_register_memory(
        len(write_value), [0] * reg.FIELD_REGISTERS, is_block_ram=is_block_ram
    )
    write_port = memory.write_port()
    # A block RAM has only two ports, so the left operand's port also does the write.
    shared_address = Signal.like(write_port.addr)
    m.d.comb += [
        shared_address.eq(Mux(is_last_cycle, get_field("TARGET"), get_field("LEFT"))),
        write_port.addr.eq(shared_address if is_block_ram else get_field("TARGET")),
        write_port.data.eq(write_value),
        write_port.en.eq(is_last_cycle & get_field("TARGET").any()),
    ]

    def add_read_port(name: str) -> Value:
        port = memory.read_port(domain="sync" if is_block_ram else "comb")
        m.d.comb += port.addr.eq(shared_address if is_block_ram and name == "LEFT" else get_field(name))
        return port.data

    buses = []
    for side in "LEFT", "RIGHT":
        term = (
            add_read_port(f"{side}_TERM")
            if parameters.bus_adders
            else Signal.like(write_value, name="no_term")
        )
        value = backend.build_bus_adder(m, add_read_port(side), term, get_field(f"{side}_MINUS"))
        buses.append(Signal(len(value), name=f"{side.lower()}_bus", reset_less=True))
        m.d["comb" if is_block_ram else "sync"] += buses[-1].eq(value)
    return buses
