from pathlib import Path

from eccsoc.gateware.codegen.register_page import generate_register_page


def test_register_page_matches_docs():
    assert (Path(__file__).parents[3] / "docs" / "registers.md").read_text() == generate_register_page()
