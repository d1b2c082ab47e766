"""Converts between a `Design` and a design file's table, whose keys and types are `Design`'s fields."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from types import UnionType
from typing import Any, get_args, get_origin

from ..gateware.backends.p25519.parameters import PASS_COUNTS
from ..gateware.backends.registry import list_multipliers
from ..gateware.curves.curve import Curve
from ..gateware.curves.montgomery import X25519
from ..gateware.curves.registry import KNOWN_CURVES
from ..gateware.design import Design
from ..gateware.errors import DesignError
from ..gateware.presets import PRESETS
from ..gateware.validation import find_nearest
from ..keys.redaction import redact_keys
from ..soc.support.terminal import escape_control_characters

VERSION = 1
FIELD_TYPES: dict[str, Any] = {field.name: field.type for field in fields(Design)}
#: TOML has no null.
NONE_LITERAL = "none"
#: The longest design name that a device reports untruncated.
MAX_NAME_LENGTH = 48

_CURVES = {name: curve for curve in KNOWN_CURVES.values() for name in (curve.name, curve.noise_name)}
_CURVES["Curve25519"] = X25519
_TOML_LITERALS = {"True": "true", "False": "false", "None": f'"{NONE_LITERAL}"'}
_TYPE_DESCRIPTIONS = {bool: "true or false", int: "an integer", float: "a number", str: "a quoted string"}


def normalize_name(name: str) -> str:
    """Return `name` in lowercase and without hyphens, underscores or white space, for comparison."""
    return re.sub(r"[-_\s]", "", name.lower())


_KEYS = {normalize_name(key): key for key in FIELD_TYPES}
_CURVES_BY_NORMALIZED_NAME = {normalize_name(name): curve for name, curve in _CURVES.items()}


def find_key(spelling: str) -> str | None:
    """Return the name of the `Design` field that `spelling` denotes, or None."""
    return _KEYS.get(normalize_name(spelling))


def sanitize_design_name(name: str) -> str:
    """Return `name` truncated to `MAX_NAME_LENGTH`, with "_" for each character outside printable ASCII."""
    return re.sub(r"[^ -~]", "_", name)[:MAX_NAME_LENGTH]


def find_curve(name: str) -> Curve | None:
    """Return the registered curve `name`, which may be its NIST or SEC 2 name, or None."""
    return _CURVES_BY_NORMALIZED_NAME.get(normalize_name(name))


def find_design_for_curve(name: str) -> Design | None:
    """Return the first preset on the curve `name`, or None if the curve is unknown or has no preset."""
    curve = find_curve(name)
    return next((design for design in PRESETS.values() if design.curve == curve), None)


def parse_design_table(table: Mapping[str, Any], name: str) -> Design:
    """Return the design that `table` describes, or raise `DesignError`. `name` is its default name."""
    entries: dict[str, Any] = {}
    for spelling, value in table.items():
        if normalize_name(spelling) in entries:
            raise DesignError(f"the key {spelling!r} is set twice")
        entries[normalize_name(spelling)] = value
    # The version is checked first, since a later version may have keys that this one lacks.
    version = convert_value("version", entries.pop("version", VERSION), int)
    if version != VERSION:
        remedy = "upgrade eccsoc" if version > VERSION else f"the nearest is {VERSION}"
        raise DesignError(f"version must be {VERSION} for this release, not {version}; {remedy}")

    values: dict[str, Any] = {}
    if "preset" in entries:
        base_preset = _look_up_choice("preset", entries.pop("preset"), PRESETS)
        values = vars(base_preset) | {"description": f"Starts from {base_preset.name}"}
    values["name"] = name
    for spelling, value in table.items():
        if normalize_name(spelling) in entries:
            key = resolve_key(spelling, value)
            values[key] = convert_value(key, value, FIELD_TYPES[key])
    if "curve" not in values:
        raise DesignError('a design needs a curve or a preset, such as curve = "B-233" or preset = "x25519"')
    values.setdefault("multiplier", list_multipliers(values["curve"])[0])
    if values["multiplier"] != "dsp" and values.get("passes") in PASS_COUNTS:
        # In version 1 of the format, any multiplier accepts a valid `passes`, which only `dsp` reads.
        del values["passes"]
    try:
        design = Design(**values)
    except DesignError as error:
        raise DesignError(
            re.sub(r"\b(True|False|None)\b", lambda match: _TOML_LITERALS[match[0]], str(error))
        ) from None
    return _distinguish_from_presets(design)


def _distinguish_from_presets(design: Design) -> Design:
    """Return `design`, renamed if it differs from the preset of its name, to avoid mislabelled figures."""
    same_name_preset = PRESETS.get(design.name.lower())
    if (
        same_name_preset is None
        or replace(design, name=same_name_preset.name, description=same_name_preset.description)
        == same_name_preset
    ):
        return design
    return replace(design, name=f"{design.name}-edited")


def resolve_key(spelling: str, value: object) -> str:
    """Return the `Design` field that `spelling` denotes, or raise a `DesignError` that quotes `value`."""
    if key := find_key(spelling):
        return key
    if isinstance(value, dict):
        raise DesignError(f"there is no table named {spelling!r}; a design's keys are all top-level")
    keys = ["version", "preset", *FIELD_TYPES]
    raise DesignError(
        f"there is no key {spelling!r} (set to {_quote_value(value)}); "
        f"the nearest is {find_nearest(spelling, keys)!r}. The keys are {', '.join(keys)}"
    )


def convert_value(key: str, value: Any, field_type: Any) -> Any:
    """Return the TOML `value` of `key` converted to `field_type`, or raise `DesignError`."""
    alternative = ""
    if get_origin(field_type) is UnionType:
        if isinstance(value, str) and normalize_name(value) == NONE_LITERAL:
            return None
        field_type, alternative = get_args(field_type)[0], f' or "{NONE_LITERAL}"'
    if get_origin(field_type) is tuple:
        if not isinstance(value, list):
            hint = [_suggest_value(value, get_args(field_type)[0])]
            raise DesignError(
                f"{key} must be a list, not {_quote_value(value)}; the nearest is {_quote_value(hint)}"
            )
        return tuple(convert_value(f"each of {key}", item, get_args(field_type)[0]) for item in value)
    if field_type is Curve:
        return _look_up_choice(key, value, _CURVES)
    if type(value) not in ((int, float) if field_type is float else (field_type,)):
        hint = _suggest_value(value, field_type)
        raise DesignError(
            f"{key} must be {_TYPE_DESCRIPTIONS[field_type]}{alternative}, not {_quote_value(value)}"
            + (f"; the nearest is {_quote_value(hint)}" if type(hint) is field_type else "")
        )
    if key == "name":
        valid_name = sanitize_design_name(value).strip() or "mine"
        if value.strip() != valid_name:
            raise DesignError(
                f"name must be 1 to {MAX_NAME_LENGTH} printable ASCII characters, not {_quote_value(value)}; "
                f"the nearest is {_quote_value(valid_name)}"
            )
        return valid_name
    if key == "description":
        return " ".join("".join(character if character.isprintable() else " " for character in value).split())
    return value.strip().lower().replace("_", "-") if field_type is str else value


def _suggest_value(value: Any, field_type: type) -> Any:
    """Return the `field_type` value that was probably intended by `value`, or else `value` itself."""
    if isinstance(value, list) and value:
        return _suggest_value(value[0], field_type)
    if field_type is bool:
        return str(value).lower() not in ("0", "false", "no", "off", NONE_LITERAL, "")
    with suppress(TypeError, ValueError, OverflowError):
        return round(float(value)) if field_type is int else field_type(value)
    return value


def _look_up_choice(key: str, value: object, choices: Mapping[str, Any]) -> Any:
    """Return the member of `choices` that `value` names. Raise `DesignError` for `key` if there is none."""
    for name, choice in choices.items():
        if normalize_name(name) == normalize_name(str(value)):
            return choice
    hint = find_nearest(str(value)[:80], choices)
    raise DesignError(f"there is no {key} named {_quote_value(value)}; the nearest is {_quote_value(hint)}")


def _quote_value(value: object) -> str:
    """Return `value` as a literal for an error message: escaped, redacted and truncated."""
    text = json.dumps(value, default=str, ensure_ascii=False)
    text = redact_keys(escape_control_characters(text, single_line=True))
    return text if len(text) <= 80 else f"{text[:80]}..."


def to_design_table(design: Design) -> dict[str, Any]:
    """Return a table with every key of `design`, so that its meaning depends on no preset or default."""
    values = vars(design) | {"curve": design.curve.name}
    return {"version": VERSION} | {key: _to_toml_value(values[key]) for key in FIELD_TYPES}


def _to_toml_value(value: object) -> object:
    if value is None:
        return NONE_LITERAL
    return list(value) if isinstance(value, tuple) else value
