"""The methods paragraph of a Hi-C run, with that run's numbers."""

import numpy as np

from tensift import __version__
from tensift.hic.outputs.map_plan import MapPlan, bin_width
from tensift.wording import base_pairs, counted
from tensift.zits.default.model import DefaultParameters
from tensift.zits.model import FittedModel


def methods_paragraph(model: FittedModel, set_aside: int, batch: str | None, plan: MapPlan) -> str:
    fit = _paper_fit(model) if model.settings.method == "paper" else _default_fit(model, batch)
    if model.is_applied:
        fit = f"They were placed in a saved model of other cells, made as follows. {fit}"
    return " ".join([_data(model, set_aside), fit, _imputation(model, plan)])


def _data(model: FittedModel, set_aside: int) -> str:
    bins, seed = model.bins, model.settings.random_state
    width = f"{'' if bins.resolution else 'a median '}{base_pairs(bin_width(bins))}"
    after = f", after setting aside {set_aside:,} with too few contacts" if set_aside else ""
    return (
        f"Single-cell Hi-C contacts of {counted(len(model.cells), 'cell')} were analysed with "
        f"Tensift {__version__}{'' if seed is None else f' (seed {seed})'} in bins of {width}"
        f"{after}. The model used contacts between two different bins of one chromosome, on "
        f"{counted(len(bins.modelled_chroms), 'chromosome')} ({bins.mappable.sum():,} bins with "
        "enough coverage)."
    )


def _has_karyotypes(model: FittedModel) -> bool:
    fitted = model.parameters
    return isinstance(fitted, DefaultParameters) and fitted.embedding.copy_number is not None


def _default_fit(model: FittedModel, batch: str | None) -> str:
    settings = model.settings
    tiles = "tiles of several sizes" if settings.smoothing else "pairs of bins"
    shift = f", with a shift for each {batch}" if len(model.batch_names) > 1 else ""
    counts = "zero-inflated negative binomial" if settings.zero_inflation else "negative binomial"
    nearby = ", times the cell's shrunk ratio of observed to expected contacts nearby"
    shares = ", with first dimensions for the chromosomes' shares of their contacts"
    karyotypes = shares if _has_karyotypes(model) else ""
    ring = "The cell cycle was fitted as an ellipse in a cluster's main factors. "
    ring *= bool(np.isfinite(model.traits.cycle).any())
    return (
        f"Cells were embedded in {model.embedding.shape[1]} dimensions, shared by all chromosomes, "
        f"by principal components of their residuals from the pooled map in {tiles} and from "
        f"the mean distance profile{karyotypes}. The embedding was fitted with a mixture of "
        f"Student t distributions that allows for the noise of shallow cells{shift}, which "
        f"gave {_clusters(model)}. Clusters were sought given each cell's distance profile, and "
        "without doublets and cells of mostly random contacts. "
        f"{ring}Counts were modelled as {counts}, in an extension of ZITS "
        "(zero-inflated modelling with smoothing on counting tensors): the mean of a pair was the "
        "pooled map, adjusted for the cell's depth, distance profile and embedding"
        f"{nearby * settings.smoothing}."
    )


def _paper_fit(model: FittedModel) -> str:
    settings = model.settings
    rank = model.chosen["Rank of the locus embedding"]
    owner = "shared by all clusters" if settings.locus_embedding == "shared" else "for each cluster"
    basis = f" in a basis of up to {model.chosen['Basis functions, at most']} {settings.basis}"
    counts = (
        "zero-inflated Poisson, with low-rank log intensity and logit detection probability"
        if settings.zero_inflation
        else "Poisson, with low-rank log intensity"
    )
    return (
        "We fitted ZITS (zero-inflated modelling with smoothing on counting tensors) as published: "
        f"counts were {counts}. Each chromosome had a locus embedding of rank {rank}, {owner}"
        f"{f',{basis} functions' * settings.smoothing}. The likelihood was maximised by updating "
        f"the factors and reassigning the cells in turn, which gave {_clusters(model)}."
    )


def _clusters(model: FittedModel) -> str:
    asked = model.settings.n_clusters
    how = f"we asked for {asked}" if asked else "their number was chosen from the data"
    return f"{counted(model.n_clusters, 'cluster')} ({how})"


def _imputation(model: FittedModel, plan: MapPlan) -> str:
    meaning = "being a dropout"
    if plan.depth_factor > 1:
        meaning = f"being a contact, with no masking and at {plan.depth_factor:g} times the depth,"
    rule = (
        " A zero was called false, and replaced by its intensity in the imputed maps, when its "
        f"posterior probability of {meaning} exceeded one half."
    )
    return (
        "Denoised maps hold each pair's expected intensity given the cell's contacts, for pairs up "
        f"to {base_pairs(plan.distance * bin_width(model.bins))} apart."
        f"{rule * (model.settings.zero_inflation or plan.depth_factor > 1)}"
    )
