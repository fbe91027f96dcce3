"""Reads genes (GTF, GFF3, BED or a table), and the table of marker genes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensift.containers.bins import Bins
from tensift.errors import InputError, listing, require_file
from tensift.hic.read.track import require_same_assembly
from tensift.tables import as_number, numbers, read_table, reading_errors

Integers = NDArray[np.int64]

GENE_ALIASES = (
    "gene_name",
    "symbol",
    "gene_symbol",
    "hgnc_symbol",
    "name2",
    "name",
    "marker",
    "gene_id",
)
ALIASES = {
    "chrom": (
        "chr",
        "chromosome",
        "seqname",
        "seqnames",
        "chromosome_name",
        "chromosome/scaffold name",
    ),
    "start": ("chromStart", "txStart", "start_position", "gene start (bp)"),
    "end": ("stop", "chromEnd", "txEnd", "end_position", "gene end (bp)"),
    "gene": GENE_ALIASES,
    "cell_type": ("type", "cell", "cell_name", "label", "cluster"),
}
LONGEST_GENE = 5_000_000  # rows of one name that lie further apart are different loci


@dataclass(frozen=True, eq=False)
class Genes:
    """In the order of the genome, with one locus for each name."""

    names: NDArray[np.object_]
    chrom: Integers  # position among the chromosomes of the bins that they were read for
    start: Integers
    end: Integers

    def __getitem__(self, chosen: NDArray[Any]) -> Genes:
        return Genes(self.names[chosen], self.chrom[chosen], self.start[chosen], self.end[chosen])

    def spans(self, bins: Bins) -> tuple[Integers, Integers]:
        """Each gene's first bin, and the one after its last."""
        last = np.diff(bins.genome_offsets)[self.chrom] - 1
        first, final = (
            bins.locate(self.chrom, np.minimum(at, last)) for at in (self.start, self.end - 1)
        )
        return first, final + 1

    def within(self, chrom: int, start: int, end: int) -> Genes:
        return self[(self.chrom == chrom) & (self.start < end) & (self.end > start)]


def read_genes(path: Path | str, bins: Bins) -> Genes:
    import pandas as pd

    path = require_file(path)
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    table = {".gtf": _gtf, ".gff": _gtf, ".gff3": _gtf, ".bed": _bed}.get(kind, _table)(path)
    start, end = (
        numbers(table, column, path, whole=True).astype(np.int64) for column in ("start", "end")
    )
    start, end = (
        np.minimum(start, end) - (kind in (".gtf", ".gff", ".gff3")),
        np.maximum(start, end),
    )
    chrom = table["chrom"].map({name: bins.find(name) for name in table["chrom"].unique()})
    rows = pd.DataFrame({"gene": table["gene"], "chrom": chrom, "start": start.clip(0), "end": end})
    rows = rows[(rows["chrom"] >= 0) & (rows["gene"] != "")].sort_values(["chrom", "start"])
    if rows.empty:
        raise InputError(
            f"{path} has no named gene on the cells' chromosomes ({listing(bins.chroms, 5)}). "
            f"It has: {listing(table['chrom'].unique(), 5)}."
        )
    require_same_assembly(path, rows["chrom"].to_numpy(), rows["end"].to_numpy() - 1, bins)
    first = rows.groupby("gene")[["chrom", "start"]].transform("first")
    rows = rows[(rows["chrom"] == first["chrom"]) & (rows["start"] < first["start"] + LONGEST_GENE)]
    genes = rows.groupby("gene", sort=False).agg({"chrom": "first", "start": "min", "end": "max"})
    chrom, start, end = genes.to_numpy(np.int64).T
    return Genes(genes.index.to_numpy(object), chrom, start, np.maximum(end, start + 1))


def _table(path: Path) -> Any:
    return read_table(path, required=("chrom", "start", "end", "gene"), aliases=ALIASES)


def _bed(path: Path) -> Any:
    table = read_table(path, header=False)
    if table.shape[1] < 4:
        raise InputError(f"{path} needs a fourth column, with each gene's name.")
    table = table.iloc[:, :4].set_axis(["chrom", "start", "end", "gene"], axis=1)
    return table[np.isfinite([as_number(cell) for cell in table["start"]]).cumsum() > 0]


def _gtf(path: Path) -> Any:
    """Its rows of genes or, as in UCSC's files, where there are none, those of their parts."""
    import pandas as pd

    names = ["chrom", "source", "kind", "start", "end", "score", "strand", "frame", "attributes"]
    genes, parts = [], []
    with reading_errors(path):
        options: dict[str, Any] = {"dtype": object, "na_filter": False, "quoting": 3}
        for rows in pd.read_csv(path, sep="\t", names=names, chunksize=200_000, **options):
            rows.index += 1
            rows = rows[~rows["chrom"].str.startswith("#")]
            if len(own := rows[rows["kind"] == "gene"]):
                genes.append(_named(own))
            elif not genes:
                parts.append(_named(rows[rows["kind"].isin(["transcript", "exon"])]))
    if not sum(map(len, genes or parts)):
        raise InputError(
            f"{path} has no row of a gene, transcript or exon, in nine columns with tabs."
        )
    return pd.concat(genes or parts)


def _named(rows: Any) -> Any:
    name = rows["attributes"].map(lambda _: "")
    for key in ("ID", "gene_id", "Name", "gene", "gene_name"):  # the last that is there wins
        found = rows["attributes"].str.extract(rf'(?:^|;)\s*{key}[ =]"?([^";]+)', expand=False)
        name = found.where(found.notna(), name)
    return rows[["chrom", "start", "end"]].assign(gene=name)


def read_markers(path: Path | str, genes: Genes) -> dict[str, Integers]:
    """For each cell type, the positions of its markers among `genes`. Letter case is ignored."""
    table = read_table(path, required=("cell_type", "gene"), aliases=ALIASES)
    position = {name.casefold(): index for index, name in enumerate(genes.names)}
    markers: dict[str, set[int]] = {}
    spelling: dict[str, str] = {}
    for cell_type, text in zip(table["cell_type"], table["gene"], strict=True):
        if cell_type:
            own = markers.setdefault(spelling.setdefault(cell_type.casefold(), cell_type), set())
            names = text.casefold().replace(";", ",").split(",")
            own.update(position[name] for name in map(str.strip, names) if name in position)
    if not any(markers.values()):
        raise InputError(
            f"None of the genes of {path} ({listing(table['gene'], 3)}) is among those of --genes "
            f"({listing(genes.names, 3)}). Use the same kind of name in both."
        )
    return {name: np.array(sorted(own), np.int64) for name, own in markers.items()}
