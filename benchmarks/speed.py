"""Times whole commands on two threads, as the best of --repeats runs. Each subcommand prints a Markdown table.

"× peer" is the peer's time over protofam's, in the same run. GB is the peak memory of the largest process.
"""

import re
import sys
from itertools import islice
from pathlib import Path

import numpy as np
from harness import PROTOFAM, THREADS, Dataset, read_fasta, run_benchmark, run_command, run_protofam, write_fasta
from metrics import compute_metrics
from peers import CALL_EVALUE, PEERS, prepare_diamond
from synthetic_sets import generate_dataset, iter_mutated_copies

from protofam.native.target import VECTOR_BYTES

EXAMPLE_DIRECTORY = Path(__file__).parents[1] / "resources" / "example"
DEFAULT_PEERS = ("diamond-ultra", "diamond", "hmmer")


def compile_kernels(arguments):
    """Fill the kernel cache, so that no measurement includes compilation."""
    example = Dataset(EXAMPLE_DIRECTORY, arguments.scratch)
    example.measure_prediction(options=["--domains", example.get_scratch_path("domains.tsv")])
    print(f"Vectors of {8 * VECTOR_BYTES} bits; PROTOFAM_VECTOR_BYTES sets another width.\n")


def compare_prediction(dataset, queries, peers, repeats):
    actual = dataset.measure_prediction(queries, repeats=repeats)
    row = {"set": dataset.name, "seconds": actual.seconds, "GB": actual.gigabytes}
    for name in peers:
        peer = run_command(*PEERS[name](dataset, queries, CALL_EVALUE), repeats=repeats)
        row |= {
            f"{name} seconds": peer.seconds,
            f"× {name}": peer.seconds / actual.seconds,
            f"{name} GB": peer.gigabytes,
        }
    return row


def time_one_query(dataset, repeats):
    query = write_fasta(dataset.get_scratch_path("one.fasta"), read_fasta(dataset.queries)[:1])
    return dataset.measure_prediction(query, repeats=repeats).seconds


def run_workflow(dataset, *options, target=None, repeats=1, is_rerun=False):
    """Run into the scratch directory `run`, which is emptied first unless `is_rerun`."""
    outdir = dataset.get_scratch_path("run")
    command = [*PROTOFAM, "run", *options, "-o", outdir, "--cores", THREADS]
    command += ["--snakemake", "--", outdir / target] if target else []
    return run_command(*command, repeats=repeats, output_directory=None if is_rerun else outdir)


def measure_predict(datasets, peers=DEFAULT_PEERS, repeats=3):
    """predict, beside the peers' searches of a ready database."""
    for dataset in datasets:
        yield compare_prediction(dataset, dataset.queries, peers, repeats)


def measure_large_sample(datasets, residues=50_000_000, peers=("hmmer",), repeats=3):
    """predict on mutated copies of a set's queries, beside the peers."""
    for dataset in datasets:
        records = read_fasta(dataset.queries)
        count = round(residues / np.mean([len(sequence) for _, sequence in records]))
        queries = write_fasta(dataset.get_scratch_path("copies.fasta"), islice(iter_mutated_copies(records), count))
        yield compare_prediction(dataset, queries, peers, repeats) | {"queries": count}


def measure_one_query(datasets, repeats=3):
    """predict on one query, beside `import numpy`."""
    for dataset in datasets:
        seconds = time_one_query(dataset, repeats)
        numpy_seconds = run_command(sys.executable, "-c", "import numpy", repeats=repeats).seconds
        yield {"set": dataset.name, "seconds": seconds, "/ import numpy": seconds / numpy_seconds}


def measure_shapes(scratch, peptide_queries=20_000, giant_queries=40, giant_length=12_000, repeats=3):
    """predict on synthetic peptides and giants, beside DIAMOND; start-up is the time for a one-residue query."""
    shapes = {"peptides": (200, 20, 20, 0.1, peptide_queries), "giants": (5, 6, giant_length, 0.1, giant_queries)}
    for name, shape in shapes.items():
        dataset = generate_dataset(scratch, *shape)
        minimal_query = write_fasta(dataset.get_scratch_path("minimal.fasta"), [("q", "W")])
        startup_seconds = dataset.measure_prediction(minimal_query, repeats=repeats).seconds
        row = compare_prediction(dataset, dataset.queries, ["diamond-ultra"], repeats)
        accuracy = compute_metrics(dataset.read_truth(), dataset.read_predictions())["accuracy"]
        yield row | {"set": name, "start-up seconds": startup_seconds, "accuracy": accuracy}


def measure_train(datasets, peers=("diamond-ultra",), repeats=3):
    """train, beside an ultra-sensitive DIAMOND search of the reference against itself; an empty --peers skips that."""
    for dataset in datasets:
        actual = dataset.measure_training(repeats=repeats)
        row = {"set": dataset.name, "seconds": actual.seconds, "GB": actual.gigabytes}
        if peers:
            command = prepare_diamond(dataset, dataset.reference, CALL_EVALUE, ["--ultra-sensitive"])
            seconds = run_command(*command, repeats=repeats).seconds
            row |= {"self-search seconds": seconds, "/ self-search": actual.seconds / seconds}
        yield row


def measure_workflow(datasets, repeats=3):
    """The workflow up to the model, beside train; and with a model and all its outputs, beside predict."""
    for dataset in datasets:
        train = dataset.measure_training(repeats=repeats).seconds
        inputs = [dataset.reference, "--labels", dataset.labels]
        workflow_train = run_workflow(dataset, *inputs, target="model.protofam", repeats=repeats).seconds
        predict = dataset.measure_prediction(repeats=repeats).seconds
        run = run_workflow(dataset, "--model", dataset.train_model(), "--queries", dataset.queries, repeats=repeats)
        yield {
            "set": dataset.name,
            "train seconds": train,
            "workflow / train": workflow_train / train,
            "predict seconds": predict,
            "run − predict, seconds": run.seconds - predict,
        }


def measure_update(datasets, percent=1.0, repeats=3):
    """An update that adds a percentage of the reference, beside training on all of it."""
    for dataset in datasets:
        (base, additions), train = dataset.split_reference(percent), dataset.measure_training(repeats=repeats)
        base.measure_training()
        arguments = [base.get_model_path(), *additions, "-o", dataset.get_model_path("updated")]
        seconds = run_protofam("update", *arguments, repeats=repeats).seconds
        yield {
            "set": dataset.name,
            "seconds": seconds,
            "train seconds": train.seconds,
            "/ train": seconds / train.seconds,
        }


def measure_align(proteome, scratch, rows=600, columns=4000, repeats=3):
    """align of a proteome's first proteins against the next ones, on one thread, beside parasail's fastest kernel."""
    records = read_fasta(proteome)
    paths = (
        write_fasta(scratch / "rows.fasta", records[:rows]),
        write_fasta(scratch / "columns.fasta", records[rows:][:columns]),
    )
    script, outputs = (
        Path(__file__).with_name("parasail_scores.py"),
        (scratch / "parasail.npy", scratch / "protofam.npy"),
    )
    peer = run_command(sys.executable, script, *paths, outputs[0], repeats=repeats)
    command = [*PROTOFAM, "align", *paths, "-o", outputs[1], "--measure", "score", "--threads"]
    run_command(*command, THREADS)  # Compiles the lane kernels.
    single, parallel = (run_command(*command, threads, repeats=repeats).seconds for threads in (1, THREADS))
    yield {
        "seconds": single,
        "× parasail": peer.seconds / single,
        f"{THREADS} threads, × one": single / parallel,
        "differing scores": np.count_nonzero(np.load(outputs[0]) != np.load(outputs[1])),
    }


def measure_many_queries(dataset, queries=1_000_000, repeats=1):
    """predict and the workflow on mutated copies of a set's queries and on a tenth of them, with the cache size."""
    for count in (queries // 10, queries):
        records = islice(iter_mutated_copies(read_fasta(dataset.queries)), count)
        path = write_fasta(dataset.get_scratch_path("copies.fasta"), records)
        predict, options = (
            dataset.measure_prediction(path, repeats=repeats),
            ["--model", dataset.train_model(), "--queries", path],
        )
        run = run_workflow(dataset, *options, target="predictions.tsv", repeats=repeats)
        cache_bytes = sum(file.stat().st_size for file in dataset.get_scratch_path("run/scores").rglob("*.zip"))
        rerun = run_workflow(dataset, *options, "--max-wrong", 0.05, target="predictions.tsv", is_rerun=True)
        pair_counts = [int(text.replace(",", "")) for text in re.findall(r"([\d,]+) pairs aligned", rerun.log)]
        yield {
            "queries": count,
            "predict seconds": predict.seconds,
            "predict GB": predict.gigabytes,
            "workflow seconds": run.seconds,
            "workflow GB": run.gigabytes,
            "cache MB": cache_bytes / 1e6,
            "cache / input": cache_bytes / path.stat().st_size,
            "rerun seconds": rerun.seconds,
            "pairs aligned in the rerun": sum(pair_counts) if pair_counts else "not logged",
        }


def measure_scale(scratch, families=20_000, members=20, queries=2000, repeats=1):
    """train and predict on a synthetic reference, and on one with a tenth of the families."""
    for family_count in (families // 10, families):
        dataset = generate_dataset(scratch, family_count, members, 200, 0.2, queries)
        train, predict = dataset.measure_training(repeats=repeats), dataset.measure_prediction(repeats=repeats)
        metrics = compute_metrics(dataset.read_truth(), dataset.read_predictions())
        yield {
            "families": family_count,
            "references": family_count * members,
            "train seconds": train.seconds,
            "train GB": train.gigabytes,
            "model MB": dataset.get_model_path().stat().st_size / 1e6,
            "predict seconds": predict.seconds,
            "predict GB": predict.gigabytes,
        } | {name: metrics[name] for name in ("accuracy", "called_recall", "called_wrong")}


if __name__ == "__main__":
    run_benchmark(__doc__, [
        measure_predict, measure_large_sample, measure_one_query, measure_shapes, measure_train, measure_workflow,
        measure_update, measure_align, measure_many_queries, measure_scale,
    ], compile_kernels)  # fmt: skip
