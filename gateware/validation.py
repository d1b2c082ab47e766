"""Checks of design keys. An error names the key, its value, the valid values and the nearest of them."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import Any

from .errors import DesignError


def find_nearest(value: object, choices: Collection[Any]) -> Any:
    """Return the choice closest to `value`: numerically if all are numbers, and otherwise by spelling."""
    if isinstance(value, int | float) and all(isinstance(choice, int) for choice in choices):
        return min(choices, key=lambda choice: abs(choice - value))
    spellings = {str(choice).lower(): choice for choice in choices}
    return spellings[get_close_matches(str(value).lower(), spellings, cutoff=0)[0]]


def describe_mismatch(value: object, choices: Collection[object], context: str) -> str:
    """Return the text that follows "must be". `context` qualifies `choices`, as in "on B-233"."""
    if isinstance(choices, range) and len(choices) > 2:
        valid_values = f"from {choices[0]} to {choices[-1]}"
    else:
        valid_values = " or ".join(map(repr, choices))
    hint = f"; the nearest is {find_nearest(value, choices)!r}" if len(choices) > 1 else ""
    return f"{valid_values} {context}, not {value!r}{hint}"


def check_value(key: str, value: object, choices: Collection[object], context: str) -> None:
    """Raise `DesignError` unless `value` is one of `choices`."""
    if value not in choices:
        raise DesignError(f"{key} must be {describe_mismatch(value, choices, context)}")


def check_values(key: str, values: Sequence[object], choices: Collection[object], context: str) -> None:
    """Raise `DesignError` unless `values` are distinct members of `choices`."""
    for index, value in enumerate(values):
        if value not in choices:
            raise DesignError(f"{key} must each be {describe_mismatch(value, choices, context)}")
        if value in values[:index]:
            raise DesignError(f"{key} has {value!r} twice")
