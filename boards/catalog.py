"""The supported boards, and the resources of their FPGAs."""

from dataclasses import astuple, dataclass, fields

from ..soc.support.errors import BuildError


@dataclass(frozen=True, kw_only=True)
class Area:
    #: Includes the LUTs that implement memories or shift registers.
    luts: int
    ffs: int
    dsps: int
    #: In 36 Kb blocks.
    brams: float

    def list_excesses(self, limit: "Area") -> list[tuple[str, float, float]]:
        """Return the label, the count and the limit of each resource that exceeds `limit`."""
        rows = zip(fields(self), astuple(self), astuple(limit), strict=True)
        return [
            (RESOURCE_LABELS[field.name], count, maximum) for field, count, maximum in rows if count > maximum
        ]


RESOURCE_LABELS = {"luts": "LUTs", "ffs": "flip-flops", "dsps": "DSPs", "brams": "block RAMs"}


@dataclass(frozen=True, kw_only=True)
class Board:
    name: str
    #: The board's name in litex-boards.
    variant: str
    #: The board's name in openFPGALoader.
    loader_name: str
    #: The FPGA and its package. Every Arty has speed grade -1.
    device: str
    #: A 35T has the die of a 50T, so nextpnr accepts designs that exceed `capacity`.
    die: str
    idcode: int
    capacity: Area

    @property
    def part(self) -> str:
        return f"{self.device}-1"


#: In order of increasing capacity.
BOARDS = {
    board.name: board
    for board in [
        Board(
            name="arty-a7-35",
            variant="a7-35",
            loader_name="arty_a7_35t",
            device="xc7a35tcsg324",
            die="xc7a50t",
            idcode=0x0362D093,
            capacity=Area(luts=20_800, ffs=41_600, dsps=90, brams=50),
        ),
        Board(
            name="arty-a7-100",
            variant="a7-100",
            loader_name="arty_a7_100t",
            device="xc7a100tcsg324",
            die="xc7a100t",
            idcode=0x03631093,
            capacity=Area(luts=63_400, ffs=126_800, dsps=240, brams=135),
        ),
    ]
}


def get_board(name: str) -> Board:
    """Return the board `name`, ignoring letter case, `_` in place of `-`, and a final T."""
    key = name.strip().lower().replace("_", "-").removesuffix("t")
    if key not in BOARDS:
        raise BuildError(f"there is no board named {name!r}; try {' or '.join(BOARDS)}")
    return BOARDS[key]
