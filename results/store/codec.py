"""The deals of a mirrored pair as one small blob.

A released codec never changes. A new one gets a new tag, and `unpack` goes on reading the old.
"""

import zlib
from collections.abc import Sequence
from itertools import accumulate, chain, islice, pairwise
from operator import itemgetter

import msgspec

from twentynine.game.cards import DECK
from twentynine.game.view import Result
from twentynine.results.records.model import MatchColumns

CODEC = 1

_WORDS = (
    *DECK,
    *map(str, range(1, 30)),
    *("C", "D", "H", "S", "seventh", "joker", "pass", "double", "redouble", "single_hand"),
    *("reveal", "marriage"),
)
_CODE = {word: code for code, word in enumerate(_WORDS)}


class _Packed(msgspec.Struct, array_like=True):
    """A blob's layout. Values of one kind stand together, which makes them compress well."""

    deal_counts: list[int]
    dealers: bytes
    cards: bytes
    action_counts: list[int]
    seats: bytes
    actions: bytes
    think_us: list[list[int | None]]
    results: list[Result | None]
    info: list[list[tuple[int, bytes]]]


_decode = msgspec.msgpack.Decoder(_Packed).decode


def pack(matches: Sequence[MatchColumns]) -> bytes:
    """The deals of these matches as a blob in the codec CODEC."""
    packed = _Packed([], b"", b"", [], b"", b"", [], [], [])
    for match in matches:
        think_us = [match.think_us[start:end] for start, end in match.spans()]
        packed.deal_counts.append(len(match.dealers))
        packed.dealers += bytes(match.dealers)
        packed.cards += _codes([*chain.from_iterable(chain.from_iterable(match.hands))])
        packed.action_counts += map(len, think_us)
        packed.seats += bytearray(match.seats)
        packed.actions += _codes(match.actions)
        packed.think_us += think_us
        packed.results += match.results
        packed.info += match.info
    return zlib.compress(msgspec.msgpack.encode(packed), 1)


def _codes(words: list[str]) -> bytes:
    """Cards or actions as one byte each."""
    # One `itemgetter` for all is twice as quick as `map`, but gives a tuple only for two or more.
    return bytes(
        bytearray(itemgetter(*words)(_CODE) if len(words) > 1 else [_CODE[w] for w in words])
    )


def unpack(codec: int, blob: bytes) -> list[MatchColumns]:
    """The deals of each match in a blob. Raises ValueError if it can't be read."""
    if codec != CODEC:
        raise ValueError(f"its deals are in codec {codec}, from a newer release")
    try:
        packed = _decode(zlib.decompress(blob))
    except (zlib.error, TypeError, msgspec.DecodeError) as error:
        raise ValueError(f"its deals are damaged ({error})") from None
    ends = accumulate(packed.deal_counts, initial=0)
    return [_match_in(packed, first, last) for first, last in pairwise(ends)]


def _match_in(packed: _Packed, first: int, last: int) -> MatchColumns:
    """The match that has the deals from `first` up to `last`."""
    deals, counts = slice(first, last), packed.action_counts
    turns = slice(sum(counts[:first]), sum(counts[:last]))
    cards = map(_WORDS.__getitem__, packed.cards[len(DECK) * first : len(DECK) * last])
    return MatchColumns(
        dealers=list(packed.dealers[deals]),
        hands=[[list(islice(cards, 8)) for _ in range(4)] for _ in range(first, last)],
        starts=[0, *accumulate(counts[deals])][:-1],
        results=packed.results[deals],
        info=packed.info[deals],
        seats=list(packed.seats[turns]),
        actions=[_WORDS[code] for code in packed.actions[turns]],
        think_us=list(chain.from_iterable(packed.think_us[deals])),
    )
