"""Contests with made-up results, played through the real formats into a real store."""

from hashlib import sha256

from support import big_store
from support.scores import entrant, pair
from twentynine.game.rules import Rules
from twentynine.protocol.launch import Limits
from twentynine.results.stats.sprt import expected_score
from twentynine.results.stats.standings import standings
from twentynine.results.store.models import PlayedPair, RunInfo
from twentynine.results.store.writer import StoreWriter
from twentynine.tournaments.config.load import load_config
from twentynine.tournaments.pairing.stages import LastRun, contest_format
from twentynine.tournaments.run.plan import Plan
from twentynine.tournaments.run.rounds import rounds_to_play


def by_chance(elos, seed):
    """Results in which the two matches of a pair are independent."""

    def half_points(first, second, index):
        luck = sha256(f"{seed} {first} {second} {index}".encode()).digest()
        chance = expected_score(elos[first] - elos[second])
        return sum(2 * (int.from_bytes(half) / 2**128 < chance) for half in (luck[:16], luck[16:]))

    return half_points


def by_strength(strengths):
    """Results in which the stronger wins both matches, and equals win one each."""
    return lambda a, b, _: 2 + 2 * (strengths[a] > strengths[b]) - 2 * (strengths[a] < strengths[b])


def play_contest(
    stages, names, half_points, seed="29", folder=None, versions=None, rounds=None, deals=None
):
    """The standings after all rounds, or with the one after so many `rounds` still to play.

    `half_points` gives a pair's result from the two names and its index. For a store with
    replays, `deals` gives a refereed pair that has such a result.
    """
    config = load_config({"bots": ["greedy", "random"], "matches": 2, "stages": stages})
    entrants = {name: entrant(name, (versions or {}).get(name, "v1")) for name in sorted(names)}
    info = RunInfo("cup", "ladder", Rules(), seed, False, "forfeit", Limits(), False)
    plan = Plan(config, folder, info, {}, entrants, False)
    with StoreWriter.create(folder) as store:
        last_run = LastRun(store.contest(), store.entrants())
        store.set_info(info)
        store.enter(list(entrants.values()))
        format = contest_format(config, seed, store, entrants.values(), last_run)
        for done, numbered in enumerate(rounds_to_play(plan, format, store)):
            store.commit()
            if done == rounds:
                break
            store.add_pairs([p for q in numbered.queues for p in _played(q, half_points, deals)])
        if store._db.in_transaction:  # no round was left to play
            store.commit()
        return standings(store)


def _played(queue, half_points, deals):
    for number, index in queue.missing:
        result = half_points(queue.first.name, queue.second.name, index)
        if deals:
            names = queue.first.name, queue.second.name
            yield big_store.numbered(deals(result), number, queue.id, index, names)
        else:
            yield PlayedPair(pair(index, result, number=number, pairing=queue.id), b"", {})
