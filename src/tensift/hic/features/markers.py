"""The genes that set each cluster apart, and the clusters' names: their table, figure and words."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tensift.errors import listing
from tensift.figures.hic_genes import markers_figure
from tensift.figures.panels import message_figure
from tensift.hic.features.naming import LEAST_GENES, LEAST_SUPPORT, Naming
from tensift.hic.read.genes import Genes
from tensift.report.summary import Summary, Table
from tensift.zits.likelihood import Array

SHOWN_GENES, MOST_SHOWN = 6, 60


def marker_table(differences: pd.DataFrame, genes: Genes, naming: Naming) -> pd.DataFrame:
    """A row for each gene that is higher in a cluster. Of one locus, the longest gene is first."""
    higher = differences["higher_group"].str.startswith("cluster_") & (
        differences["feature"] == "gene"
    )
    rows = differences[higher.astype(bool)].reset_index()
    rows = rows.assign(gene=rows["genes"].str.split(",")).explode("gene")
    own = genes[pd.Index(genes.names).get_indexer(rows["gene"])]
    cluster = rows["higher_group"].str.removeprefix("cluster_").astype(int)
    rows = rows.assign(
        cluster=cluster, cell_type=[naming.names[n] for n in cluster], start=own.start, end=own.end
    )
    rows = rows.iloc[np.lexsort([own.start - own.end, rows["index"], cluster])]
    return rows[
        [
            "cluster",
            "cell_type",
            "gene",
            "chrom",
            "start",
            "end",
            "difference",
            "p_value",
            "q_value",
        ]
    ]


def cluster_titles(naming: Naming) -> dict[str, str]:
    return {f"cluster_{n}": f"{name} (cluster {n})" for n, name in enumerate(naming.names) if name}


def shown_genes(
    table: pd.DataFrame, naming: Naming, active: Array, genes: Genes, markers: dict[str, Array]
) -> list[list[str]]:
    """For each cluster, its type's markers that stand out most, or else its clearest genes."""
    shown = []
    for cluster, name in enumerate(naming.names):
        if name:
            merit = (active[cluster] * (genes.end - genes.start) ** 0.25)[markers[name]]
            shown.append(genes.names[markers[name][np.argsort(-merit)]].tolist())
        else:
            shown.append(
                table[table["cluster"] == cluster].drop_duplicates("p_value")["gene"].tolist()
            )
    return [own[: np.clip(MOST_SHOWN // len(shown), 1, SHOWN_GENES)] for own in shown]


def genes_figure(shown: list[list[str]], naming: Naming, active: Array, genes: Genes) -> Figure:
    if not any(shown):
        return message_figure("No gene sets a cluster apart")
    columns = [(gene, cluster) for cluster, own in enumerate(shown) for gene in own]
    values = active[:, pd.Index(genes.names).get_indexer([gene for gene, _ in columns])]
    rows = [f"{name} ({n})" if name else f"Cluster {n}" for n, name in enumerate(naming.names)]
    return markers_figure(rows, columns, values)


def summarise_markers(table: pd.DataFrame, naming: Naming, shown: list[list[str]]) -> Summary:
    summary, rows = Summary(""), []
    for cluster, (name, own) in enumerate(zip(naming.names, shown, strict=True)):
        row = [str(cluster), f"{(table['cluster'] == cluster).sum():,}", ", ".join(own)]
        if naming.types:
            ranked = sorted(zip(naming.support[cluster], naming.types, strict=True), reverse=True)
            row[1:1] = [name or "Unnamed", ", ".join(f"{kind} {z:.1f}" for z, kind in ranked[:2])]
        rows.append(row)
    columns = [
        "Cluster",
        *["Cell type", "Best support"] * bool(naming.types),
        "Genes higher",
        "Leading genes",
    ]
    note = (
        "Genes on the same bins share their score, so markers.tsv points to loci rather than "
        "single genes."
    )
    if naming.types:
        note = (
            "Support is how far a type's markers stand out from other genes, in standard errors. A "
            f"name takes at least {LEAST_SUPPORT:g}, and a lead over other types and clusters. "
            f"{note}"
        )
        summary.methods = (
            "Clusters were named by the enrichment of each cell type's marker genes among the loci "
            "with a higher compartment score, and more short-range contacts, than in other "
            "clusters."
        )
        if unnamed := [str(n) for n, name in enumerate(naming.names) if not name]:
            summary.findings.append(
                f"No cell type fits clearly, so these clusters stay unnamed: {listing(unnamed)}. "
                "Names rest on differences between clusters, and need dozens of markers for each "
                "type."
            )
        if few := [
            kind for kind, n in zip(naming.types, naming.markers, strict=True) if n < LEAST_GENES
        ]:
            summary.cautions.append(
                f"Fewer than {LEAST_GENES} markers are among the genes with a score, so no cluster "
                f"can be named: {listing(few)}."
            )
    summary.finding_tables.append(Table("Cell types and genes", columns, rows, note))
    return summary
