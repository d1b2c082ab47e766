"""Decides which values are stored in registers, and turns the graph into instructions on those values."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..commands.machine import Modulus
from .graph import Block, CompileError, Node
from .opcode import Immediate, Opcode
from .target import Target, Timing

#: The unit name of a move on a direct route, which needs no unit.
DIRECT_ROUTE = "route"


@dataclass(frozen=True)
class Operand:
    """A stored value or a constant. With `arguments`, an operation that a bus or a route performs."""

    node: Node
    arguments: tuple["Operand", ...] = ()

    def iterate_reads(self) -> Iterator[Node]:
        """Yield the stored values that the operand reads."""
        if not self.arguments and self.node.opcode is not Opcode.CONSTANT:
            yield self.node
        for argument in self.arguments:
            yield from argument.iterate_reads()


@dataclass(eq=False)
class Instruction:
    opcode: Opcode
    operands: tuple[Operand, ...]
    #: The value that the instruction computes.
    node: Node
    #: The instruction's timing on each unit that can run it, by unit name.
    units: dict[str, Timing]
    #: The operand that the write bus adds to the result.
    addend: Operand | None = None

    @property
    def immediate(self) -> Immediate:
        return self.node.immediate

    @property
    def mnemonic(self) -> str:
        return self.opcode.format_mnemonic(self.immediate)

    @property
    def removes_mask(self) -> bool:
        return any(node.removes_mask for node in (self.node.arguments if self.addend else [self.node]))

    @cached_property
    def timed_reads(self) -> list[tuple[Node, int]]:
        """Each stored value that the instruction reads, with the read's offset in cycles from its start."""
        last_cycle = min(timing.latency for timing in self.units.values()) - 1
        late_reads = [(node, last_cycle) for node in self.addend.iterate_reads()] if self.addend else []
        return [(node, 0) for operand in self.operands for node in operand.iterate_reads()] + late_reads


@dataclass(eq=False)
class LoweredBlock:
    """A block's instructions, in topological order."""

    block: Block
    #: Whether the block uses direct routes in place of the buses.
    is_direct: bool
    instructions: list[Instruction] = field(default_factory=list)
    #: The stored values that later blocks read, whether this block or an earlier one defines them.
    live_out: list[Node] = field(default_factory=list)
    #: Whether the block's temporaries use registers that no other block uses.
    has_private_registers: bool = False


def lower_blocks(blocks: list[Block], target: Target) -> list[LoweredBlock]:
    for index in range(len(blocks)):
        _copy_shared_initial_values(blocks, index)
    # Iterate backwards, so that a value's uses are known before its definition, and dead code is dropped.
    live_nodes: dict[Node, None] = {}
    program: list[LoweredBlock] = []
    for block in reversed(blocks):
        lowered = LoweredBlock(block, block.is_ladder and bool(target.direct_opcodes), live_out=[*live_nodes])
        lowered.has_private_registers = lowered.is_direct and target.ladder_registers
        live_nodes |= dict.fromkeys(variable.next_value for variable in block.variables)
        for node in reversed(block.nodes):
            if node in live_nodes or node.error_code or not node.opcode.has_result:
                live_nodes.pop(node, None)
                instruction = _select_instruction(node, lowered, target, live_nodes)
                lowered.instructions.insert(0, instruction)
                live_nodes |= dict.fromkeys(source for source, _ in instruction.timed_reads)
        for variable in block.variables:
            live_nodes.pop(variable.current, None)
            live_nodes[variable.initial] = None
        program.insert(0, lowered)
    return [lowered for lowered in program if lowered.instructions or lowered.block.reads_swap_bit]


def _fold_operand(node: Node, block: Block, stages: Sequence[Collection[Opcode]]) -> Operand:
    """Fold into the operand the operations of `stages`, which are listed from the unit to the registers."""
    for index, stage in enumerate(stages):
        if node.opcode in stage and node in block.nodes:
            arguments = (_fold_operand(argument, block, stages[index + 1 :]) for argument in node.arguments)
            return Operand(node, tuple(arguments))
    return Operand(node)


def _find_fusable_multiplication(addition: Node, block: Block, live_nodes: Collection[Node]) -> Node | None:
    """Return the last argument of `addition` that is a multiplication with no other use."""
    use_counts = Counter(argument for node in block.nodes for argument in node.arguments)
    candidates = [
        node for node in block.nodes if node in addition.arguments and node.opcode is Opcode.MULTIPLY
    ]
    return next(
        (node for node in reversed(candidates) if use_counts[node] == 1 and node not in live_nodes), None
    )


def _select_instruction(
    node: Node, lowered: LoweredBlock, target: Target, live_nodes: Collection[Node]
) -> Instruction:
    block, select = lowered.block, frozenset({Opcode.SELECT})
    if lowered.is_direct:
        stages = [target.direct_opcodes | select] * len(block.nodes)
    else:
        # A bus implements a selection through its read address.
        stages = [*[frozenset({Opcode.SQUARE})] * target.bus_squares, target.bus_opcodes, select]
    opcode, arguments, addend = node.opcode, node.arguments, None
    can_fuse = target.write_adder and opcode is Opcode.ADD and not lowered.is_direct
    if can_fuse and (multiplication := _find_fusable_multiplication(node, block, live_nodes)):
        addend = _fold_operand(
            arguments[1] if arguments[0] is multiplication else arguments[0], block, [select]
        )
        opcode, arguments = Opcode.MULTIPLY, multiplication.arguments
    elif any(opcode in stage for stage in stages):
        opcode, arguments = Opcode.MOVE, (node,)
    if (
        opcode is Opcode.MULTIPLY
        and (factor := arguments[1].constant) is not None
        and factor < target.scale_limit
    ):
        opcode = Opcode.SCALE

    # Every unit computes in the curve's field.
    units = target.find_units(opcode, node.immediate) if node.modulus is Modulus.FIELD else {}
    if lowered.is_direct and opcode is Opcode.MOVE:
        units = {DIRECT_ROUTE: Timing(1)}
    elif not units:
        mnemonic = opcode.format_mnemonic(node.immediate)
        raise CompileError(f"the design has no unit for {mnemonic} modulo {node.modulus.value}")
    elif target.direct_opcodes and not lowered.is_direct:
        # Outside the ladder, a second unit would save few cycles and cost a route from each bus.
        units = dict([next(iter(units.items()))])
    operands = tuple(_fold_operand(argument, block, stages) for argument in arguments)
    return Instruction(opcode, operands, node, units, addend)


def copy_next_values(loop: Block, variable_indices: Iterable[int]) -> None:
    """Compute these variables' next values in temporaries, and then move them to the variables."""
    for index in variable_indices:
        # Later blocks refer to the original node, so that node becomes the move.
        next_value = loop.variables[index].next_value
        temporary = replace(next_value)
        for node in loop.nodes:
            node.arguments = tuple(temporary if source is next_value else source for source in node.arguments)
        loop.nodes[loop.nodes.index(next_value)] = temporary
        next_value.opcode, next_value.immediate, next_value.arguments = Opcode.MOVE, None, (temporary,)
        loop.nodes.append(next_value)


def _copy_shared_initial_values(blocks: list[Block], index: int) -> None:
    """A loop variable stays in one register, so no other value may share its initial or next value."""
    loop, remaining_blocks = blocks[index], blocks[index:]
    used_nodes = {source for block in remaining_blocks for node in block.nodes for source in node.arguments}
    used_nodes |= {variable.initial for block in remaining_blocks[1:] for variable in block.variables}
    unassigned_nodes = set(loop.nodes)
    for variable_index, variable in enumerate(loop.variables):
        initial = variable.initial
        if initial in used_nodes or initial.opcode is Opcode.CONSTANT:
            variable.initial = Node(initial.tracer, Opcode.MOVE, (initial,), initial.modulus)
            blocks[index - 1].nodes.append(variable.initial)
        used_nodes.add(variable.initial)
        if variable.next_value not in unassigned_nodes:
            raise CompileError(f"loop variable {variable_index} needs a distinct value computed in the loop")
        unassigned_nodes.remove(variable.next_value)
