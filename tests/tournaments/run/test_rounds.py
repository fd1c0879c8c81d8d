"""A round costs the same however much is stored. Work is counted, and never timed."""

from collections import Counter
from itertools import pairwise

import pytest

from support.contests import by_strength, play_contest
from support.scores import entrant, pair
from support.tunable import reseeded
from twentynine.game.rules import Rules
from twentynine.protocol.launch import Limits
from twentynine.results.store import reader
from twentynine.results.store.models import BotVersion, PlayedPair, RunInfo, Shard, Variant
from twentynine.results.store.writer import StoreWriter
from twentynine.tournaments import run_gate, run_tuning
from twentynine.tournaments.config.load import load_config
from twentynine.tournaments.pairing.format import GeneratedFormat, Round
from twentynine.tournaments.pairing.league import League
from twentynine.tournaments.run.plan import Admitted, Plan
from twentynine.tournaments.run.rounds import rounds_to_play

QUICK = {"seed": 1, "move_time": "20s", "workers": 1, "rules": {"max_deals": 1}}


@pytest.fixture
def decoded(monkeypatch):
    """How often each pair has been decoded from a store, by its number."""
    counts, decode = Counter(), reader._pair_of

    def counted(*args):
        found = decode(*args)
        counts[found.pair] += 1
        return found

    monkeypatch.setattr(reader, "_pair_of", counted)
    return counts


def test_a_tuning_decodes_a_trial_for_its_own_round_and_no_other(tmp_path, decoded):
    for _ in "played", "resumed":
        decoded.clear()
        run_tuning(reseeded, param={"salt": (0.0, 1.0)}, option={"salt": 0.5}, pairs=60, confirm=2,
                   out=tmp_path, **QUICK)  # fmt: skip
        assert len(decoded) > 60
        assert max(decoded.values()) <= 3, "for the plan, the format and the result"


def test_a_contest_decodes_each_pair_once(tmp_path, decoded):
    stages = [
        {"name": "league", "format": "round_robin", "advance": 8},
        {"name": "cup", "format": "knockout"},
    ]
    for _ in "played", "resumed":
        decoded.clear()
        play_contest(stages, "abcdefghij", by_strength(Counter()), folder=tmp_path)
        assert len(decoded) > 45 and set(decoded.values()) == {1}


def test_a_gate_decodes_no_pair_of_an_earlier_version(tmp_path, decoded):
    run_gate("greedy", "random", max_pairs=3, out=tmp_path, **QUICK)
    decoded.clear()
    run_gate("greedy", "random", option={"level": 1}, max_pairs=3, out=tmp_path, **QUICK)
    assert not decoded.keys() & {1, 2, 3}


def play_rounds(store, format, shard=None):
    """Store made-up results, and yield the indexes that each round had to play."""
    entrants = {name: entrant(name, "v1") for name in "ab"}
    info = RunInfo("x", "ladder", Rules(), "1", False, "forfeit", Limits(), False, shard=shard)
    bots = {"a": Admitted(BotVersion("a", "v1"), None, None)}
    store.set_info(info)
    store.enter(list(entrants.values()))
    plan = Plan(None, None, info, bots, entrants, False)
    for numbered in rounds_to_play(plan, format, store):
        store.commit()
        (queue,) = numbered.queues
        played = [pair(index, 2, number=n, pairing=queue.id) for n, index in queue.missing]
        assert len(played) == queue.left
        store.add_pairs([PlayedPair(each, b"", {}) for each in played])
        yield [each.index for each in played]


@pytest.mark.parametrize("has_variants", [False, True])
def test_the_store_does_no_more_for_a_late_round_than_for_an_early_one(has_variants):
    def rounds():
        for number in range(30):
            variants = [Variant(f"a{number}", "a", {})] if has_variants else []
            yield Round([(variants[0].name if variants else "a", "b")], 100, True, variants)

    with StoreWriter.create(None) as store:
        steps = []  # of SQLite's virtual machine
        store._db.set_progress_handler(lambda: steps.append(None), 1)
        so_far = [len(steps) for _ in play_rounds(store, GeneratedFormat(rounds()))]
    first, *_, last = (after - before for before, after in pairwise(so_far))
    # Each round of the same pairing leaves one row of the plan to pass over.
    assert last <= first * (1.01 if has_variants else 1.2)


def test_a_shard_counts_only_its_own_pairs_of_those_stored():
    def play(pairs, shard=None):
        league = League(load_config({"bots": ["greedy"], "matches": 2 * pairs}), "1", store)
        return list(play_rounds(store, league, shard))

    with StoreWriter.create(None) as store:
        assert play(4) == [[0, 1, 2, 3]]
        assert play(9, Shard(2, 3)) == [[4, 7]]
        assert play(9) == [[5, 6, 8]]
        assert [each.index for each in store.pairs(1, range(3, 6))] == [3, 4, 5]
