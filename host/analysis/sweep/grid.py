"""Expands `KEY=VALUES` arguments to a grid of designs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from math import prod
from typing import Any, get_origin

from ...design_file.table import (
    FIELD_TYPES,
    NONE_LITERAL,
    convert_value,
    normalize_name,
    parse_design_table,
    resolve_key,
    to_design_table,
)
from ...gateware.design import Design
from ...gateware.errors import DesignError

MAX_POINT_COUNT = 10_000
#: The design name of every point, so that a design that two sweeps share is built once.
POINT_DESIGN_NAME = "sweep-point"
_FIXED_KEYS = ("version", "preset", "name", "description", "partition")


@dataclass(frozen=True)
class Point:
    #: The value of each swept key, as text.
    settings: dict[str, str]
    #: The design, or the error message if the combination is invalid.
    design: Design | str

    @property
    def label(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.settings.items())


def create_grid(base_design: Design, arguments: Sequence[str]) -> list[Point]:
    """Return a point for every combination of the values in `arguments`, applied to `base_design`.

    Raise `DesignError` for an invalid argument, or for more than `MAX_POINT_COUNT` points. The count is
    checked before any range is expanded.
    """
    axes: dict[str, list[Sequence[object]]] = {}
    for argument in arguments:
        key_text, separator, values = argument.partition("=")
        if not separator:
            raise DesignError(f"{argument!r} is not KEY=VALUES, such as digit=8..32:8 or multipliers=1,2")
        if normalize_name(key_text) in _FIXED_KEYS:
            raise DesignError(
                f"{key_text} cannot be swept; `eccsoc bench` measures several presets, "
                "and `eccsoc compare` the partitions"
            )
        key = resolve_key(key_text, values)
        if key in axes:
            raise DesignError(f"{key} is specified twice")
        axes[key] = [_parse_item(key, item.strip().lower()) for item in values.strip(", ").split(",")]

    point_count = prod(sum(map(_count_values, items)) for items in axes.values())
    if point_count > MAX_POINT_COUNT:
        raise DesignError(
            f"the sweep has {point_count:,} points, and the maximum is {MAX_POINT_COUNT:,}; narrow a range"
        )

    choices = [dict.fromkeys(map(str, chain(*items))) for items in axes.values()]
    # A value of the wrong type is a usage error, whereas an out-of-range value fails only its own points.
    for key, texts in zip(axes, choices, strict=True):
        for text in texts:
            convert_value(key, _parse_value(key, text), FIELD_TYPES[key])
    return list(
        _create_points(base_design, [dict(zip(axes, texts, strict=True)) for texts in product(*choices)])
    )


def _parse_item(key: str, item: str) -> Sequence[object]:
    if range_match := re.fullmatch(r"(\d{1,30}) *\.\. *(\d{1,30})(?: *: *(\d{1,30}))?", item):
        first, last, step = map(int, range_match.groups(default="1"))
        if last < first or step == 0:
            raise DesignError(f"{key}={item} is empty: a range is FIRST..LAST[:STEP], in increasing order")
        return range(first, last + 1, step)
    if not re.fullmatch(r"\w[\w.+-]*", item, re.ASCII):
        raise DesignError(f"{key} has {item!r}, which is neither a value nor a range such as 8..32:8")
    return [item]


def _count_values(values: Sequence[object]) -> int:
    # `len` overflows on a range longer than 2^63.
    return values.index(values[-1]) + 1


def _parse_value(key: str, text: str) -> Any:
    """Return `text` as the TOML value of `key`. `+` separates the elements of a list."""
    if get_origin(FIELD_TYPES[key]) is tuple:
        return [] if text == NONE_LITERAL else [_parse_scalar(member) for member in text.split("+")]
    if re.fullmatch(r"\d+-\d+", text):
        raise DesignError(f"{key} has {text!r}; a range is written {text.replace('-', '..')}")
    return _parse_scalar(text)


def _parse_scalar(text: str) -> Any:
    if re.fullmatch(r"\d{1,30}(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return {"true": True, "false": False}.get(text, text)


def _create_points(base_design: Design, combinations: Sequence[dict[str, str]]) -> Iterator[Point]:
    table = to_design_table(base_design) | {"name": POINT_DESIGN_NAME, "description": ""}
    for settings in combinations:
        try:
            overrides = {key: _parse_value(key, text) for key, text in settings.items()}
            yield Point(settings, parse_design_table(table | overrides, POINT_DESIGN_NAME))
        except DesignError as error:
            yield Point(settings, str(error))
