"""Which files a bot's text mentions. In doubt, a file is mentioned."""

import os
import re
from collections.abc import Iterable

from twentynine.tournaments.frozen.entry import SCRIPT_ENDINGS

_COMMENT = re.compile(r"^[ \t]*(#(?![!a-z])|//(?!go:)|/\*(?!.*\*/.)|\* ).*", re.M)
_LONG_STRING = re.compile(r'(^[ \t]*)?"""(?s:.*?)"""', re.M)
_NAME = re.compile(r"[\w.+-]*[\w+-]")
_WORD = re.compile(r"[\w-]+")
_ENDING = re.compile(r"""(?:[*"'`}]|%\d*\w)(\.\w+)""")
# Where a script names a module or a folder: in an import, or in a string without spaces.
_MODULES = re.compile(
    r"^[ \t]*from\b.{0,200}\bimport[ \t]*\([^)]{0,2000}"
    r"|(?:^|[;:])[ \t}]*(?:from|import|use|require)\b(?:\\\n|.)*"
    r"""|(?<=["'`])[^\s"'`]{1,300}(?=["'`])|[ '"]-m [\w.]+""",
    re.M,
)
_LOADS_BY_NAME = re.compile(
    r"\b(import_module|__import__|pkgutil|runpy|spec_from_file_location|autoload)\b"
    r"""|\b(require|import)\(\s*([^'"\s]|['"][^'"\n]*['"]\s*\+)"""
)


class Mentions:
    """The file names, endings, modules and folders that occur in some texts."""

    def __init__(self) -> None:
        self.words: set[str] = set()
        self._names: set[str] = set()
        self._endings: set[str] = set()

    def add(self, text: str, file_name: str = "") -> None:
        """Take in a text. In a script, a bare word such as a variable's name mentions nothing."""
        self._names.update(_NAME.findall(text))
        self._endings.update(_ENDING.findall(text))
        if file_name.endswith(SCRIPT_ENDINGS) and not file_name.endswith("sh"):
            if _LOADS_BY_NAME.search(text):
                self._endings.update(SCRIPT_ENDINGS)
            text = " ".join(_MODULES.findall(text))
        self.words.update(_WORD.findall(text))

    def has(self, name: str, words: Iterable[str]) -> bool:
        """Whether a file is mentioned by its name, by its ending, or by one of these words."""
        ending = os.path.splitext(name)[1]
        # Of a name with spaces in it, the last part will do.
        is_named = bool(ending) and not self._names.isdisjoint(_NAME.findall(name)[-1:])
        return is_named or ending in self._endings or not self.words.isdisjoint(words)


def without_comments(text: str) -> str:
    """The text without its docstrings and lines of comment. Other lines keep their numbers."""

    def unless_docstring(found: re.Match[str]) -> str:
        return found[0] if found[1] is None else "\n" * found[0].count("\n")

    return _COMMENT.sub("", _LONG_STRING.sub(unless_docstring, text))


def spellings_of(folder: str) -> re.Pattern[str]:
    """A pattern for a folder's path, absolute or from the home folder, and the `rest` of a path."""
    ways = [rf"(?<![\w./-]){re.escape(folder)}"]
    from_home = os.path.relpath(folder, os.path.realpath(os.path.expanduser("~")))
    if not from_home.startswith("."):
        home = r"(?:~(?=/|['\"])|\bHOME\b|\bhome(?:dir)?\(\))"
        ways.append(r"[^\w\n.]{1,8}".join([home, *map(re.escape, from_home.split("/"))]))
    return re.compile(rf"(?:{'|'.join(ways)})(?![\w.-])(?P<rest>[\w./-]*)")
