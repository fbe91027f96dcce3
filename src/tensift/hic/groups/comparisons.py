"""Which cells are compared with which, so that the comparison is a fair one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.errors import InputError
from tensift.hic.groups.pool import MAX_GROUPS
from tensift.hic.outputs.cell_table import Metadata, column_of, groups_of
from tensift.hic.read.metadata import contrasted
from tensift.hic.settings import MetadataSettings
from tensift.wording import natural_key
from tensift.zits.default.model import DefaultParameters
from tensift.zits.fit import fit_zits, overlapping
from tensift.zits.likelihood import Array
from tensift.zits.mixture import one_hot
from tensift.zits.model import FittedModel, positions_among

REST = "all others"
ONE_TYPE = (
    "No difference was tested between {groups}: they are parts of one group of cells, which only "
    "the number that you asked for cuts apart. Any such cut differs by construction."
)
ONE_CHROMOSOME = (
    "No difference was tested between the clusters. They overlap, so they must be found on other "
    "chromosomes than those tested, and only one was modelled."
)


class Comparison(NamedTuple):
    name: str
    other_name: str
    groups: Array  # masks of the groups
    other_groups: Array


class Fold(NamedTuple):
    chroms: tuple[str, ...]
    labels: Array  # each cell's group when these are tested, or -1


@dataclass(frozen=True, eq=False)
class Design:
    names: tuple[str, ...]
    folds: list[Fold]
    comparisons: list[Comparison]
    samples: Array | None  # each cell's, or -1
    cautions: tuple[str, ...] = ()


def design_from(
    contacts: Contacts,
    model: FittedModel,
    metadata: Metadata,
    settings: MetadataSettings,
    types: list[str],
) -> Design:
    """The comparisons that the user asks for. A contrast may name the `types` of the clusters."""
    groups, contrast = (
        groups_of(contacts, model, metadata, settings.groups),
        settings.contrast or (),
    )
    samples = column_of(metadata, settings.sample, model.cells) if settings.sample else None
    if settings.groups in metadata:
        return design_of(contacts, groups, contrast, samples)
    asked = {name.casefold() for name in contrast}
    named = {f"cluster_{n}": name for n, name in enumerate(types) if name.casefold() in asked}
    groups = [named.get(group, group) for group in groups]
    return for_clusters(design_of(contacts, groups, contrast, samples), contacts, model)


def design_of(
    contacts: Contacts,
    groups: Sequence[str],
    contrast: Sequence[str] = (),
    samples: Sequence[str] | None = None,
) -> Design:
    """Each group against the rest, or the two of `contrast`. The group "" is left out."""
    names = tuple(sorted(set(groups) - {""}, key=natural_key))
    if len(names) > MAX_GROUPS:
        raise InputError(
            f"The cells fall in {len(names):,} groups, and the limit is {MAX_GROUPS}. Give "
            "--groups a column that names cell types or the like."
        )
    masks = np.eye(len(names), dtype=bool)
    pairs = [(0, 1)] * (len(names) == 2)
    if contrast:
        pairs = [contrasted(contrast, names)]
    comparisons = [Comparison(names[a], names[b], masks[a], masks[b]) for a, b in pairs]
    if not pairs and len(names) > 2:
        comparisons = [
            Comparison(name, REST, own, ~own) for name, own in zip(names, masks, strict=True)
        ]
    fold = Fold(contacts.bins.modelled_chroms, positions_among(names, groups))
    sample = None if samples is None else positions_among(sorted(set(samples) - {""}), samples)
    return Design(names, [fold], comparisons, sample)


def for_clusters(design: Design, contacts: Contacts, model: FittedModel) -> Design:
    """Clusters were drawn from the contacts that are to be tested.

    Where they lie far apart, no locus decides a cell's cluster. Otherwise they are found anew on
    each half of the chromosomes, and compared on the other half.
    """
    labels = design.folds[0].labels
    if not design.comparisons:
        return design
    members = one_hot(labels).T @ one_hot(model.labels, model.n_clusters) > 0
    fitted = model.parameters
    if isinstance(fitted, DefaultParameters) and fitted.kinds:
        kinds = members @ one_hot(np.array(fitted.kinds)[model.cluster_order]) > 0
        alike = [
            c for c in design.comparisons if kinds[c.groups | c.other_groups].any(axis=0).sum() < 2
        ]
        if alike:
            caution = ONE_TYPE.format(
                groups="the clusters"
                if alike[0].other_name == REST
                else f"{alike[0].name} and {alike[0].other_name}"
            )
            return replace(design, comparisons=[], cautions=(caution,))
        if not overlapping(model):
            return design
    chroms = contacts.bins.modelled_chroms
    if len(chroms) < 2:
        return replace(design, comparisons=[], cautions=(ONE_CHROMOSOME,))
    group_of = np.append(np.where(members.any(axis=0), members.argmax(axis=0), -1), -1)
    folds = []
    for tested, others in ((chroms[::2], chroms[1::2]), (chroms[1::2], chroms[::2])):
        anew = group_of[_clusters_on(others, contacts, model)]
        folds.append(Fold(tested, np.where(labels < 0, -1, anew)))
    return replace(design, folds=folds)


def _clusters_on(chroms: tuple[str, ...], contacts: Contacts, model: FittedModel) -> Array:
    """Labels from these chromosomes alone, numbered as the clusters that they match best."""
    from scipy.optimize import linear_sum_assignment

    bins, count = contacts.bins, len(np.unique(model.labels[model.labels >= 0]))
    chosen = np.isin(bins.chrom_of_bin, [bins.index(chrom) for chrom in chroms])
    part = replace(contacts, bins=replace(bins, mappable=bins.mappable & chosen))
    count = min(count, int(np.count_nonzero(part.usable_counts())))
    batches = model.batch.astype(str).tolist()
    labels = fit_zits(part, replace(model.settings, n_clusters=count), batches).labels
    shared = one_hot(labels).T @ one_hot(model.labels, model.n_clusters)
    return np.append(linear_sum_assignment(shared, maximize=True)[1], -1)[labels]
