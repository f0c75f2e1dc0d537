"""The accuracy of a table of predictions, in percent."""

import csv

import pandas as pd


def compute_metrics(truth, predictions):
    """Return the metrics by name. A query without a row counts as not detected.

    Args:
        truth: The true family by id; it is empty for a non-member.
        predictions: The columns id, best_family, family and score, and optionally status and prediction_set.
    """
    rows = predictions.set_index("id").reindex(truth.index).fillna({"family": "", "best_family": ""})
    is_member, is_called = truth != "", rows["family"] != ""
    is_correct = is_member & (rows["best_family"] == truth)
    # Tied scores pass a threshold together.
    ranked = is_correct.groupby(pd.to_numeric(rows["score"])).agg(["sum", "size"]).iloc[::-1].cumsum()
    metrics = {"accuracy": 100 * is_correct.sum() / is_member.sum()}
    for percent in (1, 5):
        correct_counts = ranked["sum"][100 * (ranked["size"] - ranked["sum"]) <= percent * ranked["size"]]
        metrics[f"recall_at_{percent}pct_wrong"] = 100 * max(correct_counts, default=0) / is_member.sum()
    metrics["called_recall"] = 100 * (is_correct & is_called).sum() / is_member.sum()
    metrics["called_wrong"] = 100 * (~is_correct & is_called).sum() / max(is_called.sum(), 1)
    if "prediction_set" in rows:
        sets = list(csv.reader(rows["prediction_set"][is_member], delimiter=";"))
        is_covered = pd.Series(map(list.__contains__, sets, truth[is_member], strict=True), truth.index[is_member])
        is_detected = rows["status"][is_member] != "no_family"
        metrics["set_coverage"] = 100 * is_covered.mean()
        metrics["detected_set_coverage"] = 100 * (is_covered & is_detected).sum() / max(is_detected.sum(), 1)
        metrics["mean_set_size"] = sum(map(len, sets)) / len(sets)
    return metrics


def compute_domain_metrics(parts, domains):
    """A domain is correct if its midpoint lies in a part of its family. Both tables have id, family, start and end."""
    parts, domains = (table.astype({"start": int, "end": int}).reset_index() for table in (parts, domains))
    pairs = parts.merge(domains, on=["id", "family"], suffixes=("", "_domain"))
    matches = pairs[((pairs["start_domain"] + pairs["end_domain"]) / 2).between(pairs["start"], pairs["end"])]
    return {
        "parts found": 100 * matches["index"].nunique() / len(parts),
        "wrong domains": 100 * (len(domains) - matches["index_domain"].nunique()) / max(len(domains), 1),
    }


def compute_ancestor_metrics(true_labels, is_member, predictions, separator):
    """Only an unassigned non-member counts as having an ancestor. All arguments are indexed by id.

    Args:
        true_labels: The label of each query, also where the reference lacks it.
    """
    ancestors, is_unassigned = predictions["ancestor"], predictions["status"] != "assigned"
    has_ancestor, true_paths = ancestors != "", true_labels[predictions.index] + separator
    is_wrong = ~true_paths.combine(ancestors + separator, str.startswith).astype(bool)
    is_parent = ancestors == true_labels[predictions.index].str.rpartition(separator)[0]
    is_counted = (has_ancestor & is_unassigned)[~is_member]
    return {
        "non-members with an ancestor": 100 * is_counted.mean(),
        "of those, the direct parent": 100 * is_parent[~is_member][is_counted].mean(),
        "wrong, of all ancestors": 100 * is_wrong[has_ancestor].mean(),
        "wrong, in unassigned rows": 100 * is_wrong[has_ancestor & is_unassigned].mean(),
    }
