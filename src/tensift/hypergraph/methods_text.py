"""The methods paragraph of a spike or table analysis, with the run's own numbers."""

from collections.abc import Sequence
from statistics import median

from tensift import __version__
from tensift.containers.samples import Samples
from tensift.hypergraph.outputs import Results, are_spikes
from tensift.ising.result import dependence_note
from tensift.ising.settings import IsingSettings, LevelSettings

MODEL = (
    "The model gives a row x of ±1 a probability proportional to exp(Σ w_e Π_{i∈e} x_i), summed "
    "over hyperedges e."
)


def error_control(settings: LevelSettings, finding: str = "hyperedge") -> str:
    rate = {"fwer": f"the chance of any false {finding}", "fdr": "the false discovery rate"}
    return f"{rate[settings.error_rate]} held at {100 * settings.level:g}%"


def methods_paragraph(fitted: Results, settings: IsingSettings, row_methods: Sequence[str]) -> str:
    spikes = are_spikes(fitted)
    sentences = [f"Interactions were estimated with Tensift {__version__}.", *row_methods]
    if spikes:
        sizes = "; ".join(_size(samples) for samples, _ in fitted)
        thinned = any(len(samples.x) < samples.rows_total for samples, _ in fitted)
        start = "Rows were thinned at even steps, and each" if thinned else "Each"
        sentences.append(f"{start} stimulus was fitted on its own ({sizes}).")
    else:
        table = fitted[0][0]
        sentences.append(f"{len(table.x):,} rows of {len(table.nodes):,} columns were coded ±1.")
        stated = {
            "Tests used the rows in which their nodes and partners were known.": not table.x.all(),
            "The tests allowed for dependence among the rows of a trial.": table.trials is not None,
            "Each stratum had its own fields.": table.strata is not None,
        }
        sentences += [
            text for text, holds in stated.items() if holds and settings.method != "paper"
        ]
        if blocks := fitted[0][1].blocks:
            sentences.append(dependence_note(blocks, len(table.x)))
    highest = max(order for _, fit in fitted for order in fit.orders)
    sentences += [
        MODEL,
        _lasso(settings) if settings.method == "paper" else _tests(settings, highest, spikes),
    ]
    if any(samples.losses is not None for samples, _ in fitted):
        sentences.append(
            "Hyperedges were withheld if the sorter's dead time or a shared refractory period, as "
            "seen in the units' cross-correlogram, explained them."
        )
    windows = [round(1000 * samples.timescale) for samples, _ in fitted if samples.timescale]
    if windows:
        sentences.append(
            f"Each unit's number of active bins in windows of about {median(windows):g} ms was "
            "taken as given. As a control, the fit was repeated after moving each unit's spikes at "
            "random within those windows, keeping its response and any drive common to many units."
        )
    elif any(fit.control is not None for _, fit in fitted):
        sentences.append(
            "As a control, the fit was repeated after shuffling each unit's trials among like "
            "trials close in time."
        )
    return " ".join(sentences)


def _size(samples: Samples) -> str:
    return (
        f"{samples.name}: {len(samples.nodes):,} units, {samples.n_trials:,} presentations, "
        f"{len(samples.x):,} of {samples.rows_total:,} rows"
    )


def _tests(settings: IsingSettings, highest: int, spikes: bool) -> str:
    orders = "pairs" if highest == 2 else f"hyperedges of 2 to {highest} nodes"
    text = (
        f"Fields and {orders} were fitted together by pseudolikelihood. Every candidate was "
        f"tested, with {error_control(settings)} over all orders."
    )
    if highest > 2:
        text += " A group was tested against what its pairs and the other hyperedges explain."
    if spikes and settings.shared_state is not False:
        text += " Factors that moved many units together were estimated and served as covariates."
    return text + spikes * (
        " The fields followed the response to each condition and slow drift over the recording, "
        "and the tests allowed for dependence within a trial."
    )


def _lasso(settings: IsingSettings) -> str:
    ways: dict[str | float, str] = {"bic": "chosen by BIC", "theory": "set by the method's theory"}
    penalty = ways.get(settings.penalty, f"of {settings.penalty}")
    nodes = "all" if settings.rule == "and" else "any"
    return (
        f"Hyperedges of {settings.highest_order} nodes were selected by node-wise L1-penalised "
        "logistic regression (the method of 'Tensor Recovery in High-Dimensional Ising Models'), "
        f"with a penalty {penalty}, and kept if {nodes} of their nodes selected them. No "
        "significance test was applied."
    )
