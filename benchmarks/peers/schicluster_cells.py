"""scHiCluster with its defaults, on the Rust kernel: TASK SCOOL OUT [CELLS].

embed   saves the embeddings, with and without dividing by singular values
impute  saves the dense imputed maps of the file's only chromosome with contacts
score   imputes every map, and prints the CPU time of that
write   writes all imputed maps to a .scool with cooler

No file is written between the steps, so this is quicker than scHiCluster's own commands.
"""

import sys
import time
from itertools import pairwise, product

import numpy as np
from schicluster_rs._rust import py_impute_chromosome_inner
from scool_cells import read_cells

EMBEDDED_DISTANCE, COMPONENTS = 10, 50


def impute(cell, start, stop):
    """Rows, columns and values of one chromosome's upper triangle."""
    bin1, bin2, count = cell
    own = (bin1 >= start) & (bin2 < stop)
    i, j, count = bin1[own] - start, bin2[own] - start, count[own]
    off = i != j
    rows, columns = np.r_[i, j[off]].astype(np.uint32), np.r_[j, i[off]].astype(np.uint32)
    values = np.r_[count, count[off]].astype(np.float32)
    return py_impute_chromosome_inner(
        rows, columns, values, int(stop - start), 1, 1.0, 0.5, 0.01, -1, 0
    )


def dense(cell, start, stop):
    rows, columns, values = impute(cell, start, stop)
    upper = np.zeros((stop - start, stop - start), np.float32)
    upper[rows, columns] = values
    return upper


def embeddings(cells, spans):
    from sklearn.decomposition import TruncatedSVD

    def reduced(features):
        model = TruncatedSVD(
            min(COMPONENTS, min(features.shape) - 1), algorithm="arpack", random_state=0
        )
        return model.fit_transform(features), model.singular_values_

    parts = []
    for start, stop in spans:
        i, j = np.triu_indices(stop - start, 1)
        near = i[j - i <= EMBEDDED_DISTANCE], j[j - i <= EMBEDDED_DISTANCE]
        parts.append(reduced(1e5 * np.array([dense(cell, start, stop)[near] for cell in cells])))
    plain, _ = reduced(np.hstack([scores for scores, _ in parts]))
    normed, strengths = reduced(np.hstack([scores / strengths for scores, strengths in parts]))
    return plain, normed / strengths


def write(cells, spans, source, target):
    import cooler
    import pandas as pd

    def pixels(cell):
        for start, stop in spans:
            rows, columns, values = impute(cell, start, stop)
            yield pd.DataFrame(
                {"bin1_id": rows + start, "bin2_id": columns + start, "count": values}
            )

    bins = cooler.Cooler(f"{source}::{cooler.fileops.list_scool_cells(source)[0]}").bins()[:]
    maps = {f"cell{index}": pixels(cell) for index, cell in enumerate(cells)}
    cooler.create_scool(target, bins, maps, dtypes={"count": np.float32}, ordered=True)


task, source, target, *most_cells = sys.argv[1:]
offsets, cells = read_cells(source)
cells = cells[: int(most_cells[0])] if most_cells else cells
spans = [
    (a, b) for a, b in pairwise(offsets) if any(((c[0] >= a) & (c[0] < b)).any() for c in cells)
]
if task == "embed":
    np.savez(target, *embeddings(cells, spans))
elif task == "score":
    started = time.process_time()
    for cell, span in product(cells, spans):
        impute(cell, *span)
    print(time.process_time() - started)
elif task == "impute":
    np.save(target, [dense(cell, *spans[0]) for cell in cells])
else:
    write(cells, spans, source, target)
