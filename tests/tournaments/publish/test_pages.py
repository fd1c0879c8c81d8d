"""`report --per-entrant` and `--no-bot-output`."""

import json
import re
from html import unescape

import pytest

from support.bots import own
from support.command import twentynine, write_ladder
from support.entrants import MARKS, secrets_in, speakers_in
from support.report_runs import add_pairs, greedy, replays_in
from twentynine.tournaments import InputError, run_ladder, write_report

slow = pytest.mark.slow


def folders_in(parent):
    lines = (parent / "entrant-folders.txt").read_text().splitlines()
    return {name: parent / folder for folder, name in (line.split("\t") for line in lines)}


def unpacked(file):
    page = file.read_text()
    return unescape(page) + json.dumps(replays_in(page), ensure_ascii=False)


def all_of(folder):
    return "".join(map(unpacked, folder.iterdir()))


@pytest.fixture(scope="module")
def folders(contest, tmp_path_factory):
    parent = tmp_path_factory.mktemp("entrants")
    assert twentynine("report", contest, "--per-entrant", parent).stdout == f"{parent}\n"
    return folders_in(parent)


@pytest.mark.parametrize(("name", "mark"), MARKS.items(), ids=MARKS.values())
def test_an_entrant_gets_its_own_words_with_no_rivals_and_no_secret(contest, folders, name, mark):
    folder = folders[name]
    assert speakers_in(all_of(folder)) == {mark} and not secrets_in(all_of(folder), contest)
    page = (folder / "index.html").read_text()
    assert len(replays_in(page)) == 4 and f"{mark}-thinks" in str(replays_in(page))
    assert f"{mark}-groans" in page and f"&lt;b&gt;{mark}-logs" in page
    assert f"<b>{mark}-logs … … …\n" in (folder / "log.txt").read_text()
    assert len((folder / "matches.jsonl").read_text().splitlines()) == 4


def test_one_that_was_left_out_is_told_why(contest, folders):
    assert "sent <after> the deadline" in all_of(folders["late"])
    assert "bbb-groans" in unpacked(folders["broken"] / "index.html")
    assert speakers_in(all_of(folders["broken"])) == {"bbb"}
    assert not secrets_in(all_of(folders["broken"]), contest)


def test_the_public_page_can_go_without_all_that_bots_printed(contest, tmp_path):
    (full,) = write_report(contest, out=tmp_path / "full.html", bot_output=True)
    assert all(f"{mark}-groans" in unpacked(full) for mark in MARKS.values())
    assert not secrets_in(unpacked(full), contest)
    (plain,) = write_report(contest, out=tmp_path / "plain.html")
    assert "aaa-thinks" in unpacked(plain) and not re.search("-groans|-replies", unpacked(plain))
    with pytest.raises(InputError, match="give only one"):
        write_report(contest, bot_output=True, no_bot_output=True)
    (bare,) = write_report(contest, out=tmp_path / "bare.html", no_bot_output=True)
    assert not speakers_in(unpacked(bare)) and len(replays_in(bare.read_text())) == 6
    assert all(each in unpacked(bare) for each in ("illegal", "broken", "<after> the deadline"))


@slow
def test_names_of_any_kind_get_folders_of_their_own_inside_the_one_given(tmp_path):
    names = [
        "ann",
        "Ann",
        "..",
        "../ann",
        "/",
        "রহিম",
        "করিম",
        "é",
        "e\u0301",
        "x" * 300,
        "x" * 301,
    ]
    names.append("entrant-folders.txt")
    run = add_pairs(tmp_path / "run", dict.fromkeys(names, greedy), [])
    write_report(run, per_entrant=tmp_path / "out")
    found = folders_in(tmp_path / "out")
    assert found.keys() == set(names) and found["রহিম"].name == "রহিম"
    assert len({folder.name.casefold() for folder in found.values()}) == len(names)
    assert {page.parent for page in tmp_path.rglob("*.html")} == set(found.values())


def test_a_folder_in_other_use_is_refused_before_anything_is_written(contest):
    with pytest.raises(InputError, match="broken exists and is not an entrant's report"):
        write_report(contest, per_entrant=contest.parent)
    assert not (contest.parent / "asha").exists()


@slow
def test_one_entrants_folder_can_be_written_alone(contest, tmp_path):
    write_report(contest, per_entrant=tmp_path, bot="late")
    assert list(folders_in(tmp_path)) == ["late"]
    with pytest.raises(InputError, match='no bot "lat"'):
        write_report(contest, per_entrant=tmp_path, bot="lat")


@slow
def test_a_log_is_given_without_its_secret_though_the_config_no_longer_has_that(tmp_path):
    code = "import os, sys, good\nprint('got', os.environ['WORD'], file=sys.stderr)\ngood.play()"
    bot = own(tmp_path, "gone", code)
    keys = [bot | {"env": bot["env"] | {"WORD": f"sk-Zq81{age}Vb0Lm27"}} for age in ("old", "new")]
    for first in *keys, "random":
        run = run_ladder(write_ladder(tmp_path, [first, "greedy"], rules={"max_deals": 1}))
    write_report(run, per_entrant=tmp_path / "out", history=True)
    assert "got …" in (tmp_path / "out/gone/log.txt").read_text()
    assert "sk-Zq81" not in all_of(tmp_path / "out" / "gone")


def test_a_log_that_was_written_unmasked_is_withheld_unless_it_is_asked_for(tmp_path):
    run, notes = add_pairs(tmp_path / "run", {"ann": greedy}, [], logs_masked=False), []
    (run / "logs").mkdir()
    (run / "logs/ann.log").write_text("[seat 0] sk-Zq81xVb0Lm27\n")
    write_report(run, per_entrant=tmp_path / "out", progress=notes.append)
    assert "A log is withheld" in all_of(tmp_path / "out/ann") and "--bot-output" in str(notes)
    assert "sk-Zq81" not in all_of(tmp_path / "out/ann")
    write_report(run, per_entrant=tmp_path / "out", bot_output=True)
    assert "sk-Zq81" in all_of(tmp_path / "out/ann")


@slow
def test_a_bot_in_two_teams_is_shown_nothing_of_its_partners(tmp_path):
    code = "import sys, good\nprint('{0}-logs', file=sys.stderr)\n"
    code += "for request in good.requests(): good.answer(request, info='{0}-thinks')"
    bots = [own(tmp_path, mark, code.format(mark)) for mark in ("aaa", "rrr", "sss")]
    teams = [{"name": "one", "bots": ["aaa", "rrr"]}, {"name": "two", "bots": ["aaa", "sss"]}]
    run = run_ladder(write_ladder(tmp_path, bots, teams=teams, rules={"max_deals": 1}))
    write_report(run, per_entrant=tmp_path / "out")
    heard = {name: speakers_in(all_of(each)) for name, each in folders_in(tmp_path / "out").items()}
    assert heard["aaa"] == {"aaa"} and heard["one"] == {"aaa", "rrr"}
