"""The table of cells: what the fit says of each, beside the user's own columns."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tensift.containers.contacts import Contacts
from tensift.hdf5 import open_hdf5
from tensift.hic.outputs.coolers import hdf5_name
from tensift.hic.outputs.map_plan import bin_width
from tensift.results import write_table
from tensift.tables import MISSING, as_number
from tensift.wording import natural_key
from tensift.zits.model import FittedModel
from tensift.zits.quality import Quality

Metadata = Mapping[str, Mapping[str, str]]  # {column: {cell: text}}

MOST_CODES = 12  # a column with so few different numbers holds codes, such as batches
_RESERVED = re.compile(
    r"cell|(sub)?cluster|confidence|contacts(_used)?|set_aside|z\d+|_index|doublet(_score)?|cycle"
    r"|(trans|short_range|mitotic)_share|duplicate_rate|low_quality|novel|probability_\d+"
)


def load_metadata(path: Path) -> Metadata:
    return msgspec.json.decode(path.read_bytes(), type=dict[str, dict[str, str]])


def cluster_names(model: FittedModel) -> list[str]:
    return [f"cluster_{label}" for label in range(model.n_clusters)]


def column_of(metadata: Metadata, column: str, cells: Iterable[str]) -> list[str]:
    return [metadata[column].get(cell, "") for cell in cells]


def groups_of(
    contacts: Contacts, model: FittedModel, metadata: Metadata, column: str | None
) -> list[str]:
    """Each cell's value in the user's column or, without one, its cluster's name."""
    if column is not None and column in metadata:
        return column_of(metadata, column, model.cells)
    names = [*cluster_names(model), ""]
    return [names[label] for label in sound_labels(contacts, model)]


def sound_labels(contacts: Contacts, model: FittedModel) -> NDArray[np.int64]:
    """The clusters, with -1 for doublets and cells that are novel or of low quality."""
    unsound = (
        model.doublets | Quality.of(contacts).junk | (False if model.novel is None else model.novel)
    )
    return np.where(unsound, -1, model.labels)


def output_names(metadata: Metadata, ours: Container[str] = ()) -> dict[str, str]:
    """The name of each of the user's columns in the results, where none may clash with ours."""
    names = {}
    for column in metadata:
        name = column
        while _RESERVED.fullmatch(name) or name in ours or (name != column and name in metadata):
            name = f"user_{name}"
        names[column] = name
    return names


def as_measurements(texts: Sequence[str]) -> NDArray[np.float64] | None:
    """A column as numbers, with NaN for gaps, or None if it holds names or codes."""
    present = {text for text in texts if text.lower() not in MISSING}
    # `007` and `1_2` are names, although Python reads them as numbers.
    plain = re.compile(r"[-+]?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
    if len(present) <= MOST_CODES or not all(map(plain.fullmatch, present)):
        return None
    return np.array([as_number(text) for text in texts])


def fitted_columns(
    contacts: Contacts, model: FittedModel, types: list[str] | None = None
) -> dict[str, Any]:
    """Our own columns for the fitted cells, without the embedding. `types` names the clusters."""
    quality = Quality.of(contacts)
    columns = {
        "cell": contacts.cells,
        "cluster": [str(label) if label >= 0 else "" for label in model.labels],
        "confidence": np.where(model.labels >= 0, model.confidence, np.nan),
        "contacts": contacts.contacts_read,
        "contacts_used": model.depths.total.astype(np.int64),
        "subcluster": model.subclusters.tolist(),
        "doublet": model.doublets,
        "doublet_score": model.traits.doublet_score,
        "cycle": model.traits.cycle,
        **quality.measures,
        "low_quality": quality.junk,
    }
    if model.novel is not None:
        columns["novel"] = model.novel
    if types is not None:
        known = model.labels if model.novel is None else np.where(model.novel, -1, model.labels)
        columns["cell_type"] = [[*types, ""][label] for label in known]
    if model.is_applied:
        columns |= {f"probability_{n}": own for n, own in enumerate(model.probabilities.T)}
    return columns


def write_cells_tsv(
    path: Path,
    columns: dict[str, Any],
    model: FittedModel,
    metadata: Metadata,
    set_aside: list[dict[str, str]],
) -> None:
    """The fitted cells, then those that were set aside."""
    axes = {f"z{axis}": values for axis, values in enumerate(model.embedding.T, start=1)}
    table = {
        name: [*values, *(row.get(name, "") for row in set_aside)]
        for name, values in (columns | axes).items()
    }
    table["set_aside"] = [""] * len(model.cells) + [row["reason"] for row in set_aside]
    for column, name in output_names(metadata, columns).items():
        table[name] = column_of(metadata, column, table["cell"])
    write_table(path, table)


def write_cells_h5ad(
    path: Path, columns: dict[str, Any], model: FittedModel, metadata: Metadata
) -> None:
    """The fitted cells for scanpy, with their contacts in each class of distance as the matrix."""
    import anndata
    import pandas as pd

    def categories(texts: Sequence[str]) -> pd.Categorical:
        known = pd.Index(sorted(set(texts) - {""}, key=natural_key), object)
        return pd.Categorical([text or None for text in texts], known)

    obs = dict(columns)
    names = pd.Index(obs.pop("cell"), object, name="cell")
    obs |= {
        name: categories(obs[name])
        for name in ("cluster", "subcluster", "cell_type")
        if name in obs
    }
    for column, name in output_names(metadata, columns).items():
        texts = column_of(metadata, column, model.cells)
        numbers = as_measurements(texts)
        obs[hdf5_name(name)] = categories(texts) if numbers is None else numbers
    edges = model.distance_edges * bin_width(model.bins)
    distances = pd.Index([f"{a}-{b}" for a, b in pairwise(edges)], object, name="distance")
    cells = anndata.AnnData(
        model.distance_profile.astype(np.float32),
        obs=pd.DataFrame(obs, names),
        var=pd.DataFrame({"from_bp": edges[:-1], "below_bp": edges[1:]}, distances),
        obsm={"X_zits": model.embedding},
    )
    with open_hdf5(path, "w") as file:
        anndata.io.write_elem(file, "/", cells)
