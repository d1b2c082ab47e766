"""Unrolls a netlist over several cycles, with concrete control signals and symbolic data."""

import operator

_INTEGER_OPERATIONS = {
    "$not": lambda a, _: ~a,
    "$logic_not": lambda a, _: not a,
    "$reduce_or": lambda a, _: a != 0,
    "$reduce_bool": lambda a, _: a != 0,
    "$reduce_xor": lambda a, _: a.bit_count() & 1,
    "$and": operator.and_,
    "$or": operator.or_,
    "$xor": operator.xor,
    "$add": operator.add,
    "$sub": operator.sub,
    "$mul": operator.mul,
    "$eq": operator.eq,
    "$ne": operator.ne,
    "$lt": operator.lt,
}


def is_concrete(bits):
    return all(type(bit) is int for bit in bits)


def to_bits(value, width):
    return [int(value) >> bit_index & 1 for bit_index in range(width)]


def to_integer(bits, signed=False):
    return sum(bit << bit_index for bit_index, bit in enumerate(bits)) - (signed and bits[-1] << len(bits))


class Unrolling:
    """A bit is 0, 1 or a subclass's symbol. Only the cells in an output's fan-in are evaluated."""

    def __init__(self, netlist):
        self.netlist = netlist
        self._constant_nets = {"0": 0, "1": 1} | dict.fromkeys(netlist.inputs.get("rst", ()), 0)
        self._inputs, self._outputs = {}, {}

    def create_unknown_bit(self, net):
        """Return the bit of `net`, which is an undriven input or a flip-flop before cycle 0."""
        raise NotImplementedError

    def evaluate_symbolic(self, cell, **operands):
        """Return the output of `cell`, some of whose `operands` have symbolic bits."""
        raise NotImplementedError

    def drive(self, wire, cycle, bits):
        nets = self.netlist.wires[wire]
        bits = to_bits(bits, len(nets)) if isinstance(bits, int) else bits
        self._inputs.setdefault(cycle, dict(self._constant_nets)).update(zip(nets, bits, strict=True))

    def start(self, operation, cycle, interval):
        """Start `operation`, if any, in `cycle`, and no other operation for `interval` cycles."""
        for idle_cycle in range(cycle, cycle + interval):
            self.drive("start", idle_cycle, 0)
        if operation:
            self.drive(f"start.{operation}", cycle, 1)

    def read_wire(self, name, cycle):
        return self._read_nets(self.netlist.wires[name], cycle)

    def _read_nets(self, nets, cycle):
        inputs, bits = self._inputs.get(cycle, self._constant_nets), []
        for net in nets:
            if net in self.netlist.drivers:
                cell, bit_index = self.netlist.drivers[net]
                if (cell, cycle) not in self._outputs:
                    self._outputs[cell, cycle] = self._evaluate_cell(cell, cycle)
                bits.append(self._outputs[cell, cycle][bit_index])
            else:
                bits.append(inputs[net] if net in inputs else self.create_unknown_bit(net))
        return bits

    def _evaluate_cell(self, cell, cycle):
        if cell.type == "$dff":
            return (
                self._read_nets(cell["D"], cycle - 1)
                if cycle
                else [self.create_unknown_bit(net) for net in cell["Q"]]
            )
        if cell.type == "$mux" and is_concrete(select := self._read_nets(cell["S"], cycle)):
            return self._read_nets(cell["AB"[select[0]]], cycle)
        width = len(cell.output)
        extends = cell.type in ("$not", "$and", "$or", "$xor", "$add", "$sub", "$mul")
        operands = {
            port: self._read_nets(cell.get_extended_operand(port, width) if extends else cell[port], cycle)
            for port in "ABS"
            if port in cell.ports
        }
        if not all(map(is_concrete, operands.values())):
            return self.evaluate_symbolic(cell, **operands)
        a, b = (to_integer(operands.get(port, [0]), cell.get_parameter(f"{port}_SIGNED")) for port in "AB")
        return to_bits(_INTEGER_OPERATIONS[cell.type](a, b), width)
