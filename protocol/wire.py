"""Messages as the bytes that a bot reads: one compact ASCII line each."""

import json

import msgspec

from twentynine.protocol.messages import Hello, Message

# For anything but `hello`, which alone can hold text that isn't ASCII.
_encoder = msgspec.json.Encoder()
encode_lines, encode_into = _encoder.encode_lines, _encoder.encode_into


def encode_line(message: Message) -> bytes:
    if isinstance(message, Hello):
        plain = msgspec.json.decode(msgspec.json.encode(message))
        return json.dumps(plain, separators=(",", ":")).encode() + b"\n"
    return encode_lines((message,))
