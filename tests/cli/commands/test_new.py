"""`twentynine new`. The starters themselves are played in tests/bots."""

import os

import pytest

from support.command import short_of_room, twentynine
from support.manual import ROOT
from twentynine.bots.starters.scaffold import STARTERS, gitignore_addition, write_starter
from twentynine.tournaments.config.load import load_config


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("lang", STARTERS)
def test_a_starter_is_all_its_files_and_a_ladder_against_the_house_bots(lang, tmp_path):
    write_starter(tmp_path / "ace", lang)
    shipped = {n for n in contents(ROOT / "bots" / "starters" / lang) if "__pycache__" not in n}
    assert contents(tmp_path / "ace").keys() == shipped | {"ladder.yaml", ".gitignore"}
    config = load_config(tmp_path / "ace" / "ladder.yaml")
    assert [bot.name for bot in config.bots] == ["ace", "greedy", "random"]
    assert config.bots[0].build == STARTERS[lang].build


@pytest.mark.parametrize("name", ["greedy", "007", "no", "a: b #c", "তাস", "-x"])
def test_a_folder_name_that_would_mislead_is_not_the_bots_name(name, tmp_path):
    write_starter(tmp_path / name, "python")
    assert load_config(tmp_path / name / "ladder.yaml").bots[0].name == "mine"


@pytest.mark.parametrize("name", ["ladder.yaml", "src/main.rs", "Cargo.toml", "src"])
def test_with_a_file_in_the_way_nothing_is_written(name, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("my own")
    assert name in twentynine("new", tmp_path, "--lang", "rust", status=2).stderr
    assert contents(tmp_path) == {name: b"my own"}


def test_a_dangling_link_is_not_written_through(tmp_path):
    (tmp_path / "bot.py").symlink_to(tmp_path / "elsewhere")
    assert "already has bot.py" in twentynine("new", tmp_path, status=2).stderr
    assert not (tmp_path / "elsewhere").exists()


def test_it_fits_into_a_repository_that_has_a_gitignore(tmp_path):
    (tmp_path / ".gitignore").write_text("my own")
    said = twentynine("new", ".", cwd=tmp_path).stdout
    assert "cd " not in said and "Wrote .github/workflows/gate.yml" in said
    files = {".gitignore", "bot.py", "ladder.yaml", ".github/workflows/gate.yml"}
    assert contents(tmp_path).keys() == files
    assert (tmp_path / ".gitignore").read_text() == "my own\nruns/\n__pycache__/\n"


@pytest.mark.parametrize(
    ("old", "added"),
    [
        (b"", b"runs/\n/target/\n"),
        (b"caf\xe9\r\ntarget\r\n", b"runs/\r\n"),
        (b"/runs\ntarget/", b""),
        ("a\n".encode("utf-16"), b""),
    ],
)
def test_a_gitignore_keeps_its_bytes_and_gains_only_what_it_lacks(tmp_path, old, added):
    (tmp_path / ".gitignore").write_bytes(old)
    assert gitignore_addition(tmp_path / ".gitignore", "rust") == added


@pytest.mark.parametrize("room", [0, 500])
def test_a_full_disk_leaves_nothing_in_the_way_of_the_next_try(tmp_path, room):
    twentynine("new", tmp_path, "--lang", "rust", status=2, **short_of_room(room))
    assert not contents(tmp_path)
    twentynine("new", tmp_path, "--lang", "rust")


def test_a_full_disk_leaves_no_half_line_in_a_gitignore(tmp_path):
    (tmp_path / ".gitignore").write_text(old := "#" * 99_999 + "\n")
    assert "can't add runs/" in twentynine("new", tmp_path, **short_of_room(100_002)).stderr
    assert (tmp_path / ".gitignore").read_text() == old


def test_a_workflow_that_exists_is_left_alone(tmp_path):
    (path := tmp_path / ".github/workflows/gate.yml").parent.mkdir(parents=True)
    path.write_text("my own")
    assert "no workflow was written" in twentynine("new", tmp_path).stderr
    assert path.read_text() == "my own" and (tmp_path / "bot.py").exists()


def test_a_folder_that_cannot_be_made_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    assert "can't write in" in twentynine("new", tmp_path / "file" / "bot", status=2).stderr


def test_the_search_bot_is_refused_in_a_language_that_lacks_it(tmp_path):
    assert "use --lang javascript" in twentynine("new", tmp_path, "--search", status=2).stderr
    assert not contents(tmp_path)


def test_a_missing_toolchain_is_named(tmp_path):
    env = os.environ | {"PATH": str(tmp_path)}
    assert "needs go" in twentynine("new", tmp_path, "--lang", "go", env=env).stderr
