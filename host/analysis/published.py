"""Published figures of other designs, with their sources. Every report labels them as published."""

from dataclasses import dataclass

from .merit import LUT_TIME, MULTIPLICATIONS, SHARED_KEYS, SLICE_TIME, Merit


@dataclass(frozen=True, kw_only=True)
class Published:
    """One design's figures for one point multiplication. An unavailable figure is None."""

    name: str
    curve: str
    source: str
    #: The FPGA or processor.
    part: str = ""
    cycles: int | None = None
    luts: int | None = None
    dsps: int | None = None
    slices: int | None = None
    mhz: float | None = None
    microseconds: float | None = None
    basis: str = "published"
    #: For the five papers: our preset with the same architecture, and the paper's figure of merit.
    preset: str | None = None
    merit: Merit | None = None
    #: The value of `merit` that the paper reports.
    merit_value: float | None = None


_ABU_KHADRA = (
    "Abu Khadra, Abdulrahman and Ismail, Towards Efficient FPGA Implementation of Elliptic Curve "
    "Crypto-Processor for Security in IoT and Embedded Devices; the cycles are its time by its clock"
)
_LI = "Li et al., IEEE Access, 2019, doi:10.1109/ACCESS.2019.2903170"
_RTL_BASIS = "published RTL, in our tools"

# fmt: off
PAPERS = (
    Published(
        name="Rashid 2022", preset="rashid2022", curve="B-233", part="Artix-7",
        cycles=4_942, luts=13_105, slices=5_957, mhz=316, microseconds=15.63,
        merit=SHARED_KEYS, merit_value=5.36,
        source="Rashid et al., Applied Sciences 12, 4091, 2022, doi:10.3390/app12084091",
    ),
    Published(
        name="Rashid 2023", preset="rashid2023", curve="B-233", part="Virtex-7",
        cycles=7_208, luts=13_267, slices=3_584, mhz=350, microseconds=20.59,
        merit=MULTIPLICATIONS, merit_value=13.54,
        source="Rashid et al., Electronics 12, 3611, 2023, doi:10.3390/electronics12173611",
    ),
    Published(
        name="Nguyen 2023", preset="nguyen2023", curve="X25519", part="Artix-7",
        cycles=110_000, luts=18_427, dsps=0, slices=6_400, mhz=102, microseconds=1_100,
        merit=SLICE_TIME, merit_value=7.04,
        source="Nguyen, Hoang and Tran, Electronics 12, 4480, 2023, doi:10.3390/electronics12214480; "
        "its radix-2 multiplier needs 650,000 cycles or more",
    ),
    Published(
        name="Abu Khadra 163", preset="abukhadra-163", curve="B-163", part="Virtex-6", source=_ABU_KHADRA,
        cycles=725, luts=40_876, slices=19_824, mhz=369.5, microseconds=1.963,
    ),
    Published(
        name="Abu Khadra 409", preset="abukhadra-409", curve="B-409", part="Virtex-6", source=_ABU_KHADRA,
        cycles=7_359, luts=42_300, slices=18_807, mhz=253.8, microseconds=29,
    ),
    Published(
        name="Li 2019, 163", preset="li2019-163", curve="B-163", part="Virtex-7", source=_LI,
        cycles=547, luts=28_911, mhz=320.5, microseconds=1.7, merit=LUT_TIME,
    ),
    Published(
        name="Li 2019, 571", preset="li2019-571", curve="B-571", part="Virtex-7", source=_LI,
        cycles=1_813, luts=290_001, mhz=267, microseconds=6.79, merit=LUT_TIME,
    ),
)

#: The best other known designs.
OTHERS = (
    Published(
        name="Koppermann 2017", curve="X25519", dsps=175, slices=17_900, mhz=115, microseconds=120,
        source="As Nguyen 2023 cites it; its own title says under 100 µs",
    ),
    Published(
        name="Mehrabi 2019", curve="X25519", cycles=38_500, dsps=0, slices=12_900, mhz=137.5,
        microseconds=280, source="As Nguyen 2023 cites it; the cycles are its time by its clock",
    ),
    Published(
        name="curve25519-verilog", curve="X25519", cycles=69_378, luts=12_241, dsps=15, basis=_RTL_BASIS,
        source="github.com/andres-erbsen/curve25519-verilog, simulated and synthesised",
    ),
    Published(name="OpenTitan OTBN", curve="X25519", cycles=114_488, source="OpenTitan's documentation"),
    Published(
        name="Cortex-M4 assembly", curve="X25519", part="Cortex-M4", cycles=476_275,
        source="The best published count for that processor",
    ),
    Published(
        name="Nadikuda 2022", curve="B-233", part="Virtex-5", cycles=1_476, luts=14_137, microseconds=9.2,
        source="As Rashid 2023 cites it",
    ),
    Published(name="Khan 2017, fast", curve="B-163", cycles=450, luts=41_090, source="As Li 2019 cites it"),
    Published(
        name="Khan 2017, small", curve="B-163", cycles=1_119, luts=14_202, source="As Li 2019 cites it"
    ),
    Published(
        name="ec_sec2", curve="B-163", cycles=1_659, basis=_RTL_BASIS,
        source="github.com/liuguangxi/ec_sec2, simulated; it multiplies the base point only",
    ),
)
# fmt: on

BY_PRESET = {paper.preset: paper for paper in PAPERS}
