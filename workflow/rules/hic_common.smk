# What the Hi-C rules share: the steps that a data set takes, and their results.

HIC_FIGURES = ["embedding", "cluster_maps", "denoising", "depth", "convergence"]
TRACK_FIGURES = ["compartments", "insulation"]

saved_model = lambda dataset: dataset.files(["model"])
annotation = lambda dataset: dataset.files(["phasing_track", "genes"])
with_markers = lambda dataset: dataset.files(["phasing_track", "genes", "markers"])
cluster_names = when(lambda dataset: dataset.values["markers"], work("naming.json"))


def hic_steps(dataset):
    """For each step that the data set takes, in the report's order: results, figures, summary."""
    genes, features = dataset.values["genes"], plan.wants_features(dataset)
    pooled = plan.wants_pooling(dataset)
    fit = ["cells.tsv", "cells.h5ad", "set_aside.tsv", "ingest.tsv", "model.npz", "clusters.scool"]
    tracks = ["compartments.tsv", "insulation.tsv", "boundaries.tsv", "loops.tsv"]
    steps = [
        (True, fit, HIC_FIGURES[:1], None),
        (genes, ["markers.tsv", "genes.h5ad"], ["markers"], "marker"),
        (features, ["differences.tsv", "compartments.h5ad"], ["locus"], "difference"),
        (pooled, ["pooled"], [], "pool"),
        (pooled and features, tracks, TRACK_FIGURES, "feature"),
        (True, ["imputed.scool", "denoised.scool"], HIC_FIGURES[1:], "map"),
    ]
    return [step for taken, *step in steps if taken]


RESULTS["hic"] = lambda dataset: [
    name for files, figures, _ in hic_steps(dataset) for name in (*files, *figure_files(figures))
]
