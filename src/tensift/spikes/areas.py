"""Brain areas, by their acronyms in the Allen Mouse Brain Atlas, and the groups they belong to."""

from collections import Counter
from collections.abc import Iterable

from tensift.hypergraph.outputs import Hypergraph

UNKNOWN = "unknown"
OTHER = "other"
GROUPS = {
    "visual cortex": (
        "VISp", "VISl", "VISal", "VISrl", "VISam", "VISpm", "VISa", "VISli", "VISpl", "VISpor",
        "VISmma", "VISmmp", "VIS",
    ),
    "hippocampal formation": (
        "CA1", "CA2", "CA3", "CA", "DG", "SUB", "ProS", "PRE", "POST", "PAR", "HATA", "APr", "ENTl",
        "ENTm", "HIP", "HPF",
    ),
    # The zona incerta (ZI) is not here: the atlas puts it in the hypothalamus.
    "thalamus": (
        "LGd", "LGv", "LGN", "LP", "IGL", "IntG", "LD", "PO", "POL", "PoT", "SGN", "Eth", "PIL",
        "PP", "MGd", "MGm", "MGv", "VPL", "VPM", "VL", "VAL", "RT", "TH",
    ),
}  # fmt: skip
_GROUP_OF = {area: group for group, areas in GROUPS.items() for area in areas}
_RANK = {name: rank for rank, name in enumerate([*_GROUP_OF, *GROUPS])}


def area_group(area: str) -> str:
    return _GROUP_OF.get(area, OTHER if area else UNKNOWN)


def in_order(areas: Iterable[str]) -> list[str]:
    """The distinct areas or groups: known ones side by side with their kin, then the rest."""

    def rank(name: str) -> tuple[int, bool, str]:
        return _RANK.get(name, len(_RANK)), name in ("", OTHER, UNKNOWN), name

    return sorted(set(areas), key=rank)


def node_areas(graph: Hypergraph, *, grouped: bool = False) -> list[str]:
    """Each node's area, or its area's group."""
    areas = graph.areas or [""] * len(graph.nodes)
    return [area_group(area) if grouped else area or UNKNOWN for area in areas]


def area_shares(graph: Hypergraph, *, grouped: bool = False) -> dict[str, float]:
    """Each area's share of the places in hyperedges: one of order k has k places."""
    areas = node_areas(graph, grouped=grouped)
    return _shares(areas[node] for edge in graph.couplings for node in edge)


def unit_shares(graph: Hypergraph, *, grouped: bool = False) -> dict[str, float]:
    """Each area's share of the nodes: its share of hyperedges, if areas did not matter."""
    return _shares(node_areas(graph, grouped=grouped))


def _shares(areas: Iterable[str]) -> dict[str, float]:
    counts = Counter(areas)
    return {area: counts[area] / counts.total() for area in in_order(counts)}
