"""Cutting names that start alike into parts, so that a narrow box can shorten what they share."""

import unicodedata
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

_ALWAYS_FITS = 8
_SHORTEST_PART = 5
_LEAD_IN = 4
"""A part may start this many characters before its first difference, to take in a whole word."""


def name_parts(names: Iterable[str]) -> dict[str, list[str]]:
    """The parts of each long name that starts like another.

    A new part starts where names differ, so the start of each part is enough to tell them apart.
    """
    found: dict[str, list[str]] = {}
    for name, forks in _forks(sorted(set(names))).items():
        parts, start = [], 0
        for cut in (_word_start(name, fork) for fork in forks):
            if cut - start >= _SHORTEST_PART and cut < len(name):
                parts.append(name[start:cut])
                start = cut
        if parts and len(name) > _ALWAYS_FITS:
            found[name] = [*parts, name[start:]]
    return found


def _forks(names: list[str]) -> dict[str, list[int]]:
    """For each of these sorted names, the places at which it parts from others."""
    forks: dict[str, list[int]] = {name: [] for name in names}
    groups = [names]
    while groups:
        if len(group := groups.pop()) > 1:
            first, last = group[0], group[-1]  # sorted, so all share what these two share
            at = next((at for at, letter in enumerate(first) if letter != last[at]), len(first))
            for name in group:
                forks[name].append(at)
            groups += [list(alike) for _, alike in groupby(group, itemgetter(slice(at + 1)))]
    return forks


def _word_start(name: str, at: int) -> int:
    """The start of the word at this place if it is near, or else of the letter with its marks."""
    for cut in range(at, max(0, at - _LEAD_IN), -1):
        if unicodedata.category(name[cut - 1])[0] in "PZS":
            return cut
    while at > 0 and any(unicodedata.category(each)[0] == "M" for each in name[at - 1 : at + 1]):
        at -= 1
    return at
