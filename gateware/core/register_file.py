"""The working registers: a RAM, or flip-flops with direct routes."""

from collections.abc import Sequence
from functools import partial

from amaranth import Const, Signal, Value
from amaranth.lib.memory import Memory

from ..compiler.microcode import ZERO, Route, Source, Word
from ..compiler.opcode import Opcode
from .router import Router, RouteSelector

WRITE_BUS = Route(Source.WRITE_BUS)
#: The write bus carries this during a direct ladder step, so that no register needs a second route from it.
FIRST_MULTIPLIER = Route(Source.UNIT, value="multiplier0")


def get_write_bus_routes(word: Word) -> tuple[Route | None, Route]:
    """Return the write bus's source in `word`, and its addend."""
    route = FIRST_MULTIPLIER if word.is_direct else next(iter(word.writes.values()), None)
    return (route.arguments[0], route.arguments[1]) if route and route.arguments else (route, ZERO)


def create_register_memory(width: int, contents: Sequence[int], *, is_block_ram: bool) -> Memory:
    attributes = {"ram_style": "block" if is_block_ram else "distributed"}
    return Memory(shape=width, depth=len(contents), init=contents, attrs=attributes)


def build_ram_registers(
    router: Router, read_ports: Sequence[RouteSelector], write_data: Value
) -> list[Value]:
    """Build a RAM, and return the data of `read_ports`. Constants are above the registers, never written."""
    m, backend = router.m, router.backend
    registers = [Route(Source.REGISTER, value=index) for index in range(backend.microcode.register_count)]
    read_routes = (route for selector in read_ports for route in router.list_routes(selector))
    routes = list(dict.fromkeys([*registers, ZERO, *read_routes]))
    contents = [
        Const.cast(backend.encode_element(route.value)).value if route.kind is Opcode.CONSTANT else 0
        for route in routes
    ]
    is_block_ram = backend.parameters.storage == "block-ram"
    m.submodules.registers = memory = create_register_memory(
        router.width, contents, is_block_ram=is_block_ram
    )

    def get_address(port_index: int, word: Word, swap: int) -> int:
        # A block RAM has two ports, so the first also writes.
        if is_block_ram and port_index == 0 and word.writes:
            return next(iter(word.writes))
        return routes.index(read_ports[port_index](word, swap) or ZERO)

    read_data, addresses = [], []
    for index, selector in enumerate(read_ports):
        if index and set(router.list_routes(selector)) <= {ZERO}:
            read_data.append(Const(0, router.width))
            continue
        read_port = memory.read_port(domain="sync" if is_block_ram else "comb")
        addresses.append(router.add_control(f"read{index}", partial(get_address, index)))
        m.d.comb += read_port.addr.eq(addresses[-1])
        read_data.append(read_port.data)

    write_port = memory.write_port()
    if is_block_ram:
        write_address = addresses[0]
    else:
        write_address = router.add_control("write_address", lambda word, _: next(iter(word.writes), 0))
    m.d.comb += [
        write_port.en.eq(router.add_control("write", lambda word, _: bool(word.writes))),
        write_port.addr.eq(write_address),
        write_port.data.eq(write_data),
    ]
    return read_data


def build_flip_flop_registers(
    router: Router, read_ports: Sequence[RouteSelector], write_data: Value
) -> list[Value]:
    """Build registers that load the write bus or a direct route, and return the data of `read_ports`."""
    m = router.m
    registers = [
        Signal(router.width, name=f"register{index}", reset_less=True)
        for index in range(router.backend.microcode.register_count)
    ]
    router.values |= {Route(Source.REGISTER, value=index): value for index, value in enumerate(registers)}
    router.values[WRITE_BUS] = write_data
    read_data = [router.build_selector(f"read{index}", selector) for index, selector in enumerate(read_ports)]

    def get_source(index: int, word: Word, _: int) -> Route | None:
        route = word.writes.get(index)
        return route and (route if word.is_direct and route != FIRST_MULTIPLIER else WRITE_BUS)

    def is_written(index: int, word: Word, _: int) -> bool:
        return index in word.writes

    wipes = router.add_control("wipes", lambda word, _: word.wipes)
    for index, register in enumerate(registers):
        next_value = router.build_selector(f"source{index}", partial(get_source, index))
        with m.If(wipes):
            m.d.sync += register.eq(0)
        with m.Elif(router.add_control(f"write{index}", partial(is_written, index))):
            m.d.sync += register.eq(next_value)
    return read_data
