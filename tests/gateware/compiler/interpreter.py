"""Runs microcode on integers, and asserts the datapath's structural rules in every cycle."""

import random
from itertools import chain, repeat

from eccsoc.gateware.commands.program import FormulaErrorCode
from eccsoc.gateware.compiler.microcode import WIPE_ADDRESS, Source
from eccsoc.gateware.compiler.opcode import Opcode


class Interpreter:
    """Reading a register that was never written, or a unit outside its last cycle, raises `KeyError`."""

    def __init__(self, backend, key, inputs):
        curve, window_width = backend.curve, backend.parameters.window
        self.microcode, self.target, self.field = backend.microcode, backend.target, curve.field
        self.montgomery_factor = 2**curve.bits if backend.parameters.multiplier == "montgomery" else 1
        self.inputs = inputs
        scalar, self.rng = curve.derive_scalar(key), random.Random(key)
        self.scalar_bits = chain(map(int, f"{scalar:b}"), repeat(0))
        blind = self.rng.getrandbits(32)
        self.blinded_bits = iter(
            curve.get_recoding(window_width).recode_scalar(scalar, blind) if window_width else ()
        )
        tables = (
            schedule.block.table for program in self.microcode.schedules.values() for schedule in program
        )
        self.rows, self.row, self.consumed_bits = iter(next(filter(None, tables), ())), None, "0"
        self.swap, self.masked_bit, self.mask_bits, self.bit_count = None, 0, [0], 0
        self.cycle = self.ladder_cycles = 0
        self.registers, self.outputs, self.error_codes = {}, {}, set()
        #: Each result and whether its check failed, by unit name and cycle.
        self.unit_results = {}
        #: The first cycle in which each unit can start again.
        self.ready_cycles = {}

    def run_program(self, program):
        """Return the outputs of `program`, or its first error code."""
        microcode = self.microcode
        address, iteration = microcode.entry_addresses[program], 0
        self.uses_table = any(schedule.block.table for schedule in microcode.schedules[program])
        self.uses_mask_bits = any(schedule.block.swap_pairs for schedule in microcode.schedules[program])
        while address != microcode.idle_address:
            word = microcode.words[address]
            self.execute_word(word)
            if word.loop and iteration < word.loop[1]:
                address, iteration = word.loop[0], iteration + 1
            else:
                address = WIPE_ADDRESS if word.jumps_to_wipe else address + 1
                iteration = 0 if word.loop else iteration
        assert not any(self.registers.values()), "a register is nonzero after the wipe"
        assert self.cycle == microcode.cycle_counts[program]
        assert self.bit_count == microcode.scalar_bit_counts[program]
        return min(self.error_codes, key=list(FormulaErrorCode).index, default=self.outputs)

    def execute_word(self, word):
        is_active = word.issues or word.writes or word.checks
        if word.jumps_to_wipe:
            assert not word.checks or next(self.rows, None) is None
        elif is_active:
            variant = word.select_variant(self.mask_bits[-2 if word.uses_previous_mask_bit else -1])
            self.check_buses(variant)
            for unit, issue in variant.issues.items():
                self.start_operation(unit, issue)
            self.error_codes |= {
                code for unit, code in word.checks.items() if self.unit_results[unit, self.cycle][1]
            }
            self.registers |= {index: self.read_route(route) for index, route in variant.writes.items()}
        if word.wipes and self.target.direct_opcodes:
            self.registers.clear()
        if word.advances_scalar:
            bit = next(self.blinded_bits if self.uses_table else self.scalar_bits)
            self.mask_bits.append(self.rng.getrandbits(self.uses_mask_bits))
            self.swap, self.masked_bit = bit ^ self.masked_bit, bit ^ self.mask_bits[-1]
            self.consumed_bits += str(bit)
            self.bit_count += 1
        if word.advances_row:
            self.row = next(self.rows)
        assert not (word.wait_cycles and (is_active or word.advances_scalar or word.loop))
        self.cycle += 1 + word.wait_cycles
        if word.is_counted:
            self.ladder_cycles += 1 + word.wait_cycles

    def start_operation(self, unit, issue):
        timing = self.target.units[unit][issue.mnemonic]
        assert self.ready_cycles.get(unit, 0) <= self.cycle, f"{unit} is busy"
        self.ready_cycles[unit] = self.cycle + timing.interval
        result_key = unit, self.cycle + timing.latency - 1
        assert result_key not in self.unit_results, f"{unit} has two results in one cycle"
        operands = [self.read_route(route, allow_forwarding=False) for route in issue.operands]
        self.unit_results[result_key] = self.evaluate_operation(issue.opcode, issue.immediate, *operands)

    def check_buses(self, word):
        target, register_count = self.target, self.microcode.register_count
        if not (word.is_direct and target.ladder_registers):
            register_count = target.max_register_count or register_count
        assert all(index < register_count for index in word.writes)
        if word.is_direct:
            return
        reads = [issue.operands for issue in word.issues.values() if issue.operands]
        assert len(reads) <= 1
        assert len(word.writes) <= 1
        assert not (target.has_shared_port and reads and word.writes)
        for route in word.writes.values():
            if target.write_adder and route.kind is Opcode.ADD:
                route, addend = route.arguments
                assert not any(addend.resolve_selects(swap).arguments for swap in (0, 1))
            assert route.kind is Source.UNIT or word.wipes
        for route in (operand.resolve_selects(swap) for operand in chain(*reads) for swap in (0, 1)):
            for _ in range(target.bus_squares):
                route = route.arguments[0] if route.kind is Opcode.SQUARE else route
            assert not route.arguments or route.kind in target.bus_opcodes
            assert not any(argument.arguments for argument in route.arguments)

    def read_route(self, route, allow_forwarding=True):
        match route.kind:
            case Opcode.CONSTANT:
                return route.value
            case Source.REGISTER:
                return self.registers[route.value]
            case Source.UNIT:
                assert allow_forwarding, "a unit's result is another unit's operand in the same cycle"
                return self.unit_results[route.value, self.cycle][0]
            case Opcode.SELECT:
                return self.read_route(route.arguments[self.swap], allow_forwarding)
        operands = (self.read_route(argument, allow_forwarding) for argument in route.arguments)
        return self.evaluate_operation(route.kind, None, *operands)[0]

    def evaluate_operation(self, opcode, immediate, a=None, b=None):
        """Return the result, and whether the operation's check failed."""
        field, factor = self.field, self.montgomery_factor
        if factor > 1 and a is not None:
            is_reduced = [operand < field.modulus for operand in (a, a if b is None else b)]
            assert any(is_reduced) if opcode is Opcode.MULTIPLY else all(is_reduced)
        match opcode:
            case Opcode.MULTIPLY | Opcode.SQUARE if factor > 1:
                value = field.multiply(a * (a if b is None else b), pow(factor, -1, field.modulus))
            case Opcode.ADD | Opcode.SUBTRACT | Opcode.MULTIPLY:
                value = getattr(field, opcode)(a, b)
            case Opcode.SQUARE:
                value = field.square(a)
            case Opcode.SCALE:
                assert 0 <= b < self.target.scale_limit
                value = field.multiply(a, b)
            case Opcode.POWER:
                value = field.square_times(a, immediate)
            case Opcode.INVERT:
                value = field.multiply(pow(a, field.modulus - 2, field.modulus), factor**2)
            case Opcode.MOVE:
                value = a
            case Opcode.LOW_BIT:
                value = a & 1
            case Opcode.LOOK_UP:
                value = self.row[int(self.consumed_bits[-self.target.window_width :], 2)][immediate]
            case Opcode.INPUT:
                excess, value = divmod(self.inputs[immediate], 2**field.bits)
                return value, excess
            case Opcode.OUTPUT:
                self.outputs[immediate] = field.reduce(a)
                return None, not self.outputs[immediate]
            case Opcode.REQUIRE_ZERO | Opcode.CHECK_FAULT:
                return None, field.reduce(a) != 0
            case Opcode.REQUIRE_NONZERO:
                return None, field.reduce(a) == 0
            case Opcode.REQUIRE_ZERO_TRACE:
                return None, (a & field.trace_mask).bit_count() % 2
        return value, False
