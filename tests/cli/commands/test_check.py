"""`twentynine check`, on good bots and on bots with one flaw each."""

import csv
import json
import shlex
import sys

import psutil
import pytest

from support.command import start, twentynine, write_ladder

BOT = """\
import json, os, random, sys, time
for line in sys.stdin:
    m = json.loads(line)
    view, legal = m.get("view", {{}}), m.get("legal", [None])
    reply = {{"id": m.get("id"), "action": legal[0]}}
    {flaw}
    if "id" in m:
        print(json.dumps(reply), flush=True)
{ending}
"""


def bot(folder, flaw="pass", ending=""):
    """Unless flawed, it passes whenever it can, so it leads to no rare position by itself."""
    (folder / "bot.py").write_text(BOT.format(flaw=flaw, ending=ending))
    return shlex.join([sys.executable, "-S", "bot.py"])


def check(folder, word, *flags, status=0):
    flags = ("--move-time", "20s", "--format", "json", *flags)
    return json.loads(twentynine("check", word, *flags, cwd=folder, status=status).stdout)


@pytest.mark.slow
def test_a_bot_that_always_passes_is_still_sent_every_rare_position(tmp_path):
    report = check(tmp_path, bot(tmp_path, f"open('{tmp_path}/heard', 'a').write(line)"))
    assert (report["passed"], report["repeats"], report["failure"]) == (True, True, None)
    assert {step["result"] for step in report["steps"]} == {"ok"}
    assert {step["rules"] for step in report["steps"]} == {"standard", "advanced", "smartbots"}
    timed = [step for step in report["steps"] if step["step"] != "end of input"]
    # A reply that comes while the runner itself is held up is charged nothing.
    assert all(0 <= step["mean_ms"] <= step["max_ms"] for step in timed)
    assert all(step["mean_ms"] for step in timed if step["replies"] > 3)
    assert any(step["mean_ms"] for step in timed if step["step"] == "greeting")

    heard = [json.loads(line) for line in (tmp_path / "heard").read_text().splitlines()]
    acts = [m for m in heard if m["type"] == "act"]
    views = [m["view"] for m in acts]
    assert len({m["phase"] for m in acts}) == 7
    assert all(len(m["legal"]) > 1 for m in acts)
    assert any(str(m["view"]["bid"]) in m["legal"] for m in acts)
    assert {bool(v["reveal"]) for v in views if v["trump"] == "joker"} == {False, True}
    assert any(v["trump_card"] and not v["reveal"] for v in views)
    assert any(v["single_hand"] == v["seat"] for v in views)
    reasons = {m["result"]["reason"] for m in heard if m["type"] == "deal_end"}
    assert reasons == {None, "lone_seventh", "no_defender_trump", "unrevealed"}
    assert {m["type"] for m in heard if "later_key" in m} >= {"hello", "act", "later_notice"}
    kinds = " ".join(m["type"] for m in heard)
    assert "match_end act" in kinds
    assert kinds.endswith("deal_end match_end")


@pytest.mark.parametrize("name", ["greedy", "random"])
def test_a_house_bot_passes(name, tmp_path):
    shown = twentynine("check", name, "--rules", "advanced", "--move-time", "20s").stdout
    assert shown.endswith(f"{name} passed, and repeats itself for the same seed.\n")
    assert "standard" not in shown


@pytest.mark.parametrize(
    ("flaw", "kind", "fix"),
    [
        ("if view.get('trump'): 'CDHS'.index(view['trump'])", "crash", 'can be "joker"'),
        ("if view.get('trick'): view['trick']['seats'][3]", "crash", "three cards to a trick"),
        ("if m.get('phase') == 'play': reply['action'] = view['hand'][0]", "illegal", "`legal`"),
        ("if m.get('phase') == 'marriage': reply['action'] = True", "protocol", '"marriage"'),
        ("if m['type'] == 'match_end': break", "crash", "a process serves many"),
        ("if 'winner' in m: m['score'][m['winner']]", "crash", "null for a draw"),
        ("if m['type'] == 'deal_end': m['id']", "crash", "is a notice"),
        ("if 'result' in m: {'made': 1, 'failed': 0}[m['result']['outcome']]", "crash", "cancel"),
        ("assert len(view) in (0, 21)", "crash", "ignore keys"),
        ("assert 'rules' not in m or len(m['rules']) == 21", "crash", "ignore keys"),
        ("assert m['type'][0] in 'hadm'", "crash", "whatever its `type`"),
        ("reply['id'] = 1", "protocol", "id"),
    ],
)
def test_a_flaw_fails_with_its_likely_fix(flaw, kind, fix, tmp_path):
    report = check(tmp_path, bot(tmp_path, flaw), "--rules", "advanced", status=1)
    assert not report["passed"]
    assert [step["result"] for step in report["steps"]][-1] == "failed"
    assert report["failure"]["kind"] == kind
    assert fix in "\n".join(report["failure"]["fixes"])
    assert "id" in json.loads(report["failure"]["sent"].splitlines()[-1])


def test_a_failure_shows_the_lines_sent_and_received_as_plain_text(tmp_path):
    flaw = "if view: reply['action'] = 'XX'; print('\\x1b[2Jlost', file=sys.stderr)"
    words = "check", bot(tmp_path, flaw), "--move-time", "20s"
    shown = twentynine(*words, cwd=tmp_path, status=1).stdout
    assert 'under standard: "XX" is not a legal action' in shown
    assert '  sent:       {"type":"act","id":2,' in shown
    assert '  received:   {"id": 2, "action": "XX"}\n  stderr:     lost\n  likely fix: ' in shown


@pytest.mark.slow
def test_with_no_time_limit_a_hang_is_warned_of_while_it_lasts(tmp_path):
    word = bot(tmp_path, "if view: __import__('time').sleep(999)")
    with start("check", word, "--move-time", "none", cwd=tmp_path) as checking:
        assert any("has no time limit" in line for line in checking.stderr)
        checking.terminate()


def test_a_reply_that_is_never_flushed_is_named(tmp_path):
    word = bot(tmp_path, "if view: print(json.dumps(reply)); continue")
    failure = check(tmp_path, word, "--move-time", "1500ms", status=1)["failure"]
    assert (failure["kind"], failure["received"]) == ("timeout", None)
    assert "flushed" in failure["fixes"][0]


@pytest.mark.slow
def test_a_bot_that_outlives_its_input_fails_and_is_ended(tmp_path):
    note_pid = f"open('{tmp_path}/pid', 'w').write(str(os.getpid()))"
    word = bot(tmp_path, note_pid, "time.sleep(100)")
    report = check(tmp_path, word, status=1)
    assert report["steps"][-1]["step"] == "end of input"
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_a_closed_terminal_ends_a_stubborn_bot(tmp_path):
    note_pid = f"open('{tmp_path}/pid', 'w').write(str(os.getpid()))"
    hang_up = f"{note_pid}; os.kill(os.getppid(), 1); time.sleep(100)"
    twentynine("check", bot(tmp_path, hang_up), cwd=tmp_path, status=129)
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_what_is_allowed_but_unwise_is_a_note(tmp_path):
    word = bot(tmp_path, "reply['action'] = random.choice(legal); print('hm')", "input()")
    flags = ["--rules", "smartbots", "--move-time", "20s"]
    shown = twentynine("check", word, *flags, cwd=tmp_path).stdout
    assert "Note: end of input: it ended with exit status 1 (EOFError" in shown
    assert "draw all chance from `seed`" in shown
    assert "Note: it prints lines that aren't replies" in shown
    assert shown.endswith("passed, and does not repeat itself for the same seed.\n")


@pytest.mark.slow
def test_a_bot_in_a_config_is_built_and_also_checked_under_the_configs_rules(tmp_path):
    (tmp_path / "home").mkdir()
    word = bot(tmp_path, "assert m.get('options', {'a': 1}) == {'a': 1}")
    entry = {"name": "mine", "command": word, "dir": "home", "build": "cp ../bot.py ."}
    rules = {"all_pass": "redeal", "trump_card": "from_hand", "min_bid": 28}
    ladder = write_ladder(tmp_path, [entry | {"options": {"a": 1}}, "random"], rules=rules)
    shown = twentynine("check", "mine", "--config", ladder, "--format", "csv").stdout
    steps = list(csv.DictReader(shown.splitlines()))
    assert (steps[0]["step"], {step["result"] for step in steps}) == ("build", {"ok"})
    assert len({step["rules"] for step in steps[1:]}) == 4
    assert "a cancelled deal: all_passed" in [step["step"] for step in steps]


def test_a_bot_that_will_not_build_or_start_fails(tmp_path):
    entry = {"name": "mine", "command": "./bot", "build": "echo no compiler; false"}
    ladder = write_ladder(tmp_path, [entry, "random"])
    assert (
        check(tmp_path, "mine", "--config", ladder, status=1)["failure"]["stderr"] == "no compiler"
    )
    assert "can't run" in check(tmp_path, "./bot", status=1)["failure"]["detail"]


@pytest.mark.parametrize(
    ("rules", "word"), [("standard", "standard"), ({"max_deals": 9}, "config")]
)
def test_a_failure_under_unused_rules_is_said_first_with_a_flag_that_passes(rules, word, tmp_path):
    entry = {"name": "mine", "command": bot(tmp_path, "assert view.get('trump') != 'joker'")}
    words = ("check", "mine", "--config", write_ladder(tmp_path, [entry, "random"], rules=rules))
    first = twentynine(*words, status=1).stdout.splitlines()[0]
    assert "only under rules that the config doesn't use" in first
    assert first.endswith(f"add --rules {word}")
    assert "advanced" not in twentynine(*words, "--rules", word).stdout


def test_a_failure_in_one_seat_is_not_blamed_on_the_rules(tmp_path):
    in_a_seat = check(tmp_path, bot(tmp_path, "assert view.get('seat') != 2"), status=1)
    assert (in_a_seat["steps"][-1]["rules"], in_a_seat["passed_under"]) == ("advanced", None)
    at_a_joker = check(tmp_path, bot(tmp_path, "assert view.get('trump') != 'joker'"), status=1)
    assert at_a_joker["passed_under"] == "standard"


def test_a_team_is_refused(tmp_path):
    teams = [{"name": "both", "bots": ["greedy", "random"]}]
    ladder = write_ladder(tmp_path, ["greedy", "random"], teams=teams)
    assert "each of its bots" in twentynine("check", "both", "--config", ladder, status=2).stderr
