"""Exceptions of builds and external tools. Their messages are shown to the user."""

from ...gateware.errors import Error


class BuildError(Error):
    """A build failed, or its result could not be started."""


class MissingTool(BuildError):
    """A required program is not installed. The message says how to install it."""


class ToolFailed(BuildError):
    """A program reported an error. The message quotes its output."""
