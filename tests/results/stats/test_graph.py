from random import Random

import numpy as np

from twentynine.results.stats.ratings import Graph


def test_paths_and_components_are_those_that_matrix_powers_give():
    random = Random(29)
    for _ in range(200):
        size = random.randint(1, 9)
        edges = [(random.randrange(size), random.randrange(size)) for _ in range(size * 3 // 2)]
        steps = np.eye(size)
        steps[tuple(zip(*edges, strict=True))] = 1
        reach, graph = np.linalg.matrix_power(steps, size) > 0, Graph(size, edges)
        assert graph.reached_from(0) == set(np.flatnonzero(reach[0]))
        assert graph.reaching(0) == set(np.flatnonzero(reach[:, 0]))
        sets = {tuple(np.flatnonzero(row)) for row in reach & reach.T}
        assert set(map(tuple, graph.components())) == sets


def test_a_long_chain_needs_no_recursion():
    assert len(Graph(5000, zip(range(4999), range(1, 5000), strict=True)).components()) == 5000
