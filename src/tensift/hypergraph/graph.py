"""A fitted hypergraph with its nodes' names and areas, as figures and summaries need it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tensift.containers.samples import Samples
from tensift.ising.result import IsingFit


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


def fitted_hypergraphs(
    all_samples: Sequence[Samples], fits: Sequence[IsingFit]
) -> list[Hypergraph]:
    """The hypergraphs of the stimuli that were fitted, or of all if none was."""
    graphs = [Hypergraph.of(*result) for result in zip(all_samples, fits, strict=True)]
    return [graph for graph in graphs if not graph.skipped] or graphs


def order_name(order: int) -> str:
    return {2: "pairs", 3: "triples"}.get(order, f"{order}-way")
