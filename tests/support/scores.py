"""Stores made from scores alone, for what never looks at a deal."""

from twentynine.game.match import Match
from twentynine.game.rules import Rules
from twentynine.game.view import Result
from twentynine.protocol.launch import Limits
from twentynine.results.records.model import MatchColumns
from twentynine.results.stats.bot_stats import BotStats, tally
from twentynine.results.store.models import (
    BotVersion,
    Entrant,
    MatchSummary,
    PairSummary,
    PlayedPair,
    RunInfo,
    StoredFault,
    seated,
)
from twentynine.results.store.writer import StoreWriter

_WINNERS = {0: (1, 0), 1: (1, None), 2: (0, 0), 3: (0, None), 4: (0, 1)}


def entrant(name, version="v1", bots=None):
    first, second = (BotVersion(bot, version) for bot in bots or (name, name))
    return Entrant(name, version, (first, second))


def pair(index, half_points, faults=((), ()), differed=True, number=None, pairing=1):
    """`faults` has the seats that crashed in each half."""
    number = number or index + 1
    halves = tuple(
        MatchSummary(
            match=2 * number - 1 + half,
            pairing=pairing,
            index=index,
            score=(0, 0),
            winner=winner,
            end="points",
            deals=1,
            faults=[StoredFault(seat, 1, "crash", "it exited") for seat in faults[half]],
            first_ids=(2, 2, 2, 2),
        )
        for half, winner in enumerate(_WINNERS[half_points])
    )
    return PairSummary(number, pairing, index, half_points, differed, halves)


def write_scores(folder, entrants, scored, planned=10, anchor=None):
    """Each of `scored` is two entrants and its pairs: half points, or those and `faults`."""
    with StoreWriter.create(folder) as writer:
        writer.set_info(
            RunInfo("club", "ladder", Rules(), "29", False, "forfeit", Limits(), False, anchor)
        )
        writer.enter(entrants)
        ids = writer.plan([each[:2] for each in scored], planned)
        writer.commit()
        to_store = []
        for key, (first, second, results) in zip(ids, scored, strict=True):
            for (number, index), result in zip(writer.missing(key, planned), results, strict=False):
                result = result if isinstance(result, tuple) else (result,)
                summary = pair(index, *result, number=number, pairing=key)
                figures = {bot.name: BotStats() for bot in seated((first, second))}
                for match, teams in zip(
                    summary.matches, [(first, second), (second, first)], strict=True
                ):
                    tally(
                        [figures[bot.name] for bot in seated(teams)], MatchColumns(), match.faults
                    )
                to_store.append(PlayedPair(summary, b"", figures))
        writer.add_pairs(to_store)


def trial(rules, index, deal):
    """A trial of made-up deals, in which the pairing's first entrant is team 0 if `index` is even.

    `deal(score, played)` gives a change with the first entrant as team 0, and one with it as team
    1. Either may be None, for that entrant's forfeit.
    """
    team, match = index % 2, Match(rules)
    changes, deals, winners = ([], []), [0, 0], [None, None]
    while not match.end:
        both = deal(match.score, match.deals_played)
        for seating, change in enumerate(both):
            if winners[seating] is None:
                deals[seating] += 1
                if change is None:
                    winners[seating] = 1 - seating
                else:
                    changes[seating].append(change)
        if both[team] is None:
            match.forfeit(team)
        else:
            match.add(Result("made", None, (0, 0), both[team]))
    halves = tuple(
        MatchSummary(
            match=2 * index + 1 + seating,
            pairing=1,
            index=index,
            score=match.score,
            winner=match.winner if winners[seating] is None else winners[seating],
            end="max_deals" if winners[seating] is None else "forfeit",
            deals=deals[seating],
            faults=[StoredFault(seating, deals[seating], "crash", "")]
            * (winners[seating] is not None),
            first_ids=(2, 2, 2, 2),
            is_shadow=seating != team,
            changes=tuple(changes[seating]),
        )
        for seating in (0, 1)
    )
    return PairSummary(index + 1, 1, index, 2 * halves[team].half_points, True, halves)
