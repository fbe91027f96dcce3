"""Directed connections as a file, a table and words. Units are places in the recording's list."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from tensift.containers.spikes import Recording
from tensift.hypergraph.methods_text import error_control
from tensift.hypergraph.outputs import Hypergraph
from tensift.hypergraph.summary import brief_table
from tensift.ising.result import join_names
from tensift.ising.settings import LevelSettings
from tensift.report.summary import Summary
from tensift.wording import counted

CAUTION = (
    "A directed connection is a peak or trough that looks like a synapse's. Common input with "
    "unequal delays, a strong chain through a third neuron, or one neuron sorted into two units "
    "can look the same: check the correlograms. Weak inhibition of quiet units is often missed."
)


@dataclass(frozen=True)
class Connection:
    pre: tuple[int, ...]
    post: int
    correlogram: tuple[int, ...]
    weight: float  # extra spikes of `post` for each spike of `pre`, or coincidence of the two
    lag_ms: float
    se: float
    p_value: float


@dataclass(frozen=True)
class Connections:
    units: tuple[int, ...] = ()  # those that were tested
    lags_ms: tuple[float, ...] = ()
    found: tuple[Connection, ...] = ()  # single inputs first, and the clearest first
    joint_candidates: int = 0
    skipped: str = ""

    def save(self, path: Path) -> None:
        path.write_bytes(msgspec.json.encode(self))

    @classmethod
    def load(cls, path: Path) -> Connections:
        return msgspec.json.decode(path.read_bytes(), type=cls)

    def graph(self, recording: Recording) -> Hypergraph:
        """For figures. Each coupling is of one input, and then its target."""
        place = {unit: index for index, unit in enumerate(self.units)}
        names, areas = (
            tuple(own[unit] for unit in self.units) for own in (recording.units, recording.areas)
        )
        couplings: dict[tuple[int, ...], float] = {
            (place[own.pre[0]], place[own.post]): own.weight
            for own in self.found
            if len(own.pre) == 1
        }
        return Hypergraph("Directed connections", names, areas, couplings)

    def table(self, recording: Recording) -> dict[str, list[Any]]:
        def named(names: tuple[str, ...], suffix: str) -> dict[str, list[Any]]:
            pre = [[names[unit] for unit in own.pre] for own in self.found]
            return {
                f"pre{suffix}": [join_names(own) if any(own) else "" for own in pre],
                f"post{suffix}": [names[own.post] for own in self.found],
            }

        numbers = {
            name: [getattr(own, name) for own in self.found]
            for name in ("weight", "lag_ms", "se", "p_value")
        }
        return named(recording.units, "") | numbers | named(recording.areas, "_area")

    def summary(self, recording: Recording, settings: LevelSettings) -> Summary:
        if self.skipped:
            return Summary("", [f"Directed connections were not sought. {self.skipped}"])
        signs = [own.weight > 0 for own in self.found if len(own.pre) == 1]
        joint = len(self.found) - len(signs)
        finding = (
            f"Directed connections among {len(self.units):,} units, over the whole recording: "
            f"{sum(signs):,} excitatory and {len(signs) - sum(signs):,} inhibitory, with "
            f"{error_control(settings, 'one')}."
        )
        if self.joint_candidates:
            finding += (
                f" Of {counted(self.joint_candidates, 'pair')} of inputs to one target, {joint:,} "
                "drive it more or less together than their separate effects explain."
            )
        methods = (
            "Directed connections were tested on each pair's cross-correlogram over ±25 ms, by the "
            "likelihood ratio for a synaptic kernel beside a smooth background, a peak of common "
            "input, the opposite synapse and the correlogram of shifted trials. Units that shared "
            "a refractory period were taken for one neuron, and not paired. Coincidences of two "
            "inputs within 5 ms were compared with both the sum and the product of their effects."
        )
        note = (
            "The weight is the target's extra spikes for each spike, or coincidence, of its inputs."
        )
        table = brief_table("Directed connections", self.table(recording), "connections.tsv", note)
        return Summary(
            "", [finding], [CAUTION] * bool(self.found), finding_tables=table, methods=methods
        )
