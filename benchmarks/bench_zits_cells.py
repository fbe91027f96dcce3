"""The cell cycle, doublets, novel cells, duplicates and false zeros, on real cells."""

import sys
from dataclasses import replace

import numpy as np
from harness import HERE, Row, benchmark
from zits_cases import chr10_counts, fit_as_command, real_cells, schicluster_maps, thinned

sys.path.append(str(HERE.parent / "tests"))

PHASES = {
    "nagano2017_100": ("G1", "early-S", "mid-S", "late-S/G2"),
    "nagano2017": ("G1", "earlyS", "midS", "lateS_G2"),
}
TYPED = ("lee2019", "ramani2017")


def phase_accuracy(cycle, phases):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.model_selection import LeaveOneOut, cross_val_predict

    if np.isnan(cycle).any():
        return 0.25
    circle = np.c_[np.cos(2 * np.pi * cycle), np.sin(2 * np.pi * cycle)]
    classifier = LinearDiscriminantAnalysis(priors=[0.25] * 4)
    return balanced_accuracy_score(
        phases, cross_val_predict(classifier, circle, phases, cv=LeaveOneOut())
    )


@benchmark
def zits_cycle():
    """The cell cycle.

    The median position of each sorted phase, and the balanced accuracy with which the position
    alone predicts a left-out cell's phase (linear discriminant of its sine and cosine).
    """
    for study, order in PHASES.items():
        contacts, phases, _ = real_cells(study)
        cycle = fit_as_command(contacts)[1].cycle_
        middles = [np.median(cycle[phases == phase]) for phase in order]
        result = ", ".join(
            f"{phase} {middle:.2f}" for phase, middle in zip(order, middles, strict=True)
        )
        yield Row(f"`{study}`", result, "in order", np.all(np.diff(middles) > 0))
        accuracy = phase_accuracy(cycle, phases)
        aim = ("≥ 0.70", accuracy >= 0.7) if study == "nagano2017_100" else ()
        yield Row(f"`{study}`: accuracy", f"{accuracy:.2f}", *aim)
    contacts, types, _ = real_cells()
    cases = [contacts, *(thinned(contacts, 1 / depth, 0) for depth in (30, 50, 70, 100))]
    cases += [contacts.select(types == own) for own in np.unique(types)]
    false = sum(np.isfinite(fit_as_command(cells)[1].cycle_).any() for cells in cases)
    measure = "`lee2019`: whole, at four depths, and each type alone"
    yield Row(measure, f"a cycle in {false} of {len(cases)}", "none", not false)
    cycling = np.isfinite(fit_as_command(real_cells("ramani2017")[0])[1].cycle_).sum()
    yield Row("`ramani2017`, whose cells do divide: cells given a position", str(cycling))


@benchmark
def zits_doublets():
    """Doublets and novel cells.

    Doublets are made from two cells of different types, which leave the study. Each gives at least
    a third, and the total is a random cell's depth; 3 draws. For novel cells, the model is fitted
    to two thirds of the other types, and is given the remaining third with all of the type.
    """
    from zits.planted import with_doublets

    from tensift import ZITS
    from tensift.hic.preprocess import preprocess
    from tensift.hic.settings import PreprocessSettings

    for study in TYPED:
        contacts, types, _ = real_cells(study)
        contacts = preprocess(contacts, PreprocessSettings()).contacts
        for count in (20, 50):
            mixed = (with_doublets(contacts, types, count, seed)[0] for seed in range(3))
            calls = np.array([ZITS().fit(cells).doublets_ for cells in mixed])
            true, false = calls[:, -count:].mean(), calls[:, :-count].mean()
            result = f"{true:.0%} called, and {false:.1%} of single cells"
            yield Row(
                f"`{study}` with {count} doublets",
                result,
                "≥ 80%; ≤ 2%",
                true >= 0.8 and false <= 0.02,
            )
        for unseen in np.unique(types):
            known = (types != unseen) & (np.arange(len(types)) % 3 > 0)
            novel = ZITS().fit(contacts.select(known)).novel(contacts.select(~known))
            true, false = (novel[(types[~known] == unseen) == own].mean() for own in (True, False))
            result = f"{true:.0%} novel, and {false:.1%} of the others"
            yield Row(
                f"`{study}` without {unseen}", result, "≥ 90%; ≤ 5%", true >= 0.9 and false <= 0.05
            )


@benchmark
def zits_deeper():
    """False zeros of real cells, against deeper sequencing.

    Each study is thinned to 1/10, and its zeros of chr10, up to 50 bins from the diagonal, are
    compared with the full data. The gap is the largest between the mean probability and the share
    that are contacts, over the tenths of probability. Precision is the average precision of the
    ranking over all cells' zeros. For the pooled map, it is scaled to each cell's depth. Duplicates
    are added as a Poisson number of copies, as a geometric number, or as exactly one.
    """
    from sklearn.metrics import average_precision_score
    from zits.planted import calibration_gap, with_duplicates

    for study in TYPED:
        contacts = real_cells(study)[0]
        cells = thinned(contacts, 1 / 10, 0)
        zits = fit_as_command(cells)[1]
        observed, there = chr10_counts(cells), chr10_counts(contacts) > 0
        ours = zits.false_zero_probability(cells, "chr10")
        zeros = np.tril(np.triu(zits.intensity("chr10") > 0), 50) & (observed == 0)
        gap = calibration_gap(ours, ~zeros, there, least=1)
        yield Row(f"`{study}`: gap", f"{gap:.3f}", "≤ 0.07", gap <= 0.07)
        pooled = observed.mean(axis=0) * cells.usable_counts()[:, None, None]
        ours, mean, peer = (
            average_precision_score(there[zeros], scores[zeros])
            for scores in (ours, pooled, schicluster_maps(cells))
        )
        result = f"{ours:.3f} (pooled {mean:.3f}, scHiCluster {peer:.3f})"
        yield Row(f"`{study}`: precision", result, "above both", ours > max(mean, peer))

    rng = np.random.default_rng(0)
    studies = {f"`{study}`": real_cells(study)[0] for study in (*TYPED, "nagano2017")}
    studies["`lee2019` at 1/30"] = thinned(studies["`lee2019`"], 1 / 30, 0)
    for name, contacts in studies.items():
        count = contacts.count
        doubled = [count + rng.negative_binomial(count, 0.5), 2 * count]
        versions = [
            with_duplicates(contacts),
            *(replace(contacts, count=c.astype(np.int32)) for c in doubled),
        ]
        fits = [fit_as_command(cells)[1] for cells in (contacts, *versions)]
        before, *after = (zits.chosen_["Dropout probability"] for zits in fits)
        reported = sum(any("duplicates" in text for text in zits.cautions_) for zits in fits[1:])
        result = (
            f"from {before:.3f} to {min(after):.3f}–{max(after):.3f}; reported in {reported} of 3"
        )
        steady = np.abs(np.subtract(after, before)).max() < 0.05 and reported == 3
        yield Row(f"{name}, doubled by duplicates: dropout", result, "within 0.05", steady)
