import re
from collections import defaultdict
from graphlib import TopologicalSorter

from eccsoc.soc.firmware_build.images import FIRMWARE_DIRECTORY


def test_modules_have_no_include_cycle():
    """A module is a header and the C file of the same name. The driver is one module, so it is excluded."""
    dependencies = defaultdict(set)
    for path in set(FIRMWARE_DIRECTORY.rglob("*.[ch]")) - set(FIRMWARE_DIRECTORY.glob("driver/**/*")):
        module = path.relative_to(FIRMWARE_DIRECTORY).with_suffix("").as_posix()
        dependencies[module] |= set(re.findall(r'^#include "(.*)\.h"', path.read_text(), re.M)) - {module}
    # A cycle raises `CycleError`, which names its modules.
    order = list(TopologicalSorter(dependencies).static_order())
    assert (
        order.index("apps/node/outbox") < order.index("apps/node/session") < order.index("apps/node/commands")
    )
