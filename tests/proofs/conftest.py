import sys

import pytest


@pytest.fixture(scope="module", autouse=True)
def _raise_recursion_limit():
    """The proofs recurse from the outputs through every cell of every cycle."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(100_000)
    yield
    sys.setrecursionlimit(limit)
