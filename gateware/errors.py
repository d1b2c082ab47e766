"""The base of eccsoc's errors. It is defined in the lowest layer, so that every layer can derive from it."""


class Error(Exception):
    """The base class of every error that eccsoc raises."""


class DesignError(Error, ValueError):
    """A design is unknown or invalid. The message names the key, its value and the valid values."""
