"""Drawn opponents: the same number each, connected, and mended with little disturbance."""

from collections import Counter
from itertools import chain
from random import Random

import pytest

from twentynine.results.store.stages import Draw
from twentynine.tournaments.pairing.draw import Lots, draw_opponents


def field(size):
    return [f"bot{n:03}" for n in range(size)]


def draw(names, opponents, *earlier, seed="29"):
    """A draw, which is checked for all that every draw promises."""
    pairings = draw_opponents(names, opponents, Lots(seed), earlier)
    assert len(set(pairings)) == len(pairings) and all(a < b for a, b in pairings)
    each = min(opponents, len(names) - 1)
    odd = len(names) * each % 2
    met = Counter(chain.from_iterable(pairings))
    assert sorted(met[name] for name in names) == [each] * (len(names) - odd) + [each + 1] * odd
    assert steps_to_reach_all(names, pairings) is not None
    return Draw("", opponents, pairings)


def steps_to_reach_all(names, pairings):
    reached = {names[0]}
    for steps in range(len(names)):
        if len(reached) == len(names):
            return steps
        reached |= {name for both in pairings if not reached.isdisjoint(both) for name in both}
    return None


def broken_and_new(before, after):
    old, new = set(before.pairings), set(after.pairings)
    return len(old - new), len(new - old)


def test_every_small_field_gets_an_even_and_connected_draw():
    for size in range(2, 18):
        for opponents in range(2, size + 2):
            draw(field(size), opponents, seed=str(size))


def test_a_draw_follows_from_the_seed_and_not_from_the_order_of_names():
    names = field(30)
    assert draw(names, 4) == draw(names[::-1], 4) != draw(names, 4, seed="30")


def test_a_big_field_is_well_mixed():
    assert steps_to_reach_all(field(725), draw(field(725), 20).pairings) <= 4


@pytest.mark.parametrize("opponents", [2, 4, 6, 20])
def test_one_entrant_more_or_fewer_disturbs_the_least_possible(opponents):
    names = field(100)
    before = draw(names, opponents)
    late = draw([*names, "late"], opponents, before)
    assert broken_and_new(before, late) == (opponents // 2, opponents)
    for gone in names[:5]:
        after = draw([name for name in names if name != gone], opponents, before)
        assert broken_and_new(before, after) == (opponents, opponents // 2)


@pytest.mark.parametrize("size", [40, 41])
def test_an_odd_number_of_opponents_is_mended_as_cheaply(size):
    before = draw(field(size), 5)
    assert broken_and_new(before, draw(field(size + 1), 5, before))[0] == 2 + size % 2
    assert broken_and_new(before, draw(field(size - 1), 5, before))[1] <= 3


def test_a_replacement_takes_over_the_pairings_of_the_one_that_left():
    before = draw(field(50), 6)
    assert broken_and_new(before, draw(field(51)[1:], 6, before)) == (6, 6)


def test_many_late_entrants_are_drawn_against_the_field_and_not_one_another():
    late = set(field(120)[100:])
    after = draw(field(120), 10, draw(field(100), 10))
    assert sum(late.issuperset(both) for both in after.pairings) < 30


def test_more_opponents_only_adds_pairings():
    before = draw(field(200), 4)
    assert broken_and_new(before, draw(field(200), 8, before)) == (0, 400)


def test_any_run_of_changes_keeps_the_promises_and_can_be_undone():
    random = Random(29)
    for _ in range(60):
        earlier, asked = [], []
        for _ in range(6):
            asked.append((random.sample(field(16), random.randint(2, 16)), random.randint(2, 7)))
            earlier.insert(0, draw(*asked[-1], *earlier))
        for question, made in zip(asked, earlier[::-1], strict=True):
            assert set(draw(*question, *earlier).pairings) == set(made.pairings)
