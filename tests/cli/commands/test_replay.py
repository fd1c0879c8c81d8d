"""`replay`, `export --views` and `review`, on one real run."""

import csv
import json
import os
import re
import shlex
from importlib.util import find_spec

import pytest

from support.bots import marked, own, tiny
from support.command import records, twentynine, write_ladder
from support.manual import ROOT, follow, output_of
from twentynine.bots import Turn, advise

MINE = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        place = message["options"]["place"]
        print('{"id":1}', flush=True)
    elif "id" in message:
        action = message["legal"][place if message["phase"] == "play" else 0]
        print(json.dumps({"id": message["id"], "action": action, "info": {"why": 7}}), flush=True)
"""
needs_numba = pytest.mark.skipif(not find_spec("numba"), reason="needs Numba")


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    bots = [own(folder, "mine", MINE, options={"place": 0}), tiny("good")]
    path = write_ladder(folder, bots, rules={"max_deals": 3}, workers=1)
    twentynine("run", path)
    return path


@pytest.mark.slow
def test_a_match_is_shown_with_its_hands_info_and_score(ladder):
    record = records(ladder)[0]
    text = twentynine("replay", ladder, 1).stdout
    assert all(card in text for hand in record["deals"][0]["hands"] for card in hand)
    assert text.count("\nDeal ") == 3 and '{"why":7}' in text and "\x1b" not in text
    assert "Score: good {}, mine {}".format(*record["score"]) in text
    one = twentynine("replay", ladder, 1, "--deal", 2, "--seat", 0).stdout
    assert one.count("\nDeal ") == one.count("\nDeal 2") == 1 and "why" not in one


def test_the_lines_of_one_deal_start_with_hello(ladder):
    printed = twentynine("replay", ladder, 2, "--seat", 0, "--deal", 2, "--lines").stdout
    hello, *requests, end = map(json.loads, printed.splitlines())
    assert (hello["options"], end["type"]) == ({"place": 0}, "deal_end")
    assert {request["view"]["deal"] for request in requests} == {2}


@pytest.mark.parametrize(
    "args, words",
    [
        ([9], "`twentynine matches` lists"),
        ([1, "--deal", 4], "has 3 deals"),
        ([1, "--lines"], "seat 0 is good, 1 is mine"),
        ([1, "--lines", "--ask", "greedy"], "don't go together"),
        ([1, "--ask", "mine"], "add --config"),
        ([1, "--bot", "mien"], 'did you mean "mine"?'),
        ([1, "--turn", 0], "--turn needs --deal"),
        ([1, "--ask", "greedy", "--debug"], "--debug needs --turn"),
        ([1, "--values", "--format", "json"], "--format goes with"),
        ([1, "--deal", 1, "--turn", 1, "--seat", 0, "--values"], "is seat 1's"),
        ([1, "--deal", 1, "--turn", 1, "--seat", 0, "--lines"], "is seat 1's"),
    ],
)
def test_a_wrong_request_says_what_to_do(ladder, args, words):
    assert words in twentynine("replay", ladder.parent / "runs/ladder", *args, status=2).stderr


def test_an_unchanged_bot_answers_the_same_in_its_own_seats(ladder):
    said = twentynine("replay", ladder, 1, "--ask", "mine").stdout
    assert said.startswith("mine answers the same in all") and "for seats 1, 3" in said
    command = f"$PYTHON {ladder.parent}/mine/bot.py"  # it needs the options that the seat had
    assert "the same" in twentynine("replay", ladder, 1, "--ask", command, "--seat", 1).stdout


def test_a_changed_bot_differs_exactly_where_it_changed(ladder, tmp_path):
    changed = write_ladder(tmp_path, [own(tmp_path, "mine", MINE, options={"place": -1}), "random"])
    args = ("replay", ladder, 1, "--ask", "mine", "--config", changed)
    found = json.loads(twentynine(*args, "--format", "json").stdout)["differences"]
    plays = [
        (each["deal"], each["seat"], each["action"], each["legal"][-1], {"why": 7})
        for each in records(ladder, "--views")
        if (each["match"], each["bot"], each["phase"]) == (1, "mine", "play")
    ]
    assert [(d["deal"], d["seat"], d["was"], d["now"], d["info"]) for d in found] == plays
    assert f"answers differently in {len(plays)} of" in twentynine(*args).stdout


def last_turn(ladder):
    """The last decision of `mine` in deal 2 of match 1, and the command's words for it."""
    views = records(ladder, "--views", "--bot", "mine")
    *_, last = (each for each in views if (each["match"], each["deal"]) == (1, 2))
    return last, ("replay", ladder, 1, "--deal", 2, "--turn", last["turn"])


def test_the_lines_of_a_turn_are_its_deals_up_to_that_request(ladder):
    last, words = last_turn(ladder)
    lines = twentynine(*words, "--lines").stdout.splitlines()
    whole = twentynine("replay", ladder, 1, "--deal", 2, "--seat", last["seat"], "--lines").stdout
    assert lines == whole.splitlines()[:-1] and json.loads(lines[-1])["view"] == last["view"]


def test_asking_at_a_turn_shows_the_answer_even_if_it_agrees(ladder):
    last, words = last_turn(ladder)
    said = twentynine(*words, "--ask", "mine").stdout
    assert said.splitlines()[2].split()[4:6] == [last["action"]] * 2
    assert said.count('{"why":7}') == 2 and f"the same at turn {last['turn']}" in said
    command = f"$PYTHON {ladder.parent}/mine/bot.py"
    found = json.loads(twentynine(*words, "--ask", command, "--format", "json").stdout)
    assert (found["asked"], found["differences"], found["seats"]) == (1, [], [last["seat"]])
    assert (found["answer"]["now"], found["answer"]["info"]) == (last["action"], {"why": 7})


def test_a_bot_that_is_asked_about_one_deal_is_told_how_the_earlier_ones_ended(tmp_path):
    (tmp_path / "counter.py").write_text(
        "from twentynine.bots import Bot, run\n"
        "class Counter(Bot):\n"
        "    deals = 0\n"
        "    def act(self, turn): return turn.legal[-(self.deals > 1 and turn.phase == 'play')]\n"
        "    def deal_end(self, view, result): self.deals += 1\n"
        "    def match_end(self, score, winner): self.deals = 0\n"
        "run(Counter())\n"
    )
    bot = {"name": "counter", "command": "$PYTHON counter.py"}
    config = write_ladder(tmp_path, [bot, "greedy"], rules={"max_deals": 3})
    twentynine("run", config)
    asked = twentynine("replay", config, 1, "--deal", 3, "--ask", "counter", "--format", "json")
    found = json.loads(asked.stdout)
    assert found["asked"] > 4 and found["differences"] == []


def test_one_bots_info_and_turns_can_be_shown_alone(ladder):
    everything = twentynine("replay", ladder, 1).stdout
    assert twentynine("replay", ladder, 1, "--bot", "mine").stdout == everything
    without = [line for line in everything.splitlines() if "'s info on" not in line]
    assert twentynine("replay", ladder, 1, "--bot", "good").stdout.splitlines() == without
    listed = twentynine("replay", ladder, 1, "--deal", 1, "--turns", "--bot", "good").stdout
    assert " good " in listed and " mine " not in listed


@needs_numba
@pytest.mark.slow
def test_the_values_of_a_turn_are_the_kits_advice_best_first(ladder):
    last, words = last_turn(ladder)
    advice = advise(Turn.from_json(last, {"max_deals": 3}))
    rows = json.loads(twentynine(*words, "--values", "--format", "json").stdout)
    assert {row["action"]: row["value"] for row in rows} == advice
    assert [row["value"] for row in rows] == sorted(advice.values(), reverse=True)
    assert [row["action"] for row in rows if row["chosen"]] == [last["action"]]
    text = twentynine(*words, "--values").stdout
    marked_row = [last["action"], f"{advice[last['action']]:+z.2f}", "<-"]
    assert marked_row in [line.split() for line in text.splitlines()]
    assert f"^ turn {last['turn']}" in text and "by expert's estimate" in text

    deal = ("replay", ladder, 1, "--deal", 2, "--seat", last["seat"], "--values")
    turns = json.loads(twentynine(*deal, "--turns", "--format", "json").stdout)
    assert turns[-1]["values"] == advice
    chosen = "[{}={}]".format(*marked_row)
    table = twentynine(*deal, "--turns", "--format", "csv").stdout
    assert chosen in list(csv.DictReader(table.splitlines()))[-1]["values"]
    shown = twentynine(*deal).stdout
    valued = re.findall(r"seat (\d)'s values, turn (\d+)", shown)
    assert valued == [(str(last["seat"]), str(turn["turn"])) for turn in turns] and chosen in shown


def test_only_values_need_numba(ladder, tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('no numba')")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    twentynine("replay", ladder, 1, env=env)
    assert ".[expert]" in twentynine("replay", ladder, 1, "--values", env=env, status=2).stderr


def test_asking_a_broken_bot_reports_its_faults_and_stops(ladder, tmp_path):
    broken = write_ladder(tmp_path, [tiny("illegal"), "random"])
    env = os.environ | {"TEST_MARK": str(tmp_path)}
    done = twentynine("replay", ladder, 1, "--ask", "illegal", "--config", broken, env=env)
    assert done.stdout.count("fault: illegal") == 3
    assert "likely cause" in done.stderr and "Stopped asking" in done.stderr
    assert not marked(tmp_path)


def test_each_exported_decision_has_the_view_that_the_bot_was_sent(ladder):
    record = records(ladder)[1]
    printed = twentynine("replay", ladder, 2, "--seat", 2, "--lines").stdout
    requests = [line for line in map(json.loads, printed.splitlines()) if line["type"] == "act"]
    decisions = [d for d in records(ladder, "--views") if (d["match"], d["seat"]) == (2, 2)]
    assert len(requests) > 10
    for request, decision in zip(requests, decisions, strict=True):
        deal = record["deals"][decision["deal"] - 1]
        assert all(decision[key] == request[key] for key in ("phase", "legal", "view"))
        assert deal["actions"][decision["turn"]] == [2, decision["action"]]
        assert (decision["result"], decision["winner"]) == (deal["result"], record["winner"])
        assert (decision["bot"], decision["info"]) == ("mine", {"why": 7})


@needs_numba
@pytest.mark.slow
def test_review_gives_rates_and_a_replay_command_that_shows_the_play(ladder):
    found = json.loads(twentynine("review", ladder, "--format", "json").stdout)
    assert "open cards" in found["note"]
    bot = next(bot for bot in found["bots"] if bot["name"] == "mine")
    assert bot["error_rate"] == bot["mistakes"] / bot["at_risk"]
    worst = bot["costliest"][0]
    replayed = twentynine(*shlex.split(worst["replay"])[1:]).stdout
    assert worst["played"] in replayed.split(f"trick {worst['trick']}")[1].split("\n")[0]
    assert f"^ turn {worst['turn']}: seat {worst['seat']} chose {worst['played']}," in replayed

    text = twentynine("review", ladder, "--bot", "mine", "--top", 1).stdout
    assert "open cards, which the bots didn't have" in text and "good " not in text
    assert f"Better: {worst['better']}\n  {worst['replay']}" in text


@needs_numba
@pytest.mark.slow
def test_review_says_when_it_leaves_matches_out(ladder):
    done = twentynine("review", ladder, "--matches", 1, "--format", "csv")
    assert "1 of 2 matches" in done.stderr and "open cards" in done.stderr
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert {row["name"] for row in rows} == {"good", "mine"}
    assert {row["match"] for row in rows} - {""} == {"1"}
    second = twentynine("review", ladder, "--match", 2, "--format", "csv").stdout
    assert {row["match"] for row in csv.DictReader(second.splitlines())} - {""} == {"2"}


@pytest.mark.slow
def test_the_manuals_commands_work(tmp_path):
    outputs = follow(ROOT / "docs" / "replay.md", tmp_path)
    assert "greedy answers the same" in output_of(outputs, "1 --ask greedy")
    assert "(Pdb) ('pass', '16'" in output_of(outputs, "--debug")
    assert (tmp_path / "seat0.jsonl").read_text().startswith('{"type":"hello"')
