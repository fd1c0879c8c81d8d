"""Help with a mistyped name: the "did you mean" of every error message."""

from collections.abc import Iterable

_MOST_LISTED = 30


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name that is most like `word`, ignoring case, or None if none is like it.

    `cutoff` is the least likeness that counts, from 0 to 1.
    """
    from difflib import get_close_matches  # only on error: every bot process imports this file

    by_folded = {name.casefold(): name for name in known}
    close = get_close_matches(word[:200].casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[close[0]] if close else None


def suggest(word: str, known: Iterable[str], before_list: str = "choose from") -> str:
    """The advice that ends an error message: the closest known name, or else a list of them."""
    known = list(known)
    if close := closest(word, known):
        return f'did you mean "{close}"?'
    if len(known) > _MOST_LISTED:
        known[_MOST_LISTED:] = ["…"]
    return f"{before_list} {', '.join(known)}"
