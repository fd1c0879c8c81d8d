"""Messages as the bytes that a bot reads: one compact ASCII line each."""

import json

import msgspec

from twentynine.protocol.messages import Hello, Message

# This doesn't escape text that isn't ASCII, so it is not for `hello`, which alone can hold any.
encode_into = msgspec.json.Encoder().encode_into


def encode_line(message: Message) -> bytes:
    """A message as one line, with its newline."""
    line = msgspec.json.encode(message)
    if isinstance(message, Hello):
        line = json.dumps(msgspec.json.decode(line), separators=(",", ":")).encode()
    return line + b"\n"
