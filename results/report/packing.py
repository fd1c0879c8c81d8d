"""Data for the page's script."""

import zlib
from base64 import b64encode

from msgspec import json


def packed(value: object) -> str:
    """Deflated JSON in base 64: small, and no text in it can end the element that holds it."""
    return b64encode(zlib.compress(json.encode(value))).decode()
