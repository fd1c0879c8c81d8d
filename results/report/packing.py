"""Data for the page's script."""

import zlib
from base64 import b64encode


def packed(json: bytes) -> str:
    """Deflated, in base 64: small, and no text in it can end the element that holds it."""
    return b64encode(zlib.compress(json)).decode()
