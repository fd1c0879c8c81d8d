"""Messages as the bytes that a bot reads: one compact ASCII line each."""

import json

import msgspec

from twentynine.protocol.messages import Hello, Message

encode_lines = msgspec.json.Encoder().encode_lines
"""For anything but `hello`, which alone can hold text that isn't ASCII."""


def encode_line(message: Message) -> bytes:
    if isinstance(message, Hello):
        plain = msgspec.json.decode(msgspec.json.encode(message))
        return json.dumps(plain, separators=(",", ":")).encode() + b"\n"
    return encode_lines((message,))
