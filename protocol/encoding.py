"""The encoding of a file that a person, an editor or PowerShell wrote."""


def sniff_encoding(start: bytes) -> str:
    """A codec's name, from a byte-order mark or the zeros around a first ASCII character.

    The codec leaves the mark in the text.
    """
    for encoding in ("UTF-32-LE", "UTF-32-BE", "UTF-16-LE", "UTF-16-BE"):
        mark = "\ufeff".encode(encoding)
        first = start[: len(mark)].decode(encoding, "replace")
        if first == "\ufeff" or "\0" < first < "\x80":
            return encoding
    return "UTF-8"
