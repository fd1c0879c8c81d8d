from importlib.util import find_spec

import pytest


@pytest.fixture(scope="session")
def search():
    if not find_spec("numba"):
        pytest.skip("needs numba")
    from twentynine.bots.expert.search import Search

    return Search()
