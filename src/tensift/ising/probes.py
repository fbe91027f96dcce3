"""The features with which one node's regression is probed for a hyperedge.

Any function of the other nodes gives a valid test. These are chosen for robustness and power.
"""

import numpy as np

from tensift.ising.hypergraphs import Edge
from tensift.ising.model import Model


class ProbeFeatures:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._higher_pulls: dict[int, np.ndarray] = {}

    def of(self, node: int, edge: Edge) -> np.ndarray:
        """The products of all subsets of the other nodes. The last, of all of them, is tested.

        Nodes are centred within strata, so that a pair whose coupling follows the stimulus does not
        pass for a triple with every unit that follows it too.
        """
        others = [other for other in edge if other != node]
        if len(others) == 1:
            return self._unexplained(others[0], node)[None]
        features = np.empty((2 ** len(others) - 1, self.model.rows.n_rows), np.float32)
        for place, other in enumerate(others):
            made = 2**place - 1
            features[made] = self.model.centred[other]
            np.multiply(features[:made], features[made], out=features[made + 1 : 2 * made + 1])
        features[-1] = 1
        for other in others:
            features[-1] *= self._emphasised(other, node, 1 / len(others))
        return features

    def _unexplained(self, partner: int, node: int) -> np.ndarray:
        """The partner, less what its hyperedges without `node` predict.

        A weak pair that went undetected then cannot be credited to a neighbour of its true owner.
        """
        model, fit = self.model, self.model.nodes[partner]
        odds = fit.odds
        if shared := [edge for edge in fit.theta if node in edge]:
            theta = np.array([fit.theta[edge] for edge in shared], np.float32)
            rests = [tuple(other for other in edge if other != node) for edge in shared]
            pull = (theta @ model.features(partner, rests)) * model.centred[node]
            odds = model.nudged(partner, odds, -pull)
        return 2 * model.residual(partner, odds)

    def _emphasised(self, partner: int, node: int, share: float) -> np.ndarray:
        """The partner, plus a share of what its larger hyperedges without `node` predict.

        With a share of 1/(k-1), the k nodes' scores add up to that of the full likelihood, to first
        order. Pairs are left out: in real data they carry the activity that all units share.
        """
        centred = self.model.centred[partner]
        edges = [edge for edge in self.model.nodes[partner].theta if len(edge) > 2]
        shared = [edge for edge in edges if node in edge]
        if len(shared) == len(edges):
            return centred
        if partner not in self._higher_pulls:
            self._higher_pulls[partner] = self._pull(partner, edges)
        pull = self._higher_pulls[partner]
        if shared:
            pull = pull - self._pull(partner, shared)
        return centred + share * self.model.variances[partner] * np.tanh(pull / 2)

    def _pull(self, node: int, edges: list[Edge]) -> np.ndarray:
        theta = np.array([self.model.nodes[node].theta[edge] for edge in edges], np.float32)
        return theta @ self.model.features(node, edges)
