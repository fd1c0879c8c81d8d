import subprocess
import sys

import pytest

from twentynine.tournaments.config.patterns import find, matcher


@pytest.mark.parametrize(
    ("pattern", "matched", "missed"),
    [
        ("*.py", "a.py", ".a.py"),
        (".*", ".a", "a"),
        ("**/a", "b/c/a", "b/.c/a"),
        ("[!a]", "b", "a"),
        ("[^a]", "a", "b"),
        (r"a\*", r"a\b", "a*"),
        ("[[:alpha:]]", "a]", "a"),
        ("{a,b}*", "{a,b}", "a"),
        ("*a" * 30 + "b", "a" * 200 + "b", "a" * 200),  # which a plain regex would never finish
    ],
)
def test_finding_and_matching_read_a_pattern_alike(tmp_path, pattern, matched, missed):
    for name in (matched, missed):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    parts = pattern.split("/")
    assert find(tmp_path, parts) == [tmp_path / matched]
    assert matcher(parts)(matched) and not matcher(parts)(missed)


def test_two_stars_follow_no_link_and_a_dead_link_is_not_found(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/bot.yaml").touch()
    (tmp_path / "a/loop").symlink_to("..")
    (tmp_path / "bot.yaml").symlink_to("missing")
    assert find(tmp_path, ["**", "bot.yaml"]) == [tmp_path / "a/bot.yaml"]


def test_wcmatch_is_loaded_only_for_a_pattern():
    code = """
import sys, twentynine.tournaments.config.load, twentynine.tournaments.frozen.version
print("wcmatch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code]) == b"False\n"
