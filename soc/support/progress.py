"""Reports the steps of a long build to the command line. By default nothing is reported."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

#: Takes a step's description, and returns a context that stays open while the step runs. Steps nest.
Reporter = Callable[[str], AbstractContextManager[object]]

_reporters: list[Reporter] = [nullcontext]


@contextmanager
def use_reporter(reporter: Reporter) -> Iterator[None]:
    """Send the steps that start inside the block to `reporter`."""
    _reporters.append(reporter)
    try:
        yield
    finally:
        _reporters.remove(reporter)


def report_step(description: str) -> AbstractContextManager[object]:
    """Return a context during which the current reporter shows `description`."""
    return _reporters[-1](description)
