"""A fitted hypergraph with its nodes' names and areas, as figures and summaries need it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tensift.containers.samples import Samples
from tensift.ising.result import IsingFit
from tensift.spikes.areas import UNKNOWN, area_group, in_order


@dataclass(frozen=True)
class Hypergraph:
    title: str
    nodes: tuple[str, ...]
    areas: tuple[str, ...] = ()  # one for each node, or none
    couplings: Mapping[tuple[int, ...], float] = field(default_factory=dict)
    skipped: bool = False

    @classmethod
    def of(cls, samples: Samples, fit: IsingFit) -> "Hypergraph":
        skipped = bool(samples.skipped or fit.skipped)
        return cls(samples.name, samples.nodes, samples.areas, fit.couplings, skipped)

    def labels(self, *, grouped: bool = False) -> list[str]:
        """Each node's area, or its area's group."""
        areas = self.areas or [""] * len(self.nodes)
        return [area_group(area) if grouped else area or UNKNOWN for area in areas]

    def area_shares(self, *, grouped: bool = False) -> dict[str, float]:
        """Each area's share of the places in hyperedges: one of order k has k places."""
        labels = self.labels(grouped=grouped)
        return _shares(labels[node] for edge in self.couplings for node in edge)

    def unit_shares(self, *, grouped: bool = False) -> dict[str, float]:
        """Each area's share of the nodes: its share of hyperedges, if areas did not matter."""
        return _shares(self.labels(grouped=grouped))


def fitted_hypergraphs(
    all_samples: Sequence[Samples], fits: Sequence[IsingFit]
) -> list[Hypergraph]:
    """The hypergraphs of the stimuli that were fitted, or of all if none was."""
    graphs = [Hypergraph.of(*result) for result in zip(all_samples, fits, strict=True)]
    return [graph for graph in graphs if not graph.skipped] or graphs


def _shares(labels: Iterable[str]) -> dict[str, float]:
    counts = Counter(labels)
    return {label: counts[label] / counts.total() for label in in_order(counts)}


def order_name(order: int) -> str:
    return {2: "pairs", 3: "triples"}.get(order, f"{order}-way")
