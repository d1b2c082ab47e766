"""The flash partition table: the one source of the access control logic and the firmware's sector numbers.

The addresses are a stored format. A new partition takes free sectors and moves no other.
"""

from dataclasses import dataclass
from enum import Enum, auto

FLASH_BYTES = 16 << 20
#: Address of sector 0. The largest Arty's bitstream ends below 4 MiB.
BASE_ADDRESS = 12 << 20
#: The erase granularity of some Spansion chips.
SECTOR_BYTES = 256 << 10
#: The erase granularity of all other chips.
BLOCK_BYTES = 64 << 10
SECTOR_COUNT = (FLASH_BYTES - BASE_ADDRESS) // SECTOR_BYTES


class Protection(Enum):
    """The operations that the CPU may run in a partition. It may run a blank check on any."""

    #: Read, program and erase.
    NONE = auto()
    #: Read. Program and erase only while the identity is unlocked.
    LOCKABLE = auto()
    #: Erase, and only while a new key is allowed.
    SECRET = auto()


@dataclass(frozen=True)
class FlashPartition:
    name: str
    address: int
    sector_count: int
    protection: Protection

    @property
    def sectors(self) -> range:
        """The partition's sector numbers, counted from `BASE_ADDRESS`."""
        first_sector = (self.address - BASE_ADDRESS) // SECTOR_BYTES
        return range(first_sector, first_sector + self.sector_count)


IDENTITY = FlashPartition("IDENTITY", 0xC00000, 2, Protection.LOCKABLE)
PEERS = FlashPartition("PEERS", 0xC80000, 2, Protection.NONE)
KEY = FlashPartition("KEY", 0xD00000, 2, Protection.SECRET)
PARTITIONS = (IDENTITY, PEERS, KEY)


def list_sectors(*protections: Protection) -> list[int]:
    """Return the sector numbers of all partitions that have one of `protections`."""
    return [
        sector
        for partition in PARTITIONS
        if partition.protection in protections
        for sector in partition.sectors
    ]
