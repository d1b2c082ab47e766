import dataclasses
import struct
import subprocess

from eccsoc.gateware.codegen.driver_headers import generate_ecc_header
from eccsoc.gateware.presets import get_preset

PROGRAM = """
#include <stdint.h>
#include <stdio.h>
#include "ecc_registers.h"
int main(void) {
    const uint32_t vectors[][ECC_ELEMENT_WORDS] = {
        ECC_SELF_TEST_KEY, ECC_SELF_TEST_PUBLIC, ECC_SELF_TEST_PEER, ECC_SELF_TEST_SECRET};
    fwrite(vectors, sizeof vectors, 1, stdout);
    fputs(ECC_DESIGN_NAME, stdout);
}
"""
RFC_7748_SECTION_6_1 = bytes.fromhex(
    "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a"
    "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"
    "de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f"
    "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742"
)


def test_header_has_rfc_7748_vectors_and_escaped_design_name(tmp_path):
    name = 'my "design"??/\\\n#error */ é1'
    (tmp_path / "ecc_registers.h").write_text(
        generate_ecc_header(dataclasses.replace(get_preset("x25519"), name=name))
    )
    (tmp_path / "main.c").write_text(PROGRAM)
    subprocess.run(["gcc", "-std=c11", "-Wall", "-Wextra", "-Werror", "main.c"], cwd=tmp_path, check=True)
    output = subprocess.check_output([tmp_path / "a.out"])
    assert struct.unpack("=32I", output[:128]) == struct.unpack("<32I", RFC_7748_SECTION_6_1)
    assert output[128:].decode() == name
