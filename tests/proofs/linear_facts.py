"""Uses Z3 to decide what a set of linear inequalities implies."""

import z3

from .polynomials import BIT

TIMEOUT_MS = 60_000


class LinearFacts:
    """`facts` are polynomials that are never negative.

    Only bits and `integer_atoms` are integer variables. That weakens the facts, but avoids a long search.
    """

    def __init__(self, facts, integer_atoms):
        self._solver, self._integer_atoms, self._variables = z3.Solver(), integer_atoms, {}
        self._solver.set(timeout=TIMEOUT_MS)
        self._solver.add([self.to_term(fact) >= 0 for fact in facts])
        assert not self.imply(False), "the facts are inconsistent"

    def to_term(self, polynomial):
        terms = (
            z3.Product(z3.RealVal(coefficient), *map(self._get_variable, monomial))
            for monomial, coefficient in polynomial.expand_atoms()
        )
        return z3.Sum(z3.RealVal(0), *terms)

    def _get_variable(self, atom):
        if atom not in self._variables:
            is_integer = atom in self._integer_atoms or atom.bound == BIT
            self._variables[atom] = variable = z3.FreshInt() if is_integer else z3.FreshReal()
            self._solver.add(atom.bound.low <= variable, variable <= atom.bound.high)
        return self._variables[atom]

    def imply(self, claim):
        result = self._solver.check(z3.Not(claim))
        if result == z3.unknown:
            raise TimeoutError(self._solver.reason_unknown())
        return result == z3.unsat
