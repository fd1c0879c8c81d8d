import shutil

import pytest

from twentynine.tournaments.git import GitError, git

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def test_a_hooks_variables_never_reach_git_but_the_users_settings_do(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "another"))
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'our.test=inherited'")
    git(tmp_path, "init")
    assert [path.name for path in tmp_path.iterdir()] == [".git"]
    assert git(tmp_path, "config", "our.test") == "inherited"


def test_a_failure_gives_gits_reason(tmp_path):
    git(tmp_path, "init")
    with pytest.raises(GitError, match=r"git failed in .*/elsewhere"):
        git(tmp_path, "check-ignore", "/elsewhere")
