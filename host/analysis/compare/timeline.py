"""Attributes a handshake's cycles to activities, from program-counter samples and debug information."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...soc.instrumentation.activity_monitor import Sample
from ...soc.support.tools import RISCV_ADDR2LINE

#: The label of each activity of the CPU.
ACTIVITIES = {
    "curve": "Curve arithmetic, or driving and awaiting it",
    "symmetric": "Hashing and encryption",
    "protocol": "Protocol, framing and copying",
}
_SOURCE_PATTERNS = {
    "curve": re.compile(r"/(firmware/driver/(partitions/)?\w+\.[ch]|ecc_formulas\.h):"),
    "symmetric": re.compile(r"/firmware/(crypto/(?!secret)\w+|hal/arx)\.[ch]:"),
}


@dataclass(frozen=True)
class Timeline:
    #: The sampling interval, in cycles.
    stride: int
    #: For each sample, a key of `ACTIVITIES`, and whether the accelerator was busy.
    cpu: Sequence[str]
    accelerator: Sequence[bool]

    def compute_percentages(self) -> dict[str, float]:
        counts = Counter(self.cpu) + Counter(accelerator=sum(self.accelerator))
        return {key: 100 * counts[key] / len(self.cpu) for key in (*ACTIVITIES, "accelerator")}


def create_timeline(samples: Sequence[Sample], stride: int, elf: Path) -> Timeline:
    activity_by_address = _classify_addresses({sample.address for sample in samples}, elf)
    cpu = [activity_by_address[sample.address] for sample in samples]
    return Timeline(stride, cpu, [sample.accelerator_busy for sample in samples])


def _classify_addresses(addresses: Iterable[int], elf: Path) -> dict[int, str]:
    """Return the activity of each of `addresses` in the firmware `elf`.

    An instruction matches its own source file, and the file of each function that it was inlined into.
    """
    report = RISCV_ADDR2LINE.pipe(
        "-aie", elf, data="".join(f"{address:x}\n" for address in addresses).encode()
    )
    return {
        int(address, 16): next(
            (key for key, pattern in _SOURCE_PATTERNS.items() if pattern.search(lines)), "protocol"
        )
        for entry in re.split(r"(?m)^0x", report.decode(errors="replace"))[1:]
        for address, lines in [entry.split("\n", 1)]
    }
