"""Fits a tensor Ising model by either method, around the columns that cannot take part."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from tensift.containers.samples import Samples
from tensift.errors import InputError, listing
from tensift.ising.inputs import label_codes, trial_labels
from tensift.ising.result import (
    Difference,
    Hyperedge,
    IsingFit,
    Piece,
    dependence_note,
    replication,
)
from tensift.ising.settings import NO_COMPLETE_ROW, NO_CONTRAST, IsingSettings

if TYPE_CHECKING:
    from tensift.ising.default.rows import Rows

# Threads are ours to hand out, and the rounding of one BLAS thread does not depend on their number.
BLAS = ThreadpoolController()


def fit_share(
    all_samples: Sequence[Samples], settings: IsingSettings, part: int = 0, parts: int = 1
) -> list[Piece]:
    """One of `parts` shares of the fits and the controls. The largest are dealt out first."""
    _check_work([samples.x for samples in all_samples if not samples.skipped], settings)
    tasks = [
        (place, is_control)
        for place, samples in sorted(enumerate(all_samples), key=lambda own: -own[1].x.size)
        for is_control in (False, True)[: 1 + (samples.control is not None and not samples.skipped)]
    ]
    return [
        Piece(place, is_control, _fit_one(all_samples[place], is_control, settings))
        for place, is_control in tasks[part::parts]
    ]


def fit_ising(
    signs: np.ndarray,
    settings: IsingSettings,
    trials: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    appraise: bool = True,
    losses: np.ndarray | None = None,
) -> IsingFit:
    """Fit rows of ±1, with 0 for a gap. `appraise` adds detectable weights, gains and halves."""
    _check_work([signs], settings)
    trial_codes = trial_labels(trials, len(signs))
    stratum_codes = label_codes(strata, "strata", len(signs))
    notes = []
    if settings.method == "paper" and not (complete := np.asarray(signs.all(axis=1))).all():
        if not complete.any():
            raise InputError(NO_COMPLETE_ROW)
        notes.append(f"The paper's method left out {(~complete).sum():,} rows with missing values.")
        signs, trial_codes, stratum_codes = signs[complete], None, None
    by_node = np.ascontiguousarray(signs.T)
    constant, duplicated = _constant_and_duplicated(by_node)
    kept = _usable(len(by_node), constant, duplicated)
    if obstacle := _obstacle(len(kept), settings):
        fit = IsingFit(method=settings.method, orders=(), skipped=obstacle)
    elif settings.method == "paper":
        halves = _halves(len(signs), trial_codes, stratum_codes) if appraise else None
        fit = _fit_paper(by_node[kept].T, settings, halves)
    else:
        from tensift.ising.default.fit import fit_default

        rows = _default_rows(by_node, kept, trial_codes, stratum_codes, losses)
        blocks = rows.n_trials if rows.dependent and trial_codes is None else 0
        if blocks:
            trial_codes = rows.trials
            notes.append(
                f"{dependence_note(blocks, len(signs))} If you know the rows' trials, name them."
            )
        halves = _halves(len(signs), trial_codes, stratum_codes) if appraise else None
        with BLAS.limit(limits=1):
            fit = fit_default(rows, settings, _has_state(settings, trials, strata), halves)
        fit = replace(fit, blocks=blocks)
    fit = replace(_renumbered(fit, kept, len(by_node)), constant=constant, duplicated=duplicated)
    cautions = _column_cautions(fit, names or [str(node) for node in range(len(by_node))])
    return replace(fit, cautions=(*cautions, *notes, *fit.cautions))


def contrast_samples(
    samples: Samples, is_first: np.ndarray, settings: IsingSettings
) -> list[Difference]:
    """Compare the rows that are marked with the others. No stratum may span the two."""
    from tensift.ising.default.contrast import find_differences

    if settings.method == "paper":
        raise InputError(NO_CONTRAST)
    _check_work([samples.x], settings)
    by_node = np.ascontiguousarray(samples.x.T)
    one, other = (
        _usable(len(by_node), *_constant_and_duplicated(by_node.compress(side, axis=1)))
        for side in (is_first, ~is_first)
    )
    kept = sorted(set(one) & set(other))
    if obstacle := _obstacle(len(kept), settings):
        raise InputError(f"The two groups cannot be compared. {obstacle}")
    strata = label_codes(samples.strata, "strata", len(is_first))
    trials = trial_labels(samples.trials, len(is_first))
    rows = _default_rows(by_node, kept, trials, strata, samples.losses)
    with BLAS.limit(limits=1):
        found = find_differences(
            rows, is_first, settings, _has_state(settings, samples.trials, strata)
        )
    return [replace(own, nodes=tuple(kept[node] for node in own.nodes)) for own in found]


def _default_rows(
    x: np.ndarray,
    kept: list[int],
    trials: np.ndarray | None,
    strata: np.ndarray | None,
    losses: np.ndarray | None,
) -> Rows:
    """Without trials, blocks of rows serve as such if neighbours are dependent."""
    from tensift.ising.default.dependence import block_length
    from tensift.ising.default.rows import Rows

    if len(kept) < len(x):
        x, losses = x[kept], None if losses is None else losses[np.ix_(kept, kept)]
    rows = Rows(x, trials, strata, losses)
    if trials is not None or not (length := block_length(rows)):
        return rows
    count = max(rows.n_rows // length, 2)
    return Rows(x, np.arange(rows.n_rows) * count // rows.n_rows, strata, losses)


def _has_state(settings: IsingSettings, trials: ArrayLike | None, strata: ArrayLike | None) -> bool:
    by_default = trials is not None and strata is not None
    return by_default if settings.shared_state is None else settings.shared_state


def _usable(
    n_nodes: int, constant: Sequence[int], duplicated: Sequence[Sequence[int]]
) -> list[int]:
    spare = {*constant, *(node for group in duplicated for node in group[1:])}
    return [node for node in range(n_nodes) if node not in spare]


def _fit_one(samples: Samples, is_control: bool, settings: IsingSettings) -> IsingFit:
    if samples.skipped:
        return IsingFit(
            name=samples.name, method=settings.method, orders=(), skipped=samples.skipped
        )
    x, losses = (np.asarray(samples.control), None) if is_control else (samples.x, samples.losses)
    fit = fit_ising(
        x, settings, samples.trials, samples.strata, samples.nodes, not is_control, losses
    )
    advice = " Lower --min-rate or --min-active." * bool(fit.skipped and samples.areas)
    return replace(fit, name=samples.name, skipped=fit.skipped + advice)


def _halves(n_rows: int, trials: np.ndarray | None, strata: np.ndarray | None) -> np.ndarray:
    """A mask of every second trial, counted among those that start in the same stratum."""
    if trials is None and strata is None:
        return np.arange(n_rows) >= n_rows // 2  # neighbours might be alike, and pass for repeats
    trials = np.arange(n_rows) if trials is None else trials
    first_rows = np.unique(trials, return_index=True)[1]
    kinds = np.zeros(len(first_rows)) if strata is None else strata[0][first_rows]
    return (np.argsort(np.argsort(kinds, kind="stable")) % 2 == 1)[trials]


def _check_work(tables: Sequence[np.ndarray], settings: IsingSettings) -> None:
    if settings.method == "default":
        from tensift.ising.default.fit import check_work

        check_work(tables, settings.highest_order, settings.max_work)
        return
    from tensift.ising.paper import lasso

    for x in tables:
        lasso.check_work(x.shape[0], x.shape[1], settings.highest_order)


def _obstacle(n_nodes: int, settings: IsingSettings) -> str:
    needed = settings.highest_order + 1 if settings.method == "paper" else 2
    if n_nodes < needed:
        return (
            f"Too few active units or columns: {n_nodes} vary and differ from each other, and "
            f"this method takes {needed}."
        )
    return ""


def _fit_paper(
    x: np.ndarray, settings: IsingSettings, halves: np.ndarray | None = None
) -> IsingFit:
    from tensift.ising.paper.lasso import fit_nodewise

    order = settings.highest_order
    lasso = fit_nodewise(x, order, penalty=settings.penalty, rule=settings.rule)
    strongest_first = sorted(lasso.couplings.items(), key=lambda item: -abs(item[1]))
    fit = IsingFit(
        method="paper",
        orders=(order,),
        hyperedges=tuple(Hyperedge(edge, weight) for edge, weight in strongest_first),
        cautions=tuple(lasso.notes),
    )
    if halves is None or not fit.hyperedges:
        return fit
    with suppress(InputError):  # a λ that suits all rows can be too small for half of them
        one, other = (_fit_paper(x[half], settings).hyperedges for half in (~halves, halves))
        return replace(fit, replication=replication(one, other, fit.orders))
    return fit


def _renumbered(fit: IsingFit, columns: list[int], n_columns: int) -> IsingFit:
    def original(nodes: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(columns[node] for node in nodes)

    hyperedges = tuple(replace(edge, nodes=original(edge.nodes)) for edge in fit.hyperedges)
    of_column = dict(zip(columns, fit.state_coupling, strict=False))
    coupling = tuple(of_column.get(column, 0.0) for column in range(n_columns) if of_column)
    fit = replace(fit, hyperedges=hyperedges, predictable=original(fit.predictable))
    implied = tuple((original(nodes), weight) for nodes, weight in fit.implied)
    return replace(fit, state_coupling=coupling, implied=implied)


def _constant_and_duplicated(x: np.ndarray) -> tuple[tuple[int, ...], tuple[tuple[int, ...], ...]]:
    """In `x` (nodes, rows): the constant nodes, and the groups of equal or opposite ones."""
    constant = []
    alike: dict[bytes, list[int]] = {}
    for node, values in enumerate(x):
        pattern = np.packbits(values * values[np.argmax(values != 0)] < 0)
        if pattern.any():
            alike.setdefault(pattern.tobytes() + np.packbits(values == 0).tobytes(), []).append(
                node
            )
        else:
            constant.append(node)
    return tuple(constant), tuple(tuple(group) for group in alike.values() if len(group) > 1)


def _column_cautions(fit: IsingFit, names: Sequence[str]) -> list[str]:
    def named(nodes: Sequence[int]) -> str:
        return listing(names[node] for node in nodes)

    cautions = []
    if fit.constant:
        cautions.append(f"These columns are constant and were left out: {named(fit.constant)}.")
    if fit.duplicated:
        groups = listing(f"({named(group)})" for group in fit.duplicated)
        cautions.append(
            f"These columns are duplicates or opposites of each other: {groups}. "
            "The first of each group stands for all of it."
        )
    if fit.predictable:
        cautions.append(
            f"These columns are perfectly predictable from the others or from the strata: "
            f"{named(fit.predictable)}. Their weights are only bounds, and other hyperedges could "
            "describe them as well."
        )
    return cautions
