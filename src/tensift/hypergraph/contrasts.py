"""Two groups of rows, compared: which two, the table of their differences, and its summary."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensift.containers.samples import Samples
from tensift.errors import InputError, listing
from tensift.hypergraph.methods_text import error_control
from tensift.hypergraph.summary import brief_table
from tensift.ising.fit import contrast_samples
from tensift.ising.result import Difference, join_names
from tensift.ising.settings import IsingSettings
from tensift.report.summary import Summary
from tensift.tables import as_number
from tensift.wording import counted, natural_key


def two_groups(wanted: tuple[str, str] | None, present: Collection[str]) -> tuple[str, str]:
    """`45` also names `45.0`, and letter case matters only where it tells values apart."""
    names = sorted(set(present) - {""}, key=natural_key)
    if wanted is None and len(names) != 2:
        raise InputError(f"The groups are: {listing(names)}. Name two with --contrast.")

    def meant(word: str) -> str:
        alike = [
            n for n in names if n.casefold() == word.casefold() or as_number(n) == as_number(word)
        ]
        if word not in names and len(alike) != 1:
            raise InputError(
                f"--contrast names '{word}', but the groups are: {listing(names)}. Choose their "
                "column with --groups."
            )
        return word if word in names else alike[0]

    first, second = map(meant, wanted or names)
    if first == second:
        raise InputError(f"--contrast names '{first}' twice. Name two groups.")
    return first, second


@dataclass(frozen=True)
class Contrast:
    samples: Samples
    names: tuple[str, str]
    differences: list[Difference]

    @classmethod
    def of(
        cls, samples: Samples, wanted: tuple[str, str] | None, settings: IsingSettings
    ) -> Contrast:
        names = two_groups(wanted, samples.group_names)
        first, second = (
            np.asarray(samples.groups) == samples.group_names.index(name) for name in names
        )
        samples = samples.select(first | second)
        return cls(samples, names, contrast_samples(samples, first[first | second], settings))

    def table(self) -> dict[str, list[Any]]:
        found = self.differences

        def column(name: str) -> dict[str, list[Any]]:
            return {name: [getattr(own, name) for own in found]}

        def joined(names: tuple[str, ...]) -> list[str]:
            return [
                join_names(names[node] for node in own.nodes) if any(names) else "" for own in found
            ]

        return {
            "order": [len(own.nodes) for own in found],
            "nodes": joined(self.samples.nodes),
            **column("weight_a"),
            **column("weight_b"),
            "difference": [own.weight_a - own.weight_b for own in found],
            **column("se"),
            **column("p_value"),
            **column("significant"),
            **column("selection_bias"),
            "group_a": [self.names[0]] * len(found),
            "group_b": [self.names[1]] * len(found),
            **({"areas": joined(self.samples.areas)} if self.samples.areas else {}),
        }

    def summary(self, settings: IsingSettings) -> Summary:
        passed = sum(own.significant for own in self.differences)
        nodes = counted(len(self.samples.nodes), "unit" if self.samples.areas else "column")
        finding = (
            f"{self.names[0]} against {self.names[1]}, on the same {nodes}: of "
            f"{counted(len(self.differences), 'hyperedge')} found in either, {passed:,} differ, "
            "with "
            f"{error_control(settings, 'difference')}."
        )
        methods = (
            "For the contrast, each group was searched on its own, and all hyperedges found in "
            "either were estimated in both. Each difference was tested conditionally on the mean "
            "of the two weights and on the hyperedge's having been selected."
        )
        methods += " Each unit was first thinned to equal rates." * bool(self.samples.areas)
        shown = {
            name: own
            for name, own in self.table().items()
            if not name.startswith(("group", "selection"))
        }
        note = "a is {}, and b is {}. p-values allow for the choice of hyperedges.".format(
            *self.names
        )
        return Summary(
            "",
            [finding],
            finding_tables=brief_table("Contrast", shown, "contrasts.tsv", note),
            methods=methods,
        )
