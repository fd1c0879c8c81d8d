from twentynine.tournaments import BotProgress, Note, run_ladder


def steps_of(bots):
    events = []
    run_ladder({"bots": bots}, dry_run=True, matches=2, progress=events.append)
    return events, [each for each in events if isinstance(each, BotProgress)]


def test_each_step_before_play_is_reported_from_start_to_end(tmp_path):
    command = "$PYTHON -m twentynine.bots.greedy"
    bots = [{"name": n, "command": command, "build": "true", "dir": str(tmp_path)} for n in "abc"]
    events, steps = steps_of(bots)
    for step in ("copying", "building", "greeting"):
        seen = [each for each in steps if each.step == step]
        assert (seen[0], seen[-1]) == (BotProgress(step, 0, 3), BotProgress(step, 3, 3))
    assert Note("Building b") in events


def test_a_step_with_no_bots_is_not_reported():
    _, steps = steps_of([{"builtin": "greedy"}, {"builtin": "random"}])
    assert {each.step for each in steps} == {"greeting"}
