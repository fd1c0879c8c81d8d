"""The cards and the bots' seeds, drawn from the run's seed.

Only standard hashes are used, so they are the same under every Python. Changing anything here
would change the deals under runs that are already stored.
"""

import sys
from array import array
from collections.abc import Sequence
from hashlib import sha256, shake_128

from twentynine.game.cards import DECK

MAX_SEED = 2**31 - 1

_LOW_SEVEN_BITS = bytes(range(128)) * 2
# A seat gets at most 51 requests in a deal: 30 in the auction, 3 calls, 9 marriages and 9 plays.
_SEED_BYTES = 4 * 4 * 52


def pair_key(seed: str, entrants: tuple[str, str], index: int, salts: Sequence[str]) -> bytes:
    """The secret from which a pair's cards and request seeds are drawn.

    `index` is the pair's place in its pairing. Any `salts` give the pair other cards.
    """
    digest = sha256(b"twentynine pair")
    for part in (seed, *sorted(entrants), str(index), *sorted(salts)):
        data = part.encode("utf-8", "surrogatepass")
        digest.update(b"%d:%b" % (len(data), data))
    return digest.digest()


def shuffled_hands(key: bytes, deal: int) -> list[list[str]]:
    """Each seat's eight cards, in the order dealt."""
    # 256 bits, read as a number in the factorial base, pick one of the 2^118 orders evenly.
    number = int.from_bytes(shake_128(b"%bcards%d" % (key, deal)).digest(32), "big")
    left = list(DECK)
    cards = []
    for size in range(32, 0, -1):
        number, place = divmod(number, size)
        cards.append(left.pop(place))
    return [cards[:8], cards[8:16], cards[16:24], cards[24:]]


def request_seeds(key: bytes, deal: int) -> list[Sequence[int]]:
    """Each seat's seeds, for its requests in the deal in order."""
    # Little-endian words of 32 bits, less the top bit, are dealt round the table.
    drawn = bytearray(shake_128(b"%bseeds%d" % (key, deal)).digest(_SEED_BYTES))
    drawn[3::4] = drawn[3::4].translate(_LOW_SEVEN_BITS)
    seeds = array("I", drawn)
    if sys.byteorder == "big":
        seeds.byteswap()
    return [seeds[0::4], seeds[1::4], seeds[2::4], seeds[3::4]]
