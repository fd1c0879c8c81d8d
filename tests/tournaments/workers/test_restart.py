"""`restart` and `exit_time`: how long a bot's process lives."""

import pytest

from support.bots import own
from support.library import QUICK, plays
from twentynine.bots import Bot
from twentynine.tournaments import InputError, run_ladder, run_match

KEEPS_A_DIARY = """
import os, time
from good import IS_PROBED, answer, messages

def write(word):
    if not IS_PROBED:
        with open(os.environ["DIARY"], "a") as diary:
            print(word, file=diary)

matches = 0
for message in messages():
    if "id" in message:
        answer(message)
    elif message["type"] == "match_end":
        matches += 1
        write("played")
if matches:
    time.sleep(float(os.environ["SAVING"]))
    write(f"saved-{matches}")
"""


@pytest.fixture
def ladder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def config(saving=0, **keys):
        bot = own(tmp_path, "learner", KEEPS_A_DIARY)
        bot["env"] |= {"DIARY": str(tmp_path / "diary"), "SAVING": str(saving)}
        bot["watch"] = [f"!{tmp_path}/diary"]
        return {"bots": [bot, {"name": "other", "function": lambda turn: turn.legal[0]}], **keys}

    return config


def diary(tmp_path):
    return (tmp_path / "diary").read_text().split()


def test_a_process_plays_one_match_and_exits_before_the_next_begins(ladder, tmp_path):
    settings = {**QUICK, "matches": 4, "workers": 1, "exit_time": "30s"}
    fresh = run_ladder(ladder(restart="match"), **settings)
    words = diary(tmp_path)
    assert [sorted(words[at : at + 4]) for at in range(0, len(words), 4)] == 4 * [
        ["played", "played", "saved-1", "saved-1"]
    ]
    (tmp_path / "diary").unlink()
    kept = run_ladder(ladder(), **settings)
    assert diary(tmp_path).count("saved-2") == 4
    assert plays(fresh) == plays(kept)


class Counts(Bot):
    deals = 0

    def act(self, turn):
        turn.info = {"before": self.deals}
        return turn.legal[0]

    def deal_end(self, *_):
        self.deals += 1


def test_a_python_bot_is_copied_again_for_each_match():
    settings = {**QUICK, "matches": 4, "workers": 1, "rules": {"max_deals": 1}}

    def deals_before(**more):
        decisions = run_match(Counts(), Counts(), **settings, **more).decisions()
        return {decision.info["before"] for decision in decisions}

    assert deals_before(restart="match") == {0}
    assert deals_before() == {0, 1}


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["1m", "none"])
def test_the_end_of_a_run_waits_for_a_bot_to_save(ladder, tmp_path, limit):
    config = ladder(saving=2.5)
    config["bots"][0]["limits"] = {"exit_time": limit}
    run_ladder(config, **QUICK)
    assert diary(tmp_path).count("saved-1") == 4


def test_a_bot_is_killed_at_its_exit_time_with_no_fault(ladder, tmp_path):
    run = run_ladder(ladder(saving=1000, restart="match", limits={"exit_time": "50ms"}), **QUICK)
    assert [match.faults for match in run.matches()] == [[], []]


def test_a_run_takes_a_new_exit_time_but_no_change_of_restart(ladder):
    config = ladder()
    config["bots"][1] = {"builtin": "random"}
    before = run_ladder(config, out="run", **QUICK).standings()
    config["bots"][0]["limits"] = {"exit_time": "9s"}
    assert run_ladder(config, out="run", exit_time="5s", **QUICK).standings() == before
    with pytest.raises(InputError, match="restart from never to match"):
        run_ladder(config, out="run", restart="match", **QUICK)
