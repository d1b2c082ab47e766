import pytest

from eccsoc.design_file.table import parse_design_table
from eccsoc.export.directory import write_directory
from eccsoc.export.files import generate_export_files

DESIGN_NAME = '<a> & "b" */ ??/ `c` \\'


@pytest.fixture(scope="session")
def design():
    """A design that is quick to simulate in Icarus and to synthesise. Its name needs escaping."""
    return parse_design_table(
        {"preset": "k163", "digit": 16, "karatsuba_depth": 0, "powers": [1]}, DESIGN_NAME
    )


@pytest.fixture(scope="session")
def export_directory(design, tmp_path_factory):
    write_directory(
        directory := tmp_path_factory.mktemp("export"), generate_export_files(design, 0x4000_1000)
    )
    return directory
