"""A dry run: how long a format's rounds would take, going by a few sample deals."""

import dataclasses
import secrets
from collections.abc import Sequence

from msgspec.structs import replace

from twentynine.tournaments.pairing.format import Format
from twentynine.tournaments.pairing.schedule import PairingQueue, ScheduledPair
from twentynine.tournaments.run.events import Workload
from twentynine.tournaments.run.plan import Plan
from twentynine.tournaments.run.playing.rounds import rounds_to_play, workload_of
from twentynine.tournaments.run.venue import Venue
from twentynine.tournaments.workers.dispatch import perform
from twentynine.tournaments.workers.tasks import Played

_DEALS_PER_MATCH_POINT_SQUARED = 26 / 6**2  # a race is a random walk; to six it takes 26 deals


def estimate(plan: Plan, format: Format, venue: Venue) -> Workload:
    """Report the workload, then return it with an estimate. Nothing is stored."""
    numbered = next(rounds_to_play(plan, format, venue.store))
    workload = workload_of(plan, numbered, venue.workers)
    venue.caller.report(workload)
    unfinished = [queue for queue in numbered.queues if queue.left]
    if not unfinished:
        return workload
    venue.workers.resize(workload.workers, plan.config.cores)
    sample = _having_every_bot(unfinished)
    deal_seconds = _time_a_deal(plan, sample, 1, venue)
    if deal_seconds < 0.02:  # a quick bot's first deal is mostly warming up
        deal_seconds = _time_a_deal(plan, sample, 30, venue)
    rules = plan.config.rules
    deals = min(rules.max_deals, max(1, _DEALS_PER_MATCH_POINT_SQUARED * rules.match_points**2))
    starting = sum(_seconds_starting(plan, queue) for queue in unfinished)
    starting *= 1 + workload.matches_ahead / workload.matches
    playing = (workload.matches_left + workload.matches_ahead) * deals * deal_seconds
    seconds = (playing + starting) / max(1, workload.workers)
    return dataclasses.replace(workload, estimate_seconds=seconds)


def _seconds_starting(plan: Plan, queue: PairingQueue) -> float:
    bots = (*queue.first.bots, *queue.second.bots)
    once = 2 * sum(plan.admitted(bot).greeting.seconds for bot in bots)
    return once * queue.left if plan.terms.restart == "match" else once


def _having_every_bot(queues: Sequence[PairingQueue]) -> list[PairingQueue]:
    """A few of the pairings, which between them have every bot."""
    seen, chosen = set[str](), []
    for queue in queues:
        if not queue.bots <= seen:
            seen |= queue.bots
            chosen.append(queue)
    return chosen


def _time_a_deal(plan: Plan, queues: Sequence[PairingQueue], deals: int, venue: Venue) -> float:
    """The mean seconds for a deal, over a pair of short matches in each pairing."""
    rules = replace(plan.config.rules, max_deals=deals)
    tasks = [
        replace(plan.task(ScheduledPair(queue, 0, 0)), key=secrets.token_bytes(32), rules=rules)
        for queue in queues
    ]
    seconds = [
        result.play_seconds / sum(match.deals for match in result.pair.summary.matches)
        for result in perform(tasks, venue.workers, venue.caller.check_stop)
        if isinstance(result, Played)
    ]
    return sum(seconds) / len(seconds) if seconds else 0
