from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

from tensift import InputError, recovery_conditions, sample_ising
from tensift.ising.hypergraphs import random_regular, signed_couplings


def test_a_lone_hyperedge_has_its_known_values():
    couplings = {(0, 1, 2): 0.5}
    found = recovery_conditions(couplings, sample_ising(couplings, 4, 100_000, random_state=0))
    assert found.c_min == pytest.approx(1 / (4 * np.cosh(0.5) ** 2), rel=1e-3)
    assert found.incoherence < 0.02
    assert found.d_max == pytest.approx(1, abs=0.02)
    assert found.penalty == pytest.approx(8 * np.sqrt(np.log(3) / 100_000), rel=0.05)
    assert found.hold


@pytest.mark.parametrize("order", [2, 3, 4])
def test_values_equal_a_plain_reference(order):
    couplings = signed_couplings(random_regular(8, order, 2, 0), 0.4, 0)
    x = sample_ising(couplings, 8, 500, random_state=0)
    least, largest, leaks = [], [], []
    for r in {node for edge in couplings for node in edge}:
        sets = list(combinations(np.delete(range(8), r), order - 1))
        features = x[:, sets].prod(axis=2).astype(float)
        b = np.array([2 * couplings.get(tuple(sorted((r, *s))), 0) for s in sets])
        fisher = features.T * expit(features @ b) * expit(-features @ b) @ features / 500
        inside = fisher[b != 0][:, b != 0]
        least.append(np.linalg.eigvalsh(inside)[0])
        largest.append(np.linalg.norm(features, 2) ** 2 / 500)
        leaks.append(np.linalg.norm(fisher[b == 0][:, b != 0] @ np.linalg.inv(inside), np.inf))
    found = recovery_conditions(couplings, x)
    expected = (min(least), max(largest), max(leaks))
    assert (found.c_min, found.d_max, found.incoherence) == pytest.approx(expected, rel=1e-3)
    assert not found.hold


def test_duplicated_columns_fail_the_conditions():
    x = sample_ising({}, 4, 200, random_state=0)[:, [0, 1, 1, 2]]
    found = recovery_conditions({(0, 1): 0.3, (0, 2): 0.3}, x)
    assert (found.c_min, found.incoherent, found.penalty) == (0, False, np.inf)


@pytest.mark.parametrize(
    ("couplings", "shape", "cause"),
    [
        ({}, (9, 4), "one order"),
        ({(0, 1): 1, (0, 1, 2): 1}, (9, 4), "one order"),
        ({(0, 1, 2, 3): 1}, (999, 150), "limit"),
    ],
)
def test_requests_outside_the_theory_are_refused(couplings, shape, cause):
    with pytest.raises(InputError, match=cause):
        recovery_conditions(couplings, np.ones(shape))
