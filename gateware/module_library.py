"""Lets many instances share one Verilog module. By default, Amaranth writes a module for each instance."""

from collections.abc import Iterator

from amaranth import Instance, Value
from amaranth.lib import wiring

from .bus.crossing import elaborate_synchronizer


class ModuleLibrary:
    """The Amaranth platform under which a design is converted to Verilog."""

    #: Amaranth's hook for the implementation of every `FFSynchronizer`.
    get_ff_sync = staticmethod(elaborate_synchronizer)

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._components: dict[str, wiring.Component] = {}
        #: The component whose module is being written, and which must therefore elaborate itself.
        self.current: wiring.Component | None = None

    def __iter__(self) -> Iterator[tuple[str, wiring.Component]]:
        """Yield each module's name and component. Converting a component may add more modules."""
        index = 0
        while index < len(self._components):
            module_name, self.current = list(self._components.items())[index]
            yield module_name, self.current
            index += 1

    def create_instance(self, name: str, component: wiring.Component) -> Instance:
        module_name = f"{self._prefix}.{name}"
        self._components.setdefault(module_name, component)
        ports = [
            ("i" if member.flow == wiring.In else "o", "_".join(path), signal)
            for path, member, signal in component.signature.flatten(component)
            if len(Value.cast(signal))
        ]
        return Instance(module_name, *ports)


def instantiate_shared(
    platform: ModuleLibrary | None, name: str, component: wiring.Component
) -> Instance | None:
    """Return an instance that replaces `component`, which is combinational and equal to all named `name`.

    Return None if `component` must elaborate itself: in Amaranth's simulator, and for its own module.
    """
    if platform is None or platform.current is component:
        return None
    return platform.create_instance(name, component)
