"""Save small models and configs with the Tensift that is installed: `python make.py FOLDER`.

Run this once for each new version of the model format. The cells are simulated.
"""

import sys
from pathlib import Path

import numpy as np
import yaml

from tensift import ZITS, save_model
from tensift.runs.config import parse_config

KARYOTYPES = np.array([[1] * 6, [0.5, 1.5] * 3])
PAPER = {"method": "paper", "n_clusters": 2, "rank": 2}
# For each model: how its cells are planted, its settings, and whether it has batches.
MODELS = {
    "default": ({"depth": 300, "batch_effect": 0.2}, {"n_clusters": 2}, True),
    "default_dropout": ({"depth": 3000, "dropout": 0.3, "dropout_effect": 0.2}, {}, False),
    "default_karyotypes": (
        {"depth": 600, "effect": 0, "copies": KARYOTYPES, "n_bins": (6,) * 6},
        {"smoothing": False, "zero_inflation": False},
        False,
    ),
    "paper": ({"dropout": 0.3}, PAPER, False),
    "paper_per_cluster": (
        {},
        PAPER | {"locus_embedding": "per_cluster", "zero_inflation": False},
        False,
    ),
}
FITTED, NEW = 40, 4
DATASETS = {
    "hic": {"input": "/data/cells", "cells": "/data/cells.csv", "batch": "donor", "clusters": 4},
    "spikes": {"input": "/data/session.nwb", "areas": "VISp,CA1", "window": "0.05,0.25"},
    "ising": {"input": "/data/votes.tsv", "order": 4, "positive": "yes"},
    "paper": {"quick": True, "users": 50},
}


def answers(zits, contacts):
    """What a model says of its fitted cells, and of new ones."""
    shown = ["chr2", [0, 1, FITTED, FITTED + 1]]
    return {
        "labels": zits.labels_,
        "confidence": zits.confidence_,
        "embedding": zits.embedding_,
        "distance_profile": zits.distance_profile_,
        "loss": zits.loss_,
        "texts": np.array(repr((zits.cells_, zits.chosen_, zits.cautions_))),
        "parameters": np.array([f"{key}={value}" for key, value in zits.get_params().items()]),
        "transform": zits.transform(contacts),
        "predict": zits.predict(contacts),
        "intensity": zits.intensity("chr2", [0, 1]),
        "dropout": zits.dropout("chr2", [0, 1]),
        "cluster_maps": zits.cluster_maps("chr2"),
        "denoise": zits.denoise(contacts, *shown),
        "impute": zits.impute(contacts, *shown, depth_factor=1),
        "false_zero_probability": zits.false_zero_probability(contacts, *shown, depth_factor=1),
    }


def main(folder):
    from zits.planted import plant

    types, batches = np.arange(FITTED + NEW) % 2, np.arange(FITTED + NEW) // 2 % 2
    for name, (planting, settings, has_batches) in MODELS.items():
        contacts = plant(types, batches=batches, **{"n_bins": (16, 12)} | planting).contacts
        own = batches[:FITTED] if has_batches else None
        zits = ZITS(**settings).fit(contacts.select(slice(FITTED)), batches=own)
        save_model(zits, folder / f"{name}.npz")
        cells = {key: getattr(contacts, key) for key in ("cell_offsets", "bin1", "bin2", "count")}
        np.savez_compressed(folder / f"{name}.answers.npz", **cells, **answers(zits, contacts))
    datasets = {kind: {"kind": kind} | entry for kind, entry in DATASETS.items()}
    config = parse_config({"out": "/results", "datasets": datasets}).as_plain()
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
