"""Brain areas, by their acronyms in the Allen Mouse Brain Atlas, and the groups they belong to."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from tensift.hypergraph.outputs import Hypergraph

UNKNOWN = "unknown"
OTHER = "other"
# The stems of each division's acronyms. A part or a layer adds small letters and digits.
_STEMS = {
    "visual cortex": "VISp VISl VISal VISrl VISam VISpm VISa VISli VISpl VISpor VISmma VISmmp VIS",
    "other isocortex": "FRP MO SS GU VISC AUD ACA PL ILA ORB AI RSP PTLp TEa PERI ECT Isocortex",
    "olfactory areas": "MOB AOB AON TT DP PIR NLOT COA PAA TR OLF",
    "hippocampal formation": """
        CA1 CA2 CA3 CA DG SUB ProS PRE POST PAR HATA APr ENT FC IG RHP HIP HPF""",
    "cortical subplate": "CLA EP LA BLA BMA PA CTXsp",
    "striatum": "CP ACB FS OT isl LSS LSX LS SF SH sAMY AAA BA CEA IA MEA STR",
    "pallidum": "GPe GPi SI MA MSC MS NDB TRS BST BAC PAL",
    "thalamus": """
        LGd LGv LGN LP IGL IntG SubG LD PO POL PoT SGN Eth REth PIL PP MG VPL VPM VP VAL VM VENT SPF
        SPA AV AM AD IAM IAD IMD MD SMT PR PVT PT RE Xi RH CM PCN CL PF RT MH LH PIN GEN DOR LAT ATN
        MED MTN ILM EPI TH""",
    "hypothalamus": """
        ZI A13 FF STN PSTN PST LHA LPO PeF RCH TU PH VMH DMH PVH PVa PVi PVp PVZ PVR PMd PMv MPN MPO
        MEPO AHN AHA ARH ADP AVP AVPV SO ASO NC OV PD PS PSCH SBPV SCH SFO VMPO VLPO MBO LM MM Mm
        SUM TM MEZ ME LZ HY""",
    "midbrain": """
        SC SCO IC NB SAG PBG MEV SN VTA PN RR MRN PAG PRC INC ND Su3 PRT APN MPT NOT NPC OP PPT RPF
        InCo CUN RN III MA3 EW IV Pa4 VTN AT LT DT MT PPN RAmb IF IPN IPR IPC IPA IPL IPI IPDM IPDL
        IPRL RL CLI DR MB""",
    "pons": """
        NLL PSV PB KF SOC POR DTN LTN PDTg PCG PG PRN SG SSN SUT TRN P5 Acs5 PC5 I5 CS LC LDT NI RPO
        SLC SLD""",
    "medulla": """
        AP CN DCO VCO DCN CU GR ECU NTB NTS SPVC SPVI SPVO Pa5 VI ACVI VII ACVII EV AMB DMX ECO GRN
        ICB IO IRN ISN LIN LRN MARN MDRN PARN PAS PGRN PHY NIS NR PRP PMR PPY VNC LAV MV SPIV SUV
        XII INV RM RPA RO MY""",
    "cerebellum": """
        LING CENT CUL DEC FOTU PYR UVU NOD SIM AN PRM COPY PFL FL FN IP DN VeCB VERM HEM CBX CBN
        CB""",
}
GROUPS = {group: tuple(stems.split()) for group, stems in _STEMS.items()}
_GROUP_OF = {stem: group for group, stems in GROUPS.items() for stem in stems}
_RANK = {name: rank for rank, name in enumerate([*_GROUP_OF, *GROUPS])}
_LAYERED = ("visual cortex", "other isocortex", "olfactory areas", "hippocampal formation")
_LAYER = r"(?<!CA)[1-6][ab]?([/-][1-6][ab]?)?$|(?<=CA\d)s[a-z]+$"


@cache
def _stem(area: str) -> str:
    stems = (
        area[:end] for end in range(len(area), 0, -1) if re.fullmatch(r"[a-z\d/ -]*", area[end:])
    )
    return next((stem for stem in stems if stem in _GROUP_OF), "")


def area_group(area: str) -> str:
    return _GROUP_OF.get(_stem(area), OTHER if area else UNKNOWN)


@cache
def without_layer(area: str) -> str:
    if _stem(area) in ("DG", "SUB", "ProS", "LGd"):
        return area.split("-")[0]
    return re.sub(_LAYER, "", area) if area_group(area) in _LAYERED else area


def names_of(area: str) -> set[str]:
    """The names that take in a unit of this area."""
    wider = {area_group(area), without_layer(area).split("-")[0]} if _stem(area) else set()
    return {area, without_layer(area), *wider} - {""}


def in_order(areas: Iterable[str]) -> list[str]:
    """The distinct areas or groups: known ones side by side with their kin, then the rest."""

    def rank(name: str) -> tuple[int, bool, str]:
        return _RANK.get(_stem(name) or name, len(_RANK)), name in ("", OTHER, UNKNOWN), name

    return sorted(set(areas), key=rank)


def node_areas(graph: Hypergraph, *, grouped: bool = False) -> list[str]:
    """Each node's area less its layer, or its area's group."""
    areas = graph.areas or [""] * len(graph.nodes)
    return [area_group(area) if grouped else without_layer(area) or UNKNOWN for area in areas]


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
