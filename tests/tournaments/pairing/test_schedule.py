from collections import Counter
from itertools import combinations, pairwise

import pytest

from support.big_store import entrant
from twentynine.tournaments.pairing.schedule import PairingQueue, Schedule


def schedule_of(names, pairs):
    pairings = combinations(map(entrant, names), 2)
    return Schedule(
        [
            PairingQueue(key, a, b, range(pairs), enumerate(range(pairs), key * pairs), pairs)
            for key, (a, b) in enumerate(pairings)
        ]
    )


def simulate(schedule, workers, seconds_of, most=10**9):
    """Each pair played as (worker, pairing, pair), and when each worker ran out of work."""
    clocks, seated, played, ended = dict.fromkeys(workers, 0.0), {}, [], {}
    while clocks and len(played) < most:
        worker = min(clocks, key=clocks.get)
        if not (job := schedule.next_for(worker)):
            ended[worker] = clocks.pop(worker)
            continue
        pairing, pair, _ = job
        starting, seated[worker] = float(seated.get(worker) is not pairing), pairing
        schedule.played(worker, starting, seconds_of(pairing))
        clocks[worker] += starting + seconds_of(pairing)
        played.append((worker, pairing.id, pair))
    return played, ended


def test_blocks_are_interleaved_and_start_up_stays_a_small_share():
    played, _ = simulate(schedule_of("abcd", 10**9), "xy", lambda _: 0.1, most=300)
    counts = Counter(pairing for _, pairing, _ in played)
    assert len(counts) == 6
    assert max(counts.values()) < 2 * min(counts.values())
    _, ended = simulate(schedule_of("abcd", 5000), "xy", lambda _: 0.1)
    assert sum(ended.values()) < 1.05 * 6 * 5000 * 0.1


def test_a_slow_pairing_leaves_no_worker_idle_at_the_end():
    played, ended = simulate(
        schedule_of("abc", 50), "wxyz", lambda pairing: 0.1 + 9 * (pairing.id == 1)
    )
    assert sorted(pair for *_, pair in played) == list(range(150))
    assert max(ended.values()) - min(ended.values()) <= 10.1


def test_a_failing_bots_pairings_go_last():
    schedule = schedule_of("abc", 5)
    schedule.put_last({"a"})
    played, _ = simulate(schedule, "x", lambda _: 100)
    assert [pairing for _, pairing, _ in played[:5]] == [2] * 5
    assert len(played) == 15


def test_a_lost_pair_is_given_out_again():
    schedule = schedule_of("ab", 1)
    pair = schedule.next_for("x")
    assert schedule.next_for("y") is None
    schedule.lost("x", pair)
    assert schedule.next_for("y") == pair
    assert schedule.left == 0


def reached_from(name, pairings):
    reached, before = {name}, 0
    while len(reached) > before:
        before = len(reached)
        reached.update(*(names for names in pairings if not reached.isdisjoint(names)))
    return reached


@pytest.mark.parametrize("workers", ["x", "stuvwxyz"])
@pytest.mark.parametrize(("pairs", "seconds"), [(1, 1), (50, 10), (50, 0.01)])
def test_a_round_robin_that_is_stopped_early_is_even_and_connected(workers, pairs, seconds):
    names = [f"bot{number:02}" for number in range(60)]
    schedule = schedule_of(names, pairs)
    played, _ = simulate(schedule, workers, lambda _: seconds, most=20 * len(names))
    for each in (2, 5, 20):
        met = [schedule.pairings[key].names for _, key, _ in played[: each * len(names)]]
        counts = Counter(name for both in met for name in both)
        assert reached_from(names[0], met) == set(names)
        spread = max(counts.values()) - min(counts.values())
        assert spread <= (3 if seconds >= 1 else 2 * min(counts.values()) + 2)


def test_a_worker_keeps_one_entrant_from_pairing_to_pairing():
    schedule = schedule_of("abcdefghijklmnopqrst", 1)
    played, _ = simulate(schedule, "x", lambda _: 1)
    met = [set(schedule.pairings[key].names) for _, key, _ in played]
    assert sum(a.isdisjoint(b) for a, b in pairwise(met)) < len(met) / 5
