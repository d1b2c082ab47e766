"""A formula that ignored its mask would still be correct, so this test observes the intermediate values."""

import pytest

from eccsoc.gateware.commands.model import Residue, run_program
from eccsoc.gateware.commands.program import Program
from eccsoc.gateware.presets import get_preset

KEY = 3**100


@pytest.mark.parametrize("program", [Program.PUBLIC_KEY, Program.ECDH])
@pytest.mark.parametrize("name", ["x25519", "b163", "k163", "b233", "x25519-fast"])
def test_mask_changes_products_but_not_result(name, program, monkeypatch):
    design, multiply = get_preset(name), Residue.__mul__
    peer = run_program(design.curve, Program.PUBLIC_KEY, 12345)

    def run_with_mask(mask):
        products = []

        def record_product(left, right):
            products.append(multiply(left, right))
            return products[-1]

        monkeypatch.setattr(Residue, "__mul__", record_product)
        options = {"mask": mask, "window": design.window, "ladder": design.ladder}
        return run_program(design.curve, program, KEY, **options, **peer), products

    first_result, first_products = run_with_mask(5**60)
    second_result, second_products = run_with_mask(7**50)
    assert first_result == second_result
    # Only the neutral point and the ladder's first step multiply by zero.
    assert sum(not product.value for product in first_products) <= 3
    # The checks of the peer's point and of the affine result are a few dozen of 500 or more multiplications.
    unmasked_count = sum(a == b for a, b in zip(first_products, second_products, strict=True))
    assert unmasked_count < len(first_products) / 20
