import gzip

import numpy as np
import pytest
from hic.planted_genome import BINS

from tensift.containers.contacts import Bins
from tensift.errors import InputError
from tensift.hic.read.genes import read_genes, read_markers
from tensift.hic.read.track import read_track

GENES = [("AQP4", 0, 100, 900), ("NA", 0, 2000, 2500), ("MBP", 1, 0, 50)]
FILES = {
    "genes.tsv": "chrom\tstart\tend\tstrand\tgene\n2\t0\t50\t+\tMBP\n1\t100\t900\t-\tAQP4\n"
    "1\t2000\t2500\t+\tNA\nUn\t1\t9\t+\tLOST\n",
    "mart.csv": "Gene name,Chromosome/scaffold name,Gene start (bp),Gene end (bp)\n"
    "AQP4,1,100,500\nAQP4,1,300,900\nNA,1,2000,2500\nMBP,2,0,50\nAQP4,2,70,90\n",
    "genes.bed": "track name=genes\nchr1\t100\t900\tAQP4\t0\t-\nchr1\t2000\t2500\tNA\t0\t+\n"
    "chr2\t0\t50\tMBP\t0\t+\n",
    "gencode.gtf.gz": "##format: gtf\n"
    'chr1\tH\tgene\t101\t900\t.\t-\t.\tgene_id "E1"; gene_name "AQP4"; note "a # b";\n'
    'chr1\tH\texon\t101\t200\t.\t-\t.\tgene_id "E9"; gene_name "PART";\n'
    'chr1\tH\tgene\t2001\t2500\t.\t+\t.\tgene_id "NA";\n'
    'chr2\tH\tgene\t1\t50\t.\t+\t.\tgene_id "E3"; gene_name "MBP";\n',
    "ucsc.GTF": 'chr1\tr\texon\t101\t200\t.\t-\t.\tgene_id "AQP4";\n'
    'chr1\tr\texon\t801\t900\t.\t-\t.\tgene_id "AQP4";\n'
    'chr1\tr\texon\t2001\t2500\t.\t+\t.\tgene_id "NA";\n'
    'chr2\tr\texon\t1\t50\t.\t+\t.\tgene_id "MBP";\n',
    "genes.gff3": "##gff-version 3\n1\te\tgene\t101\t900\t.\t-\t.\tID=gene:E1;Name=AQP4\n###\n"
    "1\te\tgene\t2001\t2500\t.\t+\t.\tID=NA\n2\te\tgene\t1\t50\t.\t+\t.\tID=gene:E3;Name=MBP\n",
}


def written(folder, name, text):
    (folder / name).write_bytes((gzip.compress if name.endswith(".gz") else bytes)(text.encode()))
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_genes(tmp_path, name):
    genes = read_genes(written(tmp_path, name, FILES[name]), BINS)
    assert list(zip(genes.names, genes.chrom, genes.start, genes.end, strict=True)) == GENES


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.bed", "chr2\t10\t70000001\tLONG\n", "another assembly: it reaches 70,000,000 on chr2"),
        ("a.bed", "NC_000001\t10\t20\tA\n", "no named gene on the cells' chromosomes"),
        ("a.bed", "chr1\t10\t20\n", "fourth column"),
        ("a.gtf", "chr1 r gene 1 5\n", "no row of a gene"),
        ("a.tsv", "chrom\tstart\tend\nchr1\t1\t2\n", "no column 'gene'"),
    ],
)
def test_wrong_genes_are_refused(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_genes(written(tmp_path, name, text), BINS)


def test_markers_match_in_any_case_and_may_share_a_row(tmp_path):
    genes = read_genes(written(tmp_path, "genes.tsv", FILES["genes.tsv"]), BINS)
    text = 'Cell Type,Gene\nAstro,aqp4\nastro,Unknown\nOligo,"Mbp, NA"\n'
    markers = read_markers(written(tmp_path, "markers.csv", text), genes)
    assert {name: own.tolist() for name, own in markers.items()} == {"Astro": [0], "Oligo": [1, 2]}
    with pytest.raises(InputError, match="same kind of name"):
        read_markers(written(tmp_path, "ids.csv", "cell_type,gene\nAstro,ENSG1\n"), genes)


def test_a_track_is_averaged_by_overlap(tmp_path):
    path = tmp_path / "track.bedGraph"
    path.write_text(
        "track type=bedGraph name=GC\n1\t75\t250\t5\n1\t0\t75\t1\n1\t300\t400\tnan\n"
        "2\t10\t20\t0.25\nchrUn\t0\t9\t9\n"
    )
    means = read_track(path, Bins.fixed({"chr1": 400, "chr2": 50, "chr3": 5}, 100))
    np.testing.assert_allclose(means, [2, 5, 5, np.nan, 0.25, np.nan])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("chr9\t0\t5\t1\n", "no value on"),
        ("chr1\t0\t5\n", "no bedGraph"),
        ("1\t0\t5\tA\n", "row 1"),
        ("1\t95000000\t96000000\t1\n", "another assembly"),
    ],
)
def test_a_wrong_track_is_refused(tmp_path, text, cause):
    (tmp_path / "track.bed").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_track(tmp_path / "track.bed", BINS)
