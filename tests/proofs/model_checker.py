"""Sequential circuits of AND gates, and proofs about them by ABC, which comes with Yosys."""

import re
import subprocess
from functools import reduce
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

TIMEOUT_S = 120
#: `scorr` drops candidate equalities until the rest are inductive, and `pdr` proves the remainder.
SCRIPT = f"read proof.blif; strash; scleanup; scorr; dc2; print_stats; pdr -T {TIMEOUT_S}; write_cex trace"


class Circuit:
    """A literal is twice a node's number, plus 1 if it is inverted. So 0 is false and 1 is true."""

    def __init__(self):
        self._literals = count(2, 2)
        self._inputs, self._gates, self._latches, self._pending = [], {}, {}, []

    def create_input(self):
        """Return a primary input, which is unconstrained in every cycle."""
        self._inputs.append(next(self._literals))
        return self._inputs[-1]

    def create_latch(self, get_next_value, initial=0):
        """Return a latch. `get_next_value` is called later, so that it may refer to the latch."""
        literal = next(self._literals)
        self._pending.append((literal, get_next_value, initial))
        return literal ^ initial

    def delay(self, literal):
        return self.create_latch(lambda: literal)

    def _and(self, a, b):
        a, b = sorted((a, b))
        if a == 0 or a == b ^ 1:
            return 0
        if a in (1, b):
            return b
        if (a, b) not in self._gates:
            self._gates[a, b] = next(self._literals)
        return self._gates[a, b]

    def all(self, *literals):
        return reduce(self._and, literals, 1)

    def any(self, *literals):
        return self.all(*(literal ^ 1 for literal in sorted(set(literals)))) ^ 1

    def mux(self, select_bit, if_set, if_clear):
        if if_set == if_clear:
            return if_set
        return self.any(self.all(select_bit, if_set), self.all(select_bit ^ 1, if_clear))

    def xor(self, a, b):
        return self.mux(a, b ^ 1, b)

    def is_equal(self, literals, value):
        return self.all(*(literal ^ (~value >> bit_index & 1) for bit_index, literal in enumerate(literals)))

    def is_among(self, literals, values):
        return self.any(*(self.is_equal(literals, value) for value in values))

    def select(self, address, options):
        """Return the literal in `options` at `address`, or 0 if `address` is out of range."""
        for select_bit in address:
            options = [*options, 0][: len(options) + len(options) % 2]
            options = [self.mux(select_bit, b, a) for a, b in zip(options[::2], options[1::2], strict=True)]
        return options[0]

    def _format_blif(self, output):
        while self._pending:
            literal, get_next_value, initial = self._pending.pop()
            self._latches[literal] = get_next_value() ^ initial

        def format_gate(name, *literals):
            row = "".join("10"[literal & 1] for literal in literals)
            return f".names {' '.join(f'n{literal & ~1}' for literal in literals)} {name}\n{row} 1"

        return [
            ".model proof",
            ".inputs " + " ".join(f"n{literal}" for literal in self._inputs),
            ".outputs event",
            *(f".latch d{literal} n{literal} 0" for literal in self._latches),
            ".names n0",
            *(format_gate(f"d{literal}", next_value) for literal, next_value in self._latches.items()),
            *(format_gate(f"n{literal}", *pair) for pair, literal in self._gates.items()),
            format_gate("event", output),
            ".end\n",
        ]

    def find_reachable_event(self, events):
        """Return the name of a reachable one of `events`, or None if an inductive invariant excludes all."""
        abc = Path(find_spec("pyosys").origin).with_name("yosys-abc")
        with TemporaryDirectory() as directory:
            Path(directory, "proof.blif").write_text("\n".join(self._format_blif(self.any(*events.values()))))
            log = subprocess.check_output([abc, "-s", "-c", SCRIPT], cwd=directory, text=True)
            if failure := re.search(r"was asserted in frame (\d+)", log):
                bits = re.findall("[01]", Path(directory, "trace").read_text().partition("#")[0])
                is_true = self._replay(bits[-len(self._inputs) * (int(failure[1]) + 1) :])
                return next(name for name, event in events.items() if is_true(event))
        # If `scorr` leaves only a constant, `pdr` refutes a true one, and prints no result for a false one.
        assert re.search(r"Property proved|lat = +0 +and = +0 ", log), f"undecided: {log[-500:]}"
        return None

    def _replay(self, inputs):
        """Simulate the counterexample `inputs`. Return a function for a literal's value in the last cycle."""

        def is_true(literal):
            return values[literal & ~1] ^ literal & 1

        state = dict.fromkeys(self._latches, 0)
        for first_index in range(0, len(inputs), len(self._inputs)):
            values = {0: 0} | state | dict(zip(self._inputs, map(int, inputs[first_index:]), strict=False))
            for (a, b), literal in self._gates.items():
                values[literal] = is_true(a) & is_true(b)
            state = {literal: is_true(next_value) for literal, next_value in self._latches.items()}
        return is_true
