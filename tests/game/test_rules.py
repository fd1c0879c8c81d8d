from random import Random

import pytest

from support.selfplay import dealt
from twentynine.game.match import Match
from twentynine.game.rules import PRESETS, Rules, RulesError, describe_rules, resolve_rules
from twentynine.game.view import Result


def test_switches_change_a_preset():
    rules = resolve_rules({"preset": "advanced", "joker": False})
    assert (rules.joker, rules.seventh_card) == (False, True)
    assert describe_rules(rules) == "advanced, joker: false"
    assert resolve_rules({}) == resolve_rules("standard") == PRESETS["standard"]


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("advnced", 'did you mean "advanced"'),
        ({"jokers": True}, 'did you mean "joker"'),
        ({"joker": 1}, "true or false"),
        ({"auction": "dutch"}, "ascending or hold"),
        ({"max_bid": 30}, "from 1 to 29"),
        ({"min_bid": 29}, "above max_bid"),
        ({"max_bid": 29}, "max_target .28. is below max_bid"),
        ({"match_points": 0}, "from 1 to"),
    ],
)
def test_a_rule_set_that_cannot_be_played_is_refused(written, words):
    with pytest.raises(RulesError, match=words):
        resolve_rules(written)


@pytest.mark.parametrize(
    ("changes", "end", "winner"),
    [
        ([(4, 0), (0, 5), (2, 0)], "score", 0),
        ([(0, 4), (0, 4)], "score", 1),
        ([(0, -5), (-4, 0), (-2, 0)], "score", 1),
        ([(1, 0), (0, 0), (0, 0), (0, 0)], "max_deals", 0),
        ([(-1, 0), (0, 0), (0, -1), (0, 0)], "max_deals", None),
    ],
)
def test_a_match_ends_at_six_either_way_or_after_max_deals(changes, end, winner):
    match = Match(Rules(max_deals=4))
    for number, change in enumerate(changes):
        assert match.end is None
        assert match.next_deal(dealt(Random(number))).dealer == (3, 0, 1, 2)[number]
        match.add(Result("made", None, (0, 0), change))
    assert (match.end, match.winner) == (end, winner)
