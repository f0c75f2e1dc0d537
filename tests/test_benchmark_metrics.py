import pandas as pd
import pytest
from metrics import compute_ancestor_metrics, compute_domain_metrics, compute_metrics


def test_metrics_match_worked_example():
    rows = [(f"m{index}", "a", "assigned", "a", "a", "9", "a") for index in range(19)] + [
        ("tied", "b;c", "ambiguous", "", "b;c", "5", '"b;c";a'),
        ("non-member", "", "assigned", "a", "a", "5", "a"),
        ("confused", "b;c", "related", "", "a", "2", "a"),
        ("missed", "a", "no_family", "", "a", "-3", "a"),
        ("invalid", "a", "invalid", "", "", "", ""),
    ]
    table = pd.DataFrame(rows, columns=["id", "truth", "status", "family", "best_family", "score", "prediction_set"])
    assert compute_metrics(table.set_index("id")["truth"], table) == pytest.approx({
        "accuracy": 2100 / 23, "recall_at_1pct_wrong": 1900 / 23, "recall_at_5pct_wrong": 2000 / 23,
        "called_recall": 1900 / 23, "called_wrong": 5, "set_coverage": 2100 / 23, "detected_set_coverage": 2000 / 22,
        "mean_set_size": 1,
    })  # fmt: skip


def test_domain_needs_the_family_and_the_midpoint_of_a_part():
    columns = ["id", "family", "start", "end"]
    parts = pd.DataFrame([("q", "a", 1, 100), ("q", "b", 101, 200)], columns=columns)
    domains = pd.DataFrame(
        [("q", "a", 5, 40), ("q", "a", 50, 120), ("q", "b", 1, 190), ("q", "c", 101, 200)], columns=columns
    )
    assert compute_domain_metrics(parts, domains) == {"parts found": 50, "wrong domains": 50}


def test_ancestor_metrics_match_worked_example():
    rows = [
        ("1.1.1", True, "assigned", "1.1.1"),
        ("1.1.2", False, "assigned", "1.1.1"),
        ("1.1.3", False, "related", "1.1"),
        ("1.10.1", False, "related", "1.1"),
        ("1.2.1", False, "related", "1"),
        ("2.1.1", False, "no_family", ""),
    ]
    table = pd.DataFrame(rows, columns=["label", "is_member", "status", "ancestor"])
    actual = compute_ancestor_metrics(table["label"], table["is_member"], table, ".")
    assert list(actual.values()) == pytest.approx([60, 100 / 3, 40, 100 / 3])
