from eccsoc.boards.xc7.timing.sdf import read_sdf

TEXT = """(DELAYFILE
    (TIMESCALE 1ns)
    (CELL
        (CELLTYPE "REGISTER")
        (INSTANCE SLICEL/AFF)
                (IOPATH CLK Q (0.1::0.2)(0.3::0.4))
                (INTERCONNECT ax aff (0.0::1e-3)(0.5::0.6))
            (HOLD CE (posedge CLK) (-0.011::-0.009))
            (SETUP CE (posedge CLK) (0.088::0.109))
            (RECOVERY SR (posedge CLK) (0.2::0.3))
"""


def test_read_sdf_keeps_four_corners_and_slow_checks(tmp_path):
    (tmp_path / "cell.sdf").write_text(TEXT)
    (cell,) = read_sdf(tmp_path / "cell.sdf")
    assert (cell.type, cell.instance) == ("REGISTER", "SLICEL/AFF")
    assert cell.paths == {("CLK", "Q"): (0.1, 0.2, 0.3, 0.4), ("ax", "aff"): (0, 0.001, 0.5, 0.6)}
    assert cell.setups == {("CE", "CLK"): 0.109, ("SR", "CLK"): 0.3}
    assert cell.holds == {("CE", "CLK"): -0.009}
