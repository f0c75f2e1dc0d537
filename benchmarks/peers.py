"""The search tools. Each function builds a missing database, and returns the command that searches it."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from harness import THREADS, read_fasta, read_table, run_command, write_fasta

CALL_EVALUE = 1e-3
RANKING_EVALUE = 10


def prepare_diamond(dataset, queries, evalue, options=("-k", 1)):
    database = dataset.get_scratch_path("reference.dmnd")
    if not database.exists():
        run_command("diamond", "makedb", "--in", dataset.reference, "-d", database)
    search = ["diamond", "blastp", *options, "-p", THREADS, "-e", evalue, "-d", database]
    return [*search, "-q", queries, "-o", dataset.get_scratch_path("hits")]


def prepare_blastp(dataset, queries, evalue):
    database = dataset.get_scratch_path("blast")
    if not database.with_suffix(".pin").exists():
        reference = decompress_fasta(dataset, dataset.reference)
        run_command("makeblastdb", "-in", reference, "-dbtype", "prot", "-out", database)
    search = ["blastp", "-evalue", evalue, "-num_threads", THREADS, "-outfmt", 6, "-db", database]
    return [*search, "-query", decompress_fasta(dataset, queries), "-out", dataset.get_scratch_path("hits")]


def prepare_mmseqs(dataset, queries, evalue):
    paths = [queries, dataset.reference, dataset.get_scratch_path("hits"), dataset.get_scratch_path("mmseqs")]
    return ["mmseqs", "easy-search", *paths, "-s", 7.5, "-e", evalue, "--threads", THREADS]


def prepare_hmmer(dataset, queries, evalue):
    """One profile per family, from a default MAFFT alignment. E-values are per query against all profiles."""
    database, labels = dataset.get_scratch_path("families.hmm"), read_table(dataset.labels)
    if not database.exists():
        sequences = dict(read_fasta(dataset.reference))
        families = [[(name, sequences[name]) for name in ids] for _, ids in labels.groupby("family")["id"]]
        with ThreadPoolExecutor(THREADS) as executor:
            database.write_text("".join(executor.map(build_hmm, families)))
    search = ["hmmsearch", "--cpu", THREADS, "-E", evalue, "-Z", labels["family"].nunique(), "--noali"]
    return [*search, "--tblout", dataset.get_scratch_path("hits"), database, decompress_fasta(dataset, queries)]


def build_hmm(members):
    """The profile has the id of a member as its name, so its family is looked up like that of any other hit."""
    with TemporaryDirectory() as directory:
        fasta, profile = write_fasta(Path(directory, "family.fasta"), members), Path(directory, "family.hmm")
        if len(members) > 1:
            fasta.write_bytes(subprocess.check_output(["mafft", "--quiet", "--anysymbol", fasta]))
        subprocess.check_output(["hmmbuild", "--amino", "--informat", "afa", "-n", members[0][0], profile, fasta])
        return profile.read_text()


def decompress_fasta(dataset, path):
    return write_fasta(dataset.get_scratch_path(path.stem), read_fasta(path)) if path.suffix == ".gz" else path


PEERS = frozendict({
    "diamond": prepare_diamond,
    "diamond-ultra": partial(prepare_diamond, options=("--ultra-sensitive", "-k", 1)),
    "hmmer": prepare_hmmer,
    "blastp": prepare_blastp,
    "mmseqs": prepare_mmseqs,
})  # fmt: skip


def transfer_best_hits(dataset, peer):
    """Return a table of predictions in which each query has the family of its best hit, ranked by E-value."""
    run_command(*PEERS[peer](dataset, dataset.queries, RANKING_EVALUE))
    columns = (0, 2, 4, 5) if peer == "hmmer" else (0, 1, 10, 11)
    lines = (line.split() for line in dataset.get_scratch_path("hits").read_text().splitlines() if line[0] != "#")
    hits = pd.DataFrame(([cells[i] for i in columns] for cells in lines), columns=["id", "target", "evalue", "bits"])
    hits = hits.astype({"evalue": float, "bits": float}).sort_values(["evalue", "bits"], ascending=[True, False])
    hits = hits.drop_duplicates("id")
    families = hits["target"].map(read_table(dataset.labels).set_index("id")["family"])
    return hits.assign(
        best_family=families, family=families.where(hits["evalue"] <= CALL_EVALUE), score=-hits["evalue"]
    )
