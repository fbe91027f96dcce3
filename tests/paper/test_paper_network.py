from itertools import combinations

import numpy as np
import pytest

from tensift import InputError
from tensift.ising.hypergraphs import node_degrees
from tensift.paper import network
from tensift.paper.network import read_triangles


def edge_list(tmp_path, pairs, header="", separator=","):
    path = tmp_path / "edges.csv"
    path.write_text(header + "".join(f"{a}{separator}{b}\n" for a, b in pairs))
    return path


@pytest.mark.parametrize(
    ("header", "separator"),
    [
        ("", ","),
        ("from;to\n", ";"),
        ("", " "),
        ("# A network, as of May\n# FromNodeId\tToNodeId\n", "\t"),
    ],
)
def test_triangles_equal_the_adjacency_matrixs_count(tmp_path, header, separator):
    adjacency = np.triu(np.random.default_rng(0).random((30, 30)) < 0.3, 1).astype(int)
    adjacency += adjacency.T
    pairs = np.argwhere(adjacency + np.eye(30))  # each twice, and everyone their own friend
    triangles = read_triangles(edge_list(tmp_path, pairs, header, separator), None)
    expected = np.diag(np.linalg.matrix_power(adjacency, 3)) // 2
    degrees = node_degrees(triangles, np.count_nonzero(expected))
    assert sorted(degrees) == sorted(expected[expected > 0])


def test_the_subgraph_is_connected(tmp_path):
    cliques = [*combinations("abcde", 2), *combinations("fghij", 2), *combinations("klmnopqr", 2)]
    assert read_triangles(edge_list(tmp_path, cliques), 7) == list(combinations(range(7), 3))


def test_lastfm_has_its_known_triangles(shared_data):
    assert len(read_triangles(shared_data / "lastfm" / "user_friends.dat", None)) == 19_690


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [([(1, 2), (2, 3), (3, 4)], "too few triangles"), ([(1, 2), (2, ""), (3, 4)], "two names")],
)
def test_useless_edge_lists_are_refused(tmp_path, pairs, cause):
    with pytest.raises(InputError, match=cause):
        read_triangles(edge_list(tmp_path, pairs), 100)


def test_too_many_triangles_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(network, "MOST_TRIANGLES", 10)
    with pytest.raises(InputError, match="more than 10"):
        read_triangles(edge_list(tmp_path, combinations(range(9), 2)), None)


def test_a_wrong_sign_counts_against_precision_and_recall():
    truth = {(0, 1, 2): 0.5, (0, 1, 3): 0.5, (4, 5, 6): -1.0}
    found = {(0, 1, 2): 0.4, (0, 1, 3): -0.4, (0, 4, 5): 0.1}
    rows = network.scores(found, truth, node_degrees(truth, 7), "paper")
    assert [(r["measure"], r["least_degree"], r["value"], r["out_of"]) for r in rows] == [
        ("precision", 2, 1, 3),
        ("recall", 1, 0, 1),
        ("recall", 2, 1, 2),
    ]
