from collections import Counter
from hashlib import sha256

from twentynine.game.cards import DECK
from twentynine.game.shuffle import pair_key, request_seeds, shuffled_hands

KEY = pair_key("29", ("ann", "bob"), 0, ())


def test_the_deals_of_a_seed_never_change():
    assert KEY.hex() == "ddbe2a40e95d12917cd885719f76441a335a969293dcae40213997f7fab57395"
    assert [" ".join(hand) for hand in shuffled_hands(KEY, 1)] == [
        "8D TS QH KS AC 8H AS 7D",
        "TC QC TH QS JD JS 9C QD",
        "9D 9H JC TD 7H KH AD AH",
        "7S 8S 9S 8C KC 7C KD JH",
    ]
    assert [seeds[0] for seeds in request_seeds(KEY, 1)] == [
        1930767110,
        17906860,
        155172552,
        1569424632,
    ]


def test_every_card_and_seed_of_a_long_match_is_as_the_first_release_drew_it():
    drawn = [
        (shuffled_hands(KEY, deal), [list(seeds) for seeds in request_seeds(KEY, deal)])
        for deal in range(1, 501)
    ]
    assert sha256(repr(drawn).encode()).hexdigest()[:16] == "a21a2df5c776d0e0"


def test_the_key_follows_the_seed_names_index_and_versions_but_not_their_order():
    assert pair_key("29", ("bob", "ann"), 0, ()) == KEY
    others = {
        pair_key("30", ("ann", "bob"), 0, ()),
        pair_key("29", ("an", "nbob"), 0, ()),
        pair_key("29", ("ann", "bob"), 1, ()),
        pair_key("29", ("ann", "bob"), 0, ("a", "b")),
    }
    assert len(others - {KEY}) == 4


def chi_square_in_deviations(counts, cells, freedom):
    expected = sum(counts.values()) / cells
    assert len(counts) == cells
    chi_square = sum((count - expected) ** 2 / expected for count in counts.values())
    return (chi_square - freedom) / (2 * freedom) ** 0.5


def test_every_card_is_as_likely_in_every_place_and_after_every_other():
    places, neighbours = Counter(), Counter()
    for deal in range(20_000):
        cards = [card for hand in shuffled_hands(KEY, deal) for card in hand]
        assert sorted(cards) == sorted(DECK)
        places.update(enumerate(cards))
        neighbours[cards[deal % 31], cards[deal % 31 + 1]] += 1
    assert abs(chi_square_in_deviations(places, 32 * 32, 31 * 32)) < 4
    assert abs(chi_square_in_deviations(neighbours, 32 * 31, 32 * 31 - 1)) < 4
