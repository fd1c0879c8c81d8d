"""A bot's options, where a dotted key such as `bid.most` reaches into a mapping."""

from collections.abc import Mapping
from typing import Any

from twentynine.protocol.errors import InputError

Options = dict[str, Any]


def with_settings(options: Mapping[str, Any], settings: Mapping[str, Any]) -> Options:
    """The options with each setting in its place. Raises InputError for a key that can't be."""
    found = dict(options)
    for key, value in settings.items():
        outer, inner = _parts(found, key)
        if not inner:
            found[key] = value
        elif isinstance(nested := {} if found.get(outer) is None else found[outer], dict):
            found[outer] = with_settings(nested, {inner: value})
        else:
            raise InputError(f"{key:.80} can't be set, since the option {outer:.80} is no mapping")
    return found


def by_dotted_key(options: Mapping[str, Any]) -> Options:
    """Each option that is no mapping, under the key that would set it."""
    found: Options = {}
    for key, value in options.items():
        if isinstance(value, dict) and value:
            found |= {f"{key}.{inner}": each for inner, each in by_dotted_key(value).items()}
    return found | {k: v for k, v in options.items() if not (isinstance(v, dict) and v)}


def _parts(options: Mapping[str, Any], key: str) -> tuple[str, str]:
    """A key that the options have as it is, dots and all, isn't split. Nor is one like `a..b`."""
    outer, _, inner = key.partition(".")
    return (key, "") if key in options or "" in key.split(".") else (outer, inner)
