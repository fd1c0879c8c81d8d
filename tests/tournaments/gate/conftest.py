import pytest

from support.repos import commit, project


@pytest.fixture
def repo(tmp_path):
    ignored = ".venv\nnode_modules\n*.bin\nbuild/\n/bot\n__pycache__\nmemory*\n"
    return commit(tmp_path.resolve() / "my repo", {**project(), ".gitignore": ignored})
