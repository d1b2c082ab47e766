"""Connects the register file and the units. Only the routes and units that the microcode uses are built."""

from collections.abc import Mapping
from functools import partial

from amaranth import Cat, ClockDomain, ClockSignal, DomainRenamer, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..backends.base import OUTPUT_UNIT, TABLE_UNIT, Backend
from ..backends.common.unit import Unit, get_point_layout
from ..backends.common.wire import create_wire, delay_value
from ..commands.machine import MASK_INPUT
from ..commands.program import PEER_ERROR_CODES, FormulaErrorCode
from ..compiler.microcode import ZERO, Route, Source, Word
from ..compiler.opcode import Opcode
from .register_file import build_flip_flop_registers, build_ram_registers, get_write_bus_routes
from .router import Router, RouteSelector
from .sequencer import Sequencer

OPERAND_BUSES = Route(Source.OPERAND_BUS, value=0), Route(Source.OPERAND_BUS, value=1)


class Datapath(wiring.Component):
    """Two operand buses feed every unit. Each carries one register, or the sum or difference of two.

    A bus may also square its value. One write bus stores the results, and may add a register to them. With a
    register file of flip-flops, the ladder step bypasses all three buses.
    """

    def __init__(self, backend: Backend, sequencer: Sequencer) -> None:
        self._backend, self._add_control = backend, sequencer.add_control
        super().__init__(
            {
                "peer": In(get_point_layout(backend.curve)),
                "mask": In(backend.curve.bits),
                "random_bit": In(1),
                "digit": In(backend.parameters.window),
                "clear": In(1),
                "result": Out(get_point_layout(backend.curve)),
                "parity": Out(1),
                "has_result": Out(1),
                "error_flags": Out(len(PEER_ERROR_CODES)),
                "check_failed": Out(1),  # Any check failed in the previous cycle.
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        backend, curve = self._backend, self._backend.curve
        router = Router(m, backend, self._add_control)

        clear = Signal()
        m.d.sync += clear.eq(
            self.clear | self._add_control("clears_result", lambda word, _: word.clears_result)
        )
        # A reset causes both a clear and a wipe, so the units' resets can come directly from registers.
        for name, reset in (
            ("cleared", clear),
            ("wiped", self._add_control("wipes", lambda word, _: word.wipes)),
        ):
            m.domains += (domain := ClockDomain(name, local=True))
            m.d.comb += [domain.clk.eq(ClockSignal()), domain.rst.eq(reset)]

        inputs = dict(zip(curve.coordinates, self.peer, strict=True)) | {MASK_INPUT: self.mask}
        units = self._build_units(m, inputs)
        results = {name: backend.encode_element(value[: curve.bits]) for name, value in inputs.items()}
        results |= {name: Value.cast(unit.result) for name, unit in units.items()}
        router.values |= {Route(Source.UNIT, value=name): value for name, value in results.items()}

        write_data = Signal(router.width)
        read_ports: list[RouteSelector] = [
            partial(_get_bus_term, bus, term) for bus in (0, 1) for term in (0, 1)
        ]
        read_ports.append(_get_write_addend)
        if backend.parameters.storage == "flip-flops":
            read_data = build_flip_flop_registers(router, read_ports, write_data)
        else:
            read_data = build_ram_registers(router, read_ports, write_data)
        result = router.build_selector("write_source", lambda word, _: get_write_bus_routes(word)[0])
        if backend.parameters.write_adder:
            result = backend.direct_operators[Opcode.ADD](result, read_data[-1])
        m.d.comb += write_data.eq(result)
        for bus, route in enumerate(OPERAND_BUSES):
            router.values[route] = self._build_operand_bus(m, router, bus, read_data[2 * bus : 2 * bus + 2])
        for name, unit in units.items():
            self._connect_unit(m, router, name, unit)

        failures = {name: value[curve.bits :].any() for name, value in inputs.items()}
        self._build_checks(m, failures | {name: unit.failed for name, unit in units.items()})
        output_unit = units[OUTPUT_UNIT]
        with m.If(output_unit.start[Opcode.OUTPUT.format_mnemonic(curve.coordinates[0])]):
            m.d.sync += self.has_result.eq(1)
        with m.If(clear):
            m.d.sync += [self.error_flags.eq(0), self.has_result.eq(0)]
        m.d.comb += [self.result.eq(output_unit.point), self.parity.eq(output_unit.parity)]
        return m

    def _build_units(self, m: Module, inputs: Mapping[str, Value]) -> dict[str, Unit]:
        """Instantiate the units that the microcode uses. `inputs` count as units, but need no logic."""
        names = self._backend.microcode.unit_names
        units = {name: self._backend.create_unit(name) for name in names if name not in {*inputs, TABLE_UNIT}}
        if TABLE_UNIT in names:
            units[TABLE_UNIT] = table = self._backend.create_table_unit()
            m.d.comb += [
                table.digit.eq(self.digit),
                table.advance_row.eq(self._add_control("advances_row", lambda word, _: word.advances_row)),
            ]
        for name, unit in units.items():
            m.submodules[name] = DomainRenamer("cleared" if name == OUTPUT_UNIT else "wiped")(unit)
            m.d.comb += unit.random_bit.eq(self.random_bit)
        return units

    def _build_operand_bus(self, m: Module, router: Router, bus: int, terms: list[Value]) -> Signal:
        parameters = self._backend.parameters
        subtract = self._add_control(
            f"subtract{bus}", lambda word, _: _get_bus_operand(word, bus).kind is Opcode.SUBTRACT
        )
        # A block RAM's output register replaces the register on the bus.
        is_block_ram = parameters.storage == "block-ram"
        value = self._backend.build_bus_adder(m, terms[0], terms[1], delay_value(m, subtract, is_block_ram))
        if parameters.bus_squares:
            adder_route = Route(Source.BUS_ADDER, value=bus)
            router.values[adder_route] = create_wire(m, value, f"sum{bus}")
            value = router.build_selector(
                f"squares{bus}", lambda word, _: _apply_squarings(_get_bus_operand(word, bus), adder_route)
            )
        signal = Signal(len(value), name=f"bus{bus}", reset_less=True)
        m.d["sync" if parameters.bus_registers else "comb"] += signal.eq(value)
        return signal

    def _connect_unit(self, m: Module, router: Router, name: str, unit: Unit) -> None:
        def get_operand_route(side: int, word: Word, _: int) -> Route | None:
            if name not in word.issues or not word.issues[name].operands:
                return None
            return word.issues[name].operands[-side] if word.is_direct else OPERAND_BUSES[side]

        def is_issued(mnemonic: str, word: Word, _: int) -> bool:
            return name in word.issues and word.issues[name].mnemonic == mnemonic

        for side, port in enumerate([unit.left, unit.right]):
            m.d.comb += port.eq(
                router.build_selector(f"{name}_operand{side}", partial(get_operand_route, side))
            )
        starts = Cat(
            self._add_control(mnemonic, partial(is_issued, mnemonic)) for mnemonic, _ in unit.start.shape()
        )
        m.d.comb += unit.start.eq(delay_value(m, starts, self._backend.parameters.read_delay))

    def _build_checks(self, m: Module, failures: Mapping[str, Value]) -> None:
        """Sample `failures`, keyed by unit name, in the cycles in which the microcode checks them."""

        def is_checked(name: str, error_code: FormulaErrorCode, word: Word, _: int) -> bool:
            return word.checks.get(name) is error_code

        checks = dict.fromkeys(
            check for word in self._backend.microcode.words for check in word.checks.items()
        )
        m.d.sync += self.check_failed.eq(0)
        for name, error_code in checks:
            with m.If(failures[name] & self._add_control("check", partial(is_checked, name, error_code))):
                m.d.sync += self.check_failed.eq(1)
                if error_code in PEER_ERROR_CODES:
                    m.d.sync += self.error_flags[PEER_ERROR_CODES.index(error_code)].eq(1)


def _get_bus_operand(word: Word, bus: int) -> Route:
    """A squaring's operand is on both buses, and an idle bus carries zero."""
    for issue in () if word.is_direct else word.issues.values():
        if issue.operands and (issue.opcode is Opcode.SQUARE or bus < len(issue.operands)):
            return issue.operands[-bus]
    return ZERO


def _apply_squarings(operand: Route, source: Route) -> Route | None:
    """Return `source`, squared as many times as `operand` is. Return None for an idle bus."""
    if operand.kind is Opcode.SQUARE:
        return Route(Opcode.SQUARE, (_apply_squarings(operand.arguments[0], source) or source,))
    return None if operand == ZERO else source


def _get_bus_term(bus: int, term: int, word: Word, swap: int) -> Route:
    """Return the register or constant at input `term` of the adder of `bus`."""
    operand = _get_bus_operand(word, bus).resolve_selects(swap)
    while operand.kind is Opcode.SQUARE:
        (operand,) = operand.arguments
    return (operand.arguments or (operand, ZERO))[term]


def _get_write_addend(word: Word, swap: int) -> Route:
    return get_write_bus_routes(word)[1].resolve_selects(swap)
