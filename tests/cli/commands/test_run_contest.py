"""Drawn opponents, gauntlets and stages, really played."""

import json
import os
import signal
import time
from contextlib import suppress
from random import Random

import pytest

from support.bots import eventually, own, tiny
from support.command import start, twentynine, untimed, write_ladder
from twentynine.results import open_run
from twentynine.tournaments import InputError, Progress, run_ladder, run_match

SHORT = {"max_deals": 2}
STAGES = [
    {"name": "heats", "opponents": 2, "advance": 3},
    {"name": "finals", "format": "knockout", "matches": 4},
]


def field(size):
    return [tiny("good", name=f"bot{n}") for n in range(size)]


def printed(command, ladder):
    return json.loads(twentynine(command, ladder, "--format", "json").stdout)


def test_a_dry_run_plans_every_stage(tmp_path):
    ladder = write_ladder(tmp_path, field(4), stages=STAGES, rules=SHORT)
    plan = twentynine("run", ladder, "--dry-run").stderr
    assert "heats: 4 entrants, 2 opponents each, 4 pairings of 2 matches; 3 go on" in plan
    assert "finals: 3 entrants, knockout, 2 pairings of 4 matches" in plan
    assert "16, and any tie-breaks" in plan
    assert not (tmp_path / "runs/ladder/results.db").exists()


@pytest.mark.slow
def test_a_contest_is_played_to_a_winner_and_then_has_nothing_left(tmp_path):
    bots = [*field(3), own(tmp_path, "crashes", "import good\nfor _ in good.requests(): 1 / 0")]
    ladder, events = write_ladder(tmp_path, bots, stages=STAGES, rules=SHORT), []
    run = run_ladder(ladder, progress=events.append)
    heats, finals = run.stages()
    assert (heats.standings[-1].name, heats.standings[-1].faults) == ("crashes", 4)
    assert sorted(heats.advanced) == ["bot0", "bot1", "bot2"]
    assert run.winner == finals.bracket[-1].ties[0].winner
    progress = [event for event in events if isinstance(event, Progress)]
    assert progress[0].planned == 16
    assert progress[-1] == Progress(*[len(run.matches())] * 3)
    again = twentynine("run", ladder)
    assert "Nothing is left to play" in again.stderr
    assert again.stdout.endswith(f"Winner: {run.winner}\n")
    assert printed("standings", ladder)["winner"] == run.winner
    exported = map(json.loads, twentynine("export", ladder).stdout.splitlines())
    placed = [(each["stage"], each["round"]) for each in printed("matches", ladder)]
    assert placed == [(each["stage"], each["round"]) for each in exported]
    assert (placed[0], placed[-1]) == (("heats", None), ("finals", "final"))
    assert twentynine("matches", ladder, "--format", "csv").stdout.endswith(",finals,final\n")
    assert {(each.stage, each.round) for each in run.decisions()} <= set(placed)
    ladder.write_text(f"{ladder.read_text()}\ndisqualify: {{{run.winner}: copied}}")
    assert "stored, 0 to play" in twentynine("run", ladder, "--dry-run").stderr
    match = run_match("greedy", "random", config=ladder, out=run.folder)
    assert (match.stages(), match.winner) == ([], None)


def test_a_knockout_can_end_with_no_round_left_that_both_sides_are_there_for(tmp_path):
    ladder = write_ladder(tmp_path, field(3), format="knockout", rules=SHORT)
    semis = run_ladder(ladder).stages()[0].bracket[0]
    gone = semis.ties[1].winner
    ladder.write_text(f"{ladder.read_text()}\ndisqualify: {{{gone}: copied}}")
    assert twentynine("run", ladder).stdout.endswith(f"Winner: {semis.ties[0].winner}\n")
    assert open_run(ladder).stages()[0].bracket[0] == semis
    assert "now left out" not in twentynine("standings", ladder).stderr


@pytest.mark.slow
def test_a_late_entrant_plays_only_its_own_pairings_and_nothing_stays_planned(tmp_path):
    run_ladder(write_ladder(tmp_path, field(5), opponents=2, rules=SHORT), max_time="1ms")
    ladder = write_ladder(tmp_path, field(6), opponents=2, rules=SHORT)
    found = printed("run", ladder)
    assert found["matches_played"] == found["matches_planned"]
    assert (found["stages"], found["winner"]) == ([], None)
    write_ladder(tmp_path, field(7), opponents=2, rules=SHORT)
    assert "Played 4 matches" in twentynine("run", ladder).stderr


def test_each_challenger_meets_everyone_and_the_others_do_not_meet(tmp_path):
    settings = {"format": "gauntlet", "challenger": ["bot1", "bot3"], "rules": SHORT}
    run = run_ladder(write_ladder(tmp_path, field(4), **settings))
    met = {row.name: len(row.head_to_head) for row in run.standings()}
    assert met == {"bot0": 2, "bot1": 3, "bot2": 2, "bot3": 3}


@pytest.mark.slow
def test_a_contest_that_is_killed_at_random_moments_has_the_same_winner(tmp_path):
    # In the runs that are killed they dawdle, so that no machine ends the contest before a kill.
    code = """if True:
        import good, os, time
        for request in good.requests():
            time.sleep(0.001 * ("DAWDLE" in os.environ))
            good.answer(request)
    """
    bots = ["random", *(own(tmp_path, f"bot{n}", code) for n in range(4))]
    stages = [STAGES[0] | {"advance": 4}, {"name": "league", "advance": 3}, STAGES[1]]
    ladder = write_ladder(tmp_path, bots, stages=stages, rules=SHORT, workers=2)
    unbroken = run_ladder(ladder, out=tmp_path / "unbroken", workers=1)

    def stored():
        with suppress(InputError):
            return len(open_run(ladder).matches())
        return 0

    random, stopped_at = Random(29), set()
    for moment in sorted(random.sample(range(len(unbroken.matches())), 5)):
        run = start("run", ladder, env=os.environ | {"DAWDLE": "1"})
        eventually(lambda: stored() > moment)  # noqa: B023
        time.sleep(random.uniform(0, 0.2))
        run.send_signal(random.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
        run.communicate()
        assert open_run(ladder).winner in (None, unbroken.winner)
        stopped_at.add(stored())
    resumed = run_ladder(ladder)
    assert len(stopped_at) > 1
    assert resumed.winner == unbroken.winner is not None
    assert [s.advanced for s in resumed.stages()] == [s.advanced for s in unbroken.stages()]
    assert untimed(ladder) == untimed(unbroken.folder)
