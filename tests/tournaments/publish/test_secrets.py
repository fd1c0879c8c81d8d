"""Under default flags, no secret and no live seed reaches anything that is published."""

import json
import re
from html import unescape

import pytest

from support.bots import own
from support.command import records, twentynine, write_ladder
from support.report_runs import add_pairs, greedy, page_of, replays_in, unpacked_blocks
from twentynine.game.rules import Rules
from twentynine.results.store.models import Exclusion, Shard
from twentynine.results.store.reader import Store
from twentynine.results.store.writer import StoreWriter
from twentynine.tournaments import (
    run_comparison,
    run_gate,
    run_ladder,
    run_match,
    run_tuning,
    write_report,
)

slow = pytest.mark.slow
QUICK = {"workers": 1, "rules": {"max_deals": 2}, "move_time": "20s"}
SEED = "7c1e9b04d2aa46f3b85e"
KNOWN = {
    "shell": "sh-Zq81xVb0Lm27",
    "dotenv": "dot-Rt5Yw93KdPe6",
    "argument": "arg-Uc3Jg8Ws1Hn4",
    "short": "pw7Qx",
    "replaced": "old-Fa2Bn6Vt0Xi9",
}
OPTION, UNKNOWN = "opt-Lk4Mo7Ds3Ey5", "in-a-file-that-it-reads"
TELLS_ALL = f"""
import json, os, sys, good
known = [os.environ[name] for name in ("MODEL_API_KEY", "DB_PASSWORD", "WORD")]
known += [open(".env").read(), sys.argv[1]]
said = {{"known": known, "nodes": 4200, **json.loads(input())["options"]}}
good.say(id=1)
for request in good.requests():
    if request["view"]["deal"] == 2:
        print("groans", known, "{UNKNOWN}", file=sys.stderr)
        good.say(id=request["id"], action="{UNKNOWN}")
    good.answer(request, info=said)
"""


def whole(page):
    return unescape(page) + unpacked_blocks(page)


def found_in(text, secrets):
    return [each for each in secrets if each in text]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    bot = own(folder, "mine", TELLS_ALL, options={"api": OPTION})
    bot["command"] += f" --key={KNOWN['argument']}"
    (folder / "mine/.env").write_text(f"SERVICE_TOKEN={KNOWN['dotenv']}\n")
    broken = own(folder, "broken", "", build=f"false {UNKNOWN}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MODEL_API_KEY", KNOWN["shell"])
        for word in KNOWN["replaced"], "the-new-one":
            bot["env"] |= {"DB_PASSWORD": KNOWN["short"], "WORD": word}
            config = write_ladder(folder, [bot, broken, "greedy"], on_start_failure="exclude")
            played = run_ladder(config, matches=2, **QUICK)
    return played.folder


@slow
def test_the_page_has_info_and_each_faults_place_but_no_secret(run, tmp_path):
    (file,) = write_report(run, out=tmp_path / "page.html", history=True)
    page = whole(file.read_text())
    assert not found_in(page, [*KNOWN.values(), OPTION, UNKNOWN, "groans"])
    assert all(each in page for each in ("4200", "illegal", "twentynine replay RUN 1 --deal 2"))


@slow
@pytest.mark.parametrize("flags", [(), ("--views",), ("--bot", "mine")])
def test_nor_has_export(run, flags):
    printed = twentynine("export", run, "--history", *flags).stdout
    assert "4200" in printed and not found_in(printed, [*KNOWN.values(), OPTION, UNKNOWN])


@slow
def test_nor_has_parquet(run, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    twentynine("export", run, "--history", "--views", "--out", tmp_path / "play.parquet")
    infos = str(parquet.read_table(tmp_path / "play.parquet")["info"].to_pylist())
    assert "4200" in infos and not found_in(infos, [*KNOWN.values(), OPTION])


@slow
def test_an_exported_fault_names_the_command_that_shows_its_evidence(run, tmp_path):
    twentynine("export", run, "--history", "--out", tmp_path / "all.jsonl")
    twentynine("verify", tmp_path / "all.jsonl")
    fault = records(run)[0]["faults"][0]
    assert (fault["kind"], fault["deal"], fault["detail"]) == ("illegal", 2, "(withheld)")
    words = fault["evidence"]["replay"].replace("RUN", str(run)).split()[1:]
    assert UNKNOWN in twentynine(*words).stdout


@slow
def test_bot_output_and_an_entrants_folder_have_the_evidence_less_known_secrets(run, tmp_path):
    write_report(run, per_entrant=tmp_path, history=True)
    (page,) = write_report(run, out=tmp_path / "page.html", history=True, bot_output=True)
    texts = [whole(file.read_text()) for file in (page, *(tmp_path / "mine").iterdir())]
    for text in *texts, twentynine("export", run, "--history", "--bot-output").stdout:
        assert UNKNOWN in text and not found_in(text, [*KNOWN.values(), OPTION])
    assert f"false {UNKNOWN}" in whole((tmp_path / "broken/index.html").read_text())


@slow
def test_standings_in_markdown_have_no_build_line(run):
    assert UNKNOWN in twentynine("standings", run).stdout
    pasted = twentynine("standings", run, "--format", "markdown").stdout
    assert "didn't build or start" in pasted and "file" not in pasted


@slow
@pytest.mark.parametrize("play", ["match --matches 2", "gate --max-pairs 2", "compare --pairs 2"])
def test_a_result_in_markdown_has_no_arguments_or_stderr(tmp_path, monkeypatch, play):
    hello = "input()\nprint('{\"id\": 1}', flush=True)\n"
    entry = own(tmp_path, "mine", hello + "input()\nraise SystemExit('groans')")
    monkeypatch.chdir(tmp_path / "mine")
    play = [*play.split(), f"{entry['command']} hush", "greedy", "--out", tmp_path / "run"]
    for command in play, ["matches", tmp_path / "run"]:
        assert "hush" in twentynine(*command, status=None).stdout
        pasted = twentynine(*command, "--format", "markdown", status=None).stdout
        assert "|" in pasted and not found_in(pasted, ["hush", "groans"])


def test_a_broken_submissions_command_is_not_quoted(tmp_path):
    reasons = (
        Exclusion("ann", "bot.yaml:1: write: sh -c 'bot pw7Qx'"),
        Exclusion("bo", "9:30: late"),
    )
    page = page_of(add_pairs(tmp_path, {"cy": greedy}, [], excluded=reasons))
    assert "pw7Qx" not in page and "a mistake at bot.yaml:1" in page and "9:30: late" in page


PLAYS = {
    "match": lambda *bots, **flags: run_match(*bots, matches=2, **flags),
    "gate": lambda *bots, **flags: run_gate(*bots, max_pairs=2, **flags),
    "compare": lambda *bots, **flags: run_comparison(*bots, pairs=2, **flags),
    "tune": lambda bot, _, **flags: run_tuning(
        bot, param={"n": (1, 9)}, option={"n": 2}, pairs=16, confirm=2, **flags
    ),
}


@slow
@pytest.mark.parametrize("kind", PLAYS)
def test_a_bot_named_by_its_command_line_is_published_without_arguments(
    tmp_path, monkeypatch, kind
):
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot/bot.py").write_text(
        "import json, sys\nfor m in map(json.loads, sys.stdin):\n    if 'id' in m:\n"
        "        print(json.dumps({'id': m['id'], 'action': m.get('legal', 'a')[0]}), flush=True)"
    )
    monkeypatch.chdir(tmp_path / "bot")
    out, bots = tmp_path / "run", ["$PYTHON bot.py 'hush \"one\"'", "$PYTHON bot.py hush-two"]
    if kind == "match":
        PLAYS[kind]("$PYTHON bot.py hush-replaced", "greedy", out=out, **QUICK)
    PLAYS[kind](*bots, out=out, **QUICK)
    for history in False, True:
        page = whole(page_of(out, history))
        assert "hush" not in page and "$PYTHON bot.py …" in page
    printed = twentynine("export", out, "--history", "--out", tmp_path / "all.jsonl")
    assert "hush" not in (tmp_path / "all.jsonl").read_text() + printed.stdout
    twentynine("verify", tmp_path / "all.jsonl")
    if kind == "match":
        views = records(out, "--views", "--bot", bots[0])
        assert {each["bot"] for each in views} == {"$PYTHON bot.py …"}
        assert bots[1] in page_of(out, bot_output=True)
        write_report(out, per_entrant=tmp_path / "own")
        files = [*tmp_path.glob("own/*/*"), tmp_path / "own/entrant-folders.txt"]
        assert files[1:] and not any("hush" in whole(file.read_text()) for file in files)


def shown_seed(folder):
    return re.search(r'id="seed">(.*?)</td>', page_of(folder))[1]


@pytest.mark.parametrize(
    "state",
    [
        {"shard": Shard(1, 2)},
        {"excluded": (Exclusion("cy", "late"),)},
        {"config": {"stages": [{"name": "final"}]}},
        {"config": {"submissions": ["/entries/a"]}},
        {"gate": {"candidate": "a", "baseline": "b"}},
        {"gate": {"candidate": "a", "baseline": "b", "max_pairs": 1}},
    ],
    ids=["shard", "left out", "stages", "submissions", "stopped gate", "inconclusive gate"],
)
def test_a_seed_is_hidden_while_more_may_be_played(tmp_path, state):
    acts = {"a": greedy, "b": greedy}
    add_pairs(tmp_path, acts, ["ab"], rules=Rules(max_deals=1), seed=SEED, **state)
    assert SEED not in whole(page_of(tmp_path)) and "secret" in shown_seed(tmp_path)


@slow
def test_a_chosen_seed_and_its_requests_seeds_show_only_once_the_run_is_over(tmp_path):
    code = "import good\nfor r in good.requests(): good.answer(r, info=[r['seed'], 1234567])"
    config = write_ladder(tmp_path, [own(tmp_path, "mine", code), "greedy"], seed=SEED)
    folder = run_ladder(config, matches=2, **QUICK).folder
    seed = records(folder, "--views", "--bot", "mine")[0]["info"][0]
    assert SEED in shown_seed(folder) and str(seed) in str(replays_in(page_of(folder)))
    with Store.open(folder) as store:
        sides = store.pairings()[0].sides
    with StoreWriter.create(folder) as writer:
        writer.plan([sides], 2)
        writer.commit()
    assert not found_in(whole(page_of(folder, bot_output=True)), [SEED, str(seed)])
    infos = {json.dumps(each["info"]) for each in records(folder, "--views", "--bot", "mine")}
    assert infos == {json.dumps(["…", 1234567])}
