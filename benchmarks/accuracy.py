"""The accuracy of protofam under default settings, in percent. Each subcommand prints a Markdown table."""

from harness import Dataset, read_fasta, read_table, run_benchmark, run_protofam
from metrics import compute_ancestor_metrics, compute_domain_metrics, compute_metrics
from peers import transfer_best_hits


def measure_sets(datasets, peers=("diamond-ultra", "hmmer")):
    """Every metric, beside best-hit transfer by peers: diamond, diamond-ultra, hmmer, blastp or mmseqs."""
    for dataset in datasets:
        for tool in ("protofam", *peers):
            predictions = dataset.predict() if tool == "protofam" else transfer_best_hits(dataset, tool)
            yield {"set": dataset.name, "tool": tool} | compute_metrics(dataset.read_truth(), predictions)


def measure_unlabelled(datasets):
    """Every metric, without and with the queries as unlabelled proteins."""
    for dataset in datasets:
        models = {"none": None, "queries": dataset.train_model("unlabelled", "--unlabelled", dataset.queries)}
        for name, model in models.items():
            metrics = compute_metrics(dataset.read_truth(), dataset.predict(model=model))
            yield {"set": dataset.name, "unlabelled": name} | metrics


def measure_update(datasets, percent=1.0):
    """Every metric, after an update that adds a percentage of the reference, and after retraining."""
    for dataset in datasets:
        (base, additions), updated = dataset.split_reference(percent), dataset.get_model_path("updated")
        base.measure_training()
        run_protofam("update", base.get_model_path(), *additions, "-o", updated)
        for name, model in {"before": base.get_model_path(), "updated": updated, "retrained": None}.items():
            metrics = compute_metrics(dataset.read_truth(), dataset.predict(model=model))
            yield {"set": dataset.name, "model": name} | metrics


def measure_shuffled(proteome, datasets):
    """The statuses that each set's model gives to a proteome of shuffled sequences."""
    for dataset in datasets:
        counts = dataset.predict(proteome)["status"].value_counts()
        yield {"set": dataset.name} | {status: counts.get(status, 0) for status in ("assigned", "related", "ambiguous")}


def measure_fusions(fusions_directory, dataset):
    """The domains of fused proteins. The truth has the id, family, start and end of each part."""
    path = dataset.get_scratch_path("domains.tsv")
    dataset.measure_prediction(fusions_directory / "queries.fasta", options=["--domains", path])
    parts = read_table(fusions_directory / "truth.tsv")
    yield {"set": dataset.name, "parts": len(parts)} | compute_domain_metrics(parts, read_table(path))


def measure_ancestors(datasets):
    """Ancestors under the separator / or, if no label has one, the dot.

    In query_metadata.tsv.gz, the description of a non-member starts with its withheld label.
    """
    for dataset in datasets:
        separator, truth = "/" if "/" in dataset.labels.read_text() else ".", dataset.read_truth()
        descriptions = read_table(dataset.directory / "query_metadata.tsv.gz").set_index("id")["description"]
        true_labels = truth.where(truth != "", descriptions.str.partition(" ")[0])
        predictions = dataset.predict(model=dataset.train_model("hierarchy", "--hierarchy-separator", separator))
        metrics = compute_ancestor_metrics(true_labels, truth != "", predictions.set_index("id"), separator)
        yield {"set": dataset.name} | metrics


def measure_regression(regression_directory, proteomes_directory, scratch):
    """The small sets on which the first release was wrong, each beside its expected result."""
    ecoli, yeast = proteomes_directory / "ecoli.fasta", proteomes_directory / "yeast.fasta.gz"

    def check_labels(dataset):
        actual, expected = dataset.predict().set_index("id")["family"], dataset.read_truth()
        return f"assigned to {expected.iloc[0]}", ", ".join(actual.replace("", "none")), actual.equals(expected)

    def check_no_calls(dataset):
        count = (dataset.predict()["status"] == "assigned").sum()
        return "none assigned", f"{count} assigned", count == 0

    def check_related(dataset):
        statuses = dataset.predict()["status"]
        return "all related", f"{(statuses == 'related').sum()} of {len(statuses)}", (statuses == "related").all()

    def check_metric(name):
        def check(dataset):
            value = compute_metrics(dataset.read_truth(), dataset.predict())[name]
            return f"{name} >= 90", f"{value:.1f}", value >= 90

        return check

    def check_tags(dataset):
        predictions, truth = dataset.predict(), dataset.read_truth()
        count = predictions.query("status == 'assigned'")["id"].isin(truth.index[truth == ""]).sum()
        recall = compute_metrics(truth, predictions)["called_recall"]
        return "<= 2 non-members, called_recall >= 90", f"{count}, {recall:.1f}", count <= 2 and recall >= 90

    def check_one_family(dataset):
        unrelated, sequences = {sequence for _, sequence in read_fasta(dataset.queries)}, dict(read_fasta(ecoli))
        is_unrelated = dataset.predict(ecoli).query("status == 'assigned'")["id"].map(sequences).isin(unrelated)
        counts = is_unrelated.sum(), (~is_unrelated).sum()
        return "0 of the six, >= 10 others", "{}, {}".format(*counts), counts[0] == 0 and counts[1] >= 10

    def check_survey(dataset):
        calls = dataset.predict(ecoli, yeast).query("status == 'assigned'")
        has_ampc = calls["id"].str.endswith("AMPC_ECOLI").any()
        return "AmpC, <= 20 calls", f"{'' if has_ampc else 'no '}AmpC, {len(calls)}", has_ampc and len(calls) <= 20

    checks = {
        "two-clades": check_labels,
        "small-sister": check_labels,
        "one-family": check_one_family,
        "coiled-coils": check_no_calls,
        "his-tag": check_tags,
        "housekeeping": check_no_calls,
        "absent-subfamilies": check_related,
        "resistance-survey": check_survey,
        "mislabels": check_metric("called_recall"),
        "near-identical": check_metric("set_coverage"),
        "imbalanced": check_metric("set_coverage"),
    }
    for name, check in checks.items():
        expected, actual, is_met = check(Dataset(regression_directory / name, scratch))
        yield {"set": name, "expected": expected, "actual": actual, "met": "yes" if is_met else "no"}


if __name__ == "__main__":
    run_benchmark(__doc__, [
        measure_sets, measure_unlabelled, measure_update, measure_shuffled, measure_fusions, measure_ancestors,
        measure_regression,
    ])  # fmt: skip
