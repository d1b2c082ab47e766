"""Self-composition: two copies of a netlist, with its arithmetic abstracted to uninterpreted functions.

Narrow logic is exact in both copies. For a wide word, the model tracks only whether the copies may differ.
Its bits are unconstrained, but equal in both copies unless they may differ. This over-approximates every pair
of real runs.
"""

from functools import cache

from .model_checker import Circuit
from .netlist import Netlist

#: Words up to this width are exact in both copies.
MAX_EXACT_BITS = 8
#: Words up to this width are exact in the first copy, so that commands on the bus are decoded exactly.
MAX_FIRST_COPY_EXACT_BITS = 32
#: Comparisons up to this width are exact, which covers the microcode's addresses.
MAX_COMPARISON_BITS = 12

_GATES = {
    "not": lambda c, A: A ^ 1,
    "and": lambda c, A, B: c.all(A, B),
    "or": lambda c, A, B: c.any(A, B),
    "xor": lambda c, A, B: c.xor(A, B),
    "mux": lambda c, A, B, S: c.mux(S, B, A),
}


def create_gate_netlist(component, counters):
    """Return the netlist of `component`, with gates for narrow comparisons, shifts and `counters`' adders.

    Other counters are uninterpreted, so that a loop or a wait may end in any cycle.
    """
    words = " ".join(f"t:${kind} %d" for kind in (*_GATES, "add", "sub", "mul", "reduce_xor"))
    return Netlist(
        component,
        "opt_reduce",
        # Amaranth builds an expression again at each use, and an uninterpreted function must have one value.
        "opt_merge t:$reduce_xor",
        "opt_clean",
        *(f"techmap w:{counter} %a %co1 t:$add %i" for counter in counters),
        f"techmap r:Y_WIDTH<={MAX_COMPARISON_BITS} r:A_WIDTH<={MAX_COMPARISON_BITS} %i {words}",
    )


def _get_gate(cell):
    return _GATES.get(cell.type.strip("$_").lower())


class SelfComposition:
    """Both copies have the same unconstrained inputs, except those passed to `mark_secret`."""

    def __init__(self, netlist):
        self.netlist, self.circuit = netlist, Circuit()
        self._differences, self._unconstrained = {}, {}
        for name in (
            "_compute_value",
            "_get_second_value",
            "_compute_difference",
            "_compute_word_difference",
            "get_word_differences",
            "_delay_net",
        ):
            setattr(self, name, cache(getattr(self, name)))

    def mark_secret(self, wire, when=1):
        """Let `wire` differ arbitrarily while the literal `when` holds, and assume equality otherwise."""
        self._differences |= dict.fromkeys(self._list_nets(wire), when)

    def assume_equal(self, nets):
        """Consider only pairs of runs in which `nets` are equal."""
        self._differences |= dict.fromkeys(nets, 0)

    def unconstrain(self, wire):
        """Let `wire` take any value in any cycle, without adding differences between the copies."""
        self._unconstrained |= {net: self.circuit.create_input() for net in self._list_nets(wire)}

    def accelerate_counter(self, counter, boundary):
        """Let the register `counter` jump to any value on the same side of `boundary`."""
        c, nets = self.circuit, self.netlist.wires[counter]
        real, other = [self._compute_value(net) for net in nets], [c.create_input() for _ in nets]
        sides = range(boundary), range(boundary + 1, 1 << len(nets))
        jumps = c.any(*(c.all(c.is_among(real, side), c.is_among(other, side)) for side in sides))
        self._unconstrained |= {net: c.mux(jumps, a, b) for net, a, b in zip(nets, other, real, strict=True)}

    def _list_nets(self, wire):
        return [net for net in self.netlist.wires[wire] if isinstance(net, int)]

    def get_values(self, wire):
        return [self.get_value(net) for net in self.netlist.wires[wire]]

    def is_high(self, wire):
        """Return whether any bit of `wire` is set in the first copy."""
        return self.circuit.any(*self.get_values(wire))

    def does_any_differ(self, nets):
        return self.circuit.any(*map(self.get_difference, nets))

    def _is_exact(self, net, width):
        cell, _ = self.netlist.drivers.get(net, (None, None))
        return cell and len(cell.output) <= width and (cell.type == "$dff" or _get_gate(cell))

    def _evaluate_gate(self, net, read):
        cell, bit_index = self.netlist.drivers[net]
        operands = {
            port: cell.get_extended_operand(port, bit_index + 1)[bit_index]
            for port in "AB"
            if port in cell.ports
        }
        operands |= {"S": cell["S"][0]} if "S" in cell.ports else {}
        return _get_gate(cell)(
            self.circuit, **{port: read(operand_net) for port, operand_net in operands.items()}
        )

    def get_value(self, net):
        """Return the literal of `net` in the first copy."""
        return self._unconstrained[net] if net in self._unconstrained else self._compute_value(net)

    def _compute_value(self, net):
        if net in ("0", "1"):
            return int(net)
        cell, bit_index = self.netlist.drivers.get(net, (None, None))
        if cell and cell.type == "$dff" and self._find_rom(cell["D"][bit_index]):
            return self.circuit.all(self._delay_net("1"), self._read_rom_bit(cell["D"][bit_index]))
        if (
            cell
            and cell.type == "$reduce_or"
            and len(cell["A"]) <= MAX_FIRST_COPY_EXACT_BITS
            and not bit_index
        ):
            return self.circuit.any(*map(self.get_value, cell["A"]))
        if not self._is_exact(net, MAX_FIRST_COPY_EXACT_BITS):
            return self.circuit.create_input()
        if cell.type == "$dff":
            # A flip-flop with no initial value starts at zero, as on the FPGA.
            return self.circuit.create_latch(
                lambda: self.get_value(cell["D"][bit_index]), int(self.netlist.initial.get(net, 0))
            )
        return self._evaluate_gate(net, self.get_value)

    def _get_second_value(self, net):
        difference = self.get_difference(net)
        if difference and (net in self._differences or not self._is_exact(net, MAX_EXACT_BITS)):
            difference = self.circuit.all(difference, self.circuit.create_input())
        return self.circuit.xor(self.get_value(net), difference)

    def get_difference(self, net):
        return self._differences[net] if net in self._differences else self._compute_difference(net)

    def _compute_difference(self, net):
        if net not in self.netlist.drivers:
            return int(net == "x")
        cell, bit_index = self.netlist.drivers[net]
        if cell.type == "$mem_v2":
            return self._compute_word_difference(cell, bit_index // cell.get_parameter("WIDTH"))
        if not self._is_exact(net, MAX_EXACT_BITS):
            return self._compute_word_difference(cell)
        if cell.type == "$dff":
            source = cell["D"][bit_index]
            return self.circuit.create_latch(
                lambda: self.circuit.xor(self.get_value(source), self._get_second_value(source))
            )
        return self.circuit.xor(
            self._evaluate_gate(net, self.get_value), self._evaluate_gate(net, self._get_second_value)
        )

    def _compute_word_difference(self, cell, port=None):
        c = self.circuit
        match cell.type:
            case "$dff":
                return c.create_latch(lambda: self.does_any_differ(cell["D"]))
            case "$mux":
                options = (self.does_any_differ(cell[side]) for side in "BA")
                return c.any(self.does_any_differ(cell["S"]), c.mux(self.get_value(cell["S"][0]), *options))
            case "$mem_v2":
                bits = cell.get_parameter("ABITS")
                address = cell["RD_ADDR"][port * bits :][:bits]
                words = (
                    c.select(map(self.get_value, address), self.get_word_differences(cell))
                    if cell["WR_EN"]
                    else 0
                )
                return c.any(self.does_any_differ(address), words)
        return self.does_any_differ(net for port, nets in cell.ports.items() if port != "Y" for net in nets)

    def get_word_differences(self, ram):
        """Return, for each word of `ram`, whether the copies may differ in it."""
        c, (enable,) = self.circuit, set(ram["WR_EN"])
        assert ram.get_parameter("WR_PORTS") == 1

        def get_next_difference(index):
            first, second = (
                c.all(read(enable), c.is_equal(map(read, ram["WR_ADDR"]), index))
                for read in (self.get_value, self._get_second_value)
            )
            return c.any(
                c.xor(first, second), c.mux(first, self.does_any_differ(ram["WR_DATA"]), words[index])
            )

        words = [
            c.create_latch(lambda index=index: get_next_difference(index))
            for index in range(ram.get_parameter("SIZE"))
        ]
        return words

    def _find_rom(self, net):
        cell, _ = self.netlist.drivers.get(net, (None, None))
        return cell if cell and cell.type == "$mem_v2" and not cell["WR_EN"] else None

    def _read_rom_bit(self, net):
        """The address is latched instead of the word, so that no invariant need list the ROM's words."""
        rom, column = self.netlist.drivers[net]
        contents = [int(bit) for bit in rom.parameters["INIT"][::-1][column :: rom.get_parameter("WIDTH")]]
        return self.circuit.select(map(self._delay_net, rom["RD_ADDR"]), contents)

    def _delay_net(self, net):
        return self.circuit.create_latch(lambda: self.get_value(net))
