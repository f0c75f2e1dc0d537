"""Runs the folds and aggregates their results as tables. Rates are in percent."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, precision_recall_fscore_support, roc_auc_score
from tqdm import tqdm

from protofam.evaluation import splits
from protofam.evaluation.datasets import EvaluationDataset
from protofam.evaluation.splits import Split
from protofam.methods.spec import MethodSpec, parse_method
from protofam.model.validation import ERROR_RATES
from protofam.settings import Config, PredictionConfig

_Z_BIN_EDGES = (-np.inf, 5, 10, 25, 100, np.inf)


def compute_evaluation_tables(dataset: EvaluationDataset, config: Config) -> dict[str, pd.DataFrame]:
    """Cross-validate the configured methods, and return the tables of docs/evaluation.md by name."""
    design, seed, methods = config.evaluation, config.training.seed, _parse_methods(dataset, config)
    relative_mask = dataset.find_close_relatives() if design.group_relatives else None
    folds = list(splits.iter_cross_validation_splits(dataset.labels, design.folds, design.repeats, relative_mask, seed))
    outcomes = _collect_outcomes(dataset, methods, folds, seed)
    tables = {
        "summary": _tabulate_summary(outcomes),
        "families": _tabulate_families(outcomes),
        "confusions": _tabulate_confusions(outcomes),
        "coverage": _tabulate_coverage(outcomes),
        "coverage_by_likeness": _tabulate_coverage_by_z_score(outcomes),
    }
    if family_splits := list(splits.iter_leave_family_out_splits(dataset.labels, np.random.default_rng(seed))):
        tables["no_family"] = _tabulate_no_family(_collect_outcomes(dataset, methods, family_splits, seed))
    if design.learning_curves:
        tables["learning_curves"] = compute_learning_curves(dataset, config)
    return {name: table.round(2) for name, table in tables.items()}


def compute_learning_curves(dataset: EvaluationDataset, config: Config) -> pd.DataFrame:
    """Return the mean accuracy and its standard deviation by method, labelled count and unlabelled count."""
    rng, repeats = np.random.default_rng(config.training.seed), range(config.evaluation.repeats)
    all_splits = [split for _ in repeats for split in splits.iter_learning_curve_splits(dataset.labels, rng)]
    rows = []
    for method in _parse_methods(dataset, config):
        method_splits = [split for split in all_splits if method.uses_unlabelled or not len(split.unlabelled)]
        for split in _show_progress(method_splits, f"{method.name} curves"):
            accuracy = accuracy_score(dataset.labels[split.test], dataset.predict_labels(method, split, rng))
            rows.append((method.name, len(split.train), len(split.unlabelled), 100 * accuracy))
    results = pd.DataFrame(rows, columns=["method", "labelled", "unlabelled", "accuracy"])
    grouped = results.groupby(["method", "labelled", "unlabelled"], sort=False)["accuracy"]
    return grouped.agg(accuracy="mean", accuracy_sd="std").reset_index()


def _parse_methods(dataset: EvaluationDataset, config: Config) -> list[MethodSpec]:
    return [parse_method(name) for name in config.evaluation.methods or dataset.default_methods]


def _show_progress[Item](items: list[Item], description: str) -> Iterable[Item]:
    return tqdm(items, description, unit="fit", disable=None, leave=False)


def _collect_outcomes(
    dataset: EvaluationDataset, methods: list[MethodSpec], fold_splits: list[Split], seed: int
) -> pd.DataFrame:
    """Return one row per method, split and test sample."""
    frames: dict[str, list[pd.DataFrame]] = {method.name: [] for method in methods}
    for index, fold_split in enumerate(_show_progress(fold_splits, "folds")):
        for method in methods:
            split = (
                fold_split if method.requires_unlabelled else replace(fold_split, unlabelled=fold_split.unlabelled[:0])
            )
            result = dataset.run_fold(method, split, np.random.default_rng([seed, index]))
            true_labels, predicted_labels = dataset.labels[split.test], result.scores.best_family
            p_values = (result.p_values * (result.scores.families == true_labels[:, None])).max(axis=1)
            columns = {
                "method": method.name,
                "split": index,
                "exemplars": result.exemplar_count,
                "family": dataset.families[true_labels],
                "predicted": dataset.families[predicted_labels],
                "correct": 100.0 * (predicted_labels == true_labels),
                "is_member": np.isin(true_labels, dataset.labels[split.train]),
                "log_odds": result.log_odds,
                "assigned": 100.0 * result.is_assigned,
                "z_score": result.z_scores,
                "p_value": p_values,
                "covered": 100.0 * (p_values > PredictionConfig.error_rate),
            }
            set_sizes = {f"set_size {rate}": (result.p_values > rate).sum(axis=1) for rate in ERROR_RATES}
            frames[method.name].append(pd.DataFrame(columns | set_sizes))
    return pd.concat(chain.from_iterable(frames.values()), ignore_index=True)


def _tabulate_summary(outcomes: pd.DataFrame) -> pd.DataFrame:
    set_size = f"set_size {PredictionConfig.error_rate}"
    by_split = outcomes.groupby(["method", "split"], sort=False)[["correct", "exemplars", "covered", set_size]].mean()
    return by_split.groupby("method", sort=False).agg(
        accuracy=("correct", "mean"), accuracy_sd=("correct", "std"), exemplars=("exemplars", "mean"),
        coverage=("covered", "mean"), set_size=(set_size, "mean"),
    ).reset_index()  # fmt: skip


def _tabulate_families(outcomes: pd.DataFrame) -> pd.DataFrame:
    frames = []
    for method, rows in outcomes.groupby("method", sort=False):
        coverage = rows.groupby("family")["covered"].mean()
        precision, recall, _, support = precision_recall_fscore_support(
            rows["family"], rows["predicted"], labels=list(coverage.index), average=None, zero_division=np.nan
        )
        rates = {"recall": 100 * recall, "precision": 100 * precision, "coverage": coverage.to_numpy()}
        frames.append(pd.DataFrame({"method": method, "family": coverage.index, "tested": support} | rates))
    return pd.concat(frames, ignore_index=True)


def _tabulate_confusions(outcomes: pd.DataFrame) -> pd.DataFrame:
    return outcomes.loc[outcomes["correct"] == 0, ["method", "family", "predicted"]].value_counts().reset_index()


def _tabulate_coverage(outcomes: pd.DataFrame) -> pd.DataFrame:
    records = [
        (method, rate, 100 * (rows["p_value"] > rate).mean(), rows[f"set_size {rate}"].mean())
        for method, rows in outcomes.groupby("method", sort=False)
        for rate in ERROR_RATES
    ]
    return pd.DataFrame(records, columns=["method", "error_rate", "coverage", "set_size"])


def _tabulate_coverage_by_z_score(outcomes: pd.DataFrame) -> pd.DataFrame:
    binned = outcomes.assign(best_z_in_family=pd.cut(outcomes["z_score"], _Z_BIN_EDGES))
    return binned.groupby(["method", "best_z_in_family"]).agg(
        tested=("correct", "size"), accuracy=("correct", "mean"), coverage=("covered", "mean")
    ).reset_index()  # fmt: skip


def _tabulate_no_family(outcomes: pd.DataFrame) -> pd.DataFrame:
    records = []
    for method, rows in outcomes.groupby("method", sort=False):
        is_member, assigned = rows["is_member"], rows["assigned"]
        roc_auc = roc_auc_score(is_member, rows["log_odds"]) if is_member.any() else np.nan
        records.append((method, assigned[is_member].mean(), assigned[~is_member].mean(), 100 * roc_auc))
    return pd.DataFrame(records, columns=["method", "members_called", "outsiders_called", "roc_area"])
