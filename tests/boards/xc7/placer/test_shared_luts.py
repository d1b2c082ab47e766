from eccsoc.boards.xc7.placer.shared_luts import merge_lut_inputs

VCC = 1


def create_lut(*nets):
    connections = {f"A{index + 1}": [net] for index, net in enumerate(nets)}
    return {
        "connections": connections | {"O6": [99]},
        "port_directions": dict.fromkeys(connections, "input") | {"O6": "output"},
        "attributes": {f"X_ORIG_PORT_A{index + 1}": f"I{index}" for index in range(len(nets))}
        | {"X_ORIG_PORT_O6": "O"},
    }


def test_merge_lut_inputs_shares_pins():
    lut5, lut6 = create_lut(10, 11, 10), create_lut(12, 11)
    module = {"cells": {"lut5": lut5, "lut6": lut6}, "netnames": {"$PACKER_VCC_NET": {"bits": [VCC]}}}
    merge_lut_inputs(module, {"lut5": ("SLICE_X0Y0", "B5LUT"), "lut6": ("SLICE_X0Y0", "B6LUT")})
    assert lut5["connections"] == {"A1": [10], "A2": [11], "O5": [99]}
    assert lut5["attributes"] == {"X_ORIG_PORT_A1": "I0 I2", "X_ORIG_PORT_A2": "I1", "X_ORIG_PORT_O5": "O"}
    assert lut6["connections"] == {"A2": [11], "A3": [12], "A6": [VCC], "O6": [99]}
    assert lut6["attributes"] == {"X_ORIG_PORT_A2": "I1", "X_ORIG_PORT_A3": "I0", "X_ORIG_PORT_O6": "O"}
