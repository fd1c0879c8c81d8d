"""A format is a small class that touches nothing else."""

import time

import pytest

from support.library import first_legal
from twentynine.bots import house_bot
from twentynine.results.store.models import Variant
from twentynine.tournaments import Note
from twentynine.tournaments.config.load import load_config
from twentynine.tournaments.ladder import run_format
from twentynine.tournaments.pairing.format import Round
from twentynine.tournaments.run.runner import Keywords, Runner


class LeadByFive:
    """Play until one side leads by five pairs."""

    def __init__(self):
        self.lead, self.seen = 0, []

    def next_round(self, entrants):
        self.first, second = entrants
        return Round([(self.first, second)], pairs=8)

    def see(self, result):
        self.seen.append(result.summary.index)
        self.lead += (result.points[self.first] > 1) - (result.points[self.first] < 1)

    def is_done(self):
        return abs(self.lead) == 5


def play(format, bots, folder, **keywords):
    config = {
        "bots": bots,
        "seed": 29,
        "rules": {"match_points": 2},
        "limits": {"move_time": "20s"},
    }
    with Runner(keywords, Keywords) as runner:
        runner.choose_folder(folder)
        return run_format(runner, runner.override(load_config(config)), format)


@pytest.mark.slow
def test_a_format_sees_results_in_order_and_stops_the_run_whatever_the_timing(tmp_path):
    greedy = house_bot("greedy")

    def dawdler(turn):  # so that later pairs overtake earlier ones
        time.sleep(0.05 * (turn.seed % 300 == 0))
        return greedy(turn)

    bots = [dawdler, house_bot("greedy", level=1)]
    alone, together = LeadByFive(), LeadByFive()
    one = play(alone, bots, tmp_path / "one", workers=1)
    three = play(together, bots, tmp_path / "three", workers=3)
    assert alone.lead == together.lead == 5
    assert alone.seen == together.seen == list(range(len(alone.seen)))
    assert len(alone.seen) > 8, "it took more than one round"
    assert len(three.matches()) == 2 * len(alone.seen)
    assert one.matches() == three.matches()


def test_a_resumed_format_is_shown_the_stored_results_and_plays_nothing(tmp_path):
    first, again, events = LeadByFive(), LeadByFive(), []
    stored = play(first, ["greedy", "random"], tmp_path).matches()
    assert play(again, ["greedy", "random"], tmp_path, progress=events.append).matches() == stored
    assert again.seen == first.seen
    assert events[-1].played == 0


class Final:
    """A round robin, and then a pair more between its best two."""

    def __init__(self):
        self.points, self.rounds = {}, 0

    def next_round(self, entrants):
        self.rounds += 1
        a, b, c = sorted(entrants, key=lambda name: -self.points.get(name, 0))
        return Round(
            [(a, b), (a, c), (b, c)] if self.rounds == 1 else [(b, a)], 3, played_whole=True
        )

    def see(self, result):
        for name, points in result.points.items():
            self.points[name] = self.points.get(name, 0) + points

    def is_done(self):
        return self.rounds == 2


@pytest.mark.slow
def test_a_later_round_can_follow_from_an_earlier_one(tmp_path):
    final = Final()
    run = play(final, [first_legal, house_bot("greedy"), house_bot("random")], tmp_path)
    assert sum(final.points.values()) == 18
    last = min(sorted(final.points, reverse=True), key=final.points.get)
    assert {row.name: row.matches for row in run.standings()} == {
        name: 12 if name == last else 18 for name in final.points
    }


class Levels:
    """Greedy's two levels, and one that it refuses, each against `random` on the same cards."""

    def __init__(self):
        self.seen = []

    def next_round(self, entrants):
        variants = [
            Variant(f"level {n}", "greedy", {"level": n}, "any level", is_current=n < 3)
            for n in (1, 2, 3)
        ]
        return Round([(each.name, "random") for each in variants], 1, True, variants=variants)

    def see(self, result):
        self.seen.append(result.summary)

    def is_done(self):
        return len(self.seen) == 3


def test_a_round_can_have_variants_of_a_bot_with_other_options(tmp_path):
    run = play(Levels(), ["greedy", "random"], tmp_path, workers=1)
    assert {row.name for row in run.standings()} == {"greedy", "random", "level 1", "level 2"}
    one, two = (next(run.records(bot=name)) for name in ("level 1", "level 2"))
    assert one.deals[0].hands == two.deals[0].hands
    assert {row.name for row in run.bots(history=True) if row.faults} == {"level 3"}
    assert "greedy's level can't be 3" in (tmp_path / "logs" / "greedy.log").read_text()
    events = []
    again = play(Levels(), ["greedy", "random"], tmp_path, progress=events.append)
    assert again.matches(history=True) == run.matches(history=True)
    assert not [event for event in events if isinstance(event, Note)]
