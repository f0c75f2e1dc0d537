"""Plots of the evaluation tables."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_MAX_ROWS = 25


def iter_evaluation_figures(tables: dict[str, pd.DataFrame]) -> Iterator[tuple[str, Figure]]:
    """Yield the name and the figure of each table that has a plot."""
    plot_functions = {
        "summary": _plot_summary,
        "families": _plot_families,
        "confusions": _plot_confusions,
        "coverage": _plot_coverage,
        "no_family": _plot_no_family,
        "learning_curves": _plot_learning_curves,
    }
    for name, plot_table in plot_functions.items():
        if name in tables:
            figure = Figure((10, 5), layout="constrained")
            plot_table(tables[name], figure)
            yield name, figure


def _set_row_labels(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), [name[:50] for name in names], parse_math=False)
    axes.invert_yaxis()


def _plot_summary(table: pd.DataFrame, figure: Figure) -> None:
    left_axes, right_axes = figure.subplots(1, 2, sharey=True)
    left_axes.errorbar(table["accuracy"], range(len(table)), xerr=table["accuracy_sd"], fmt="o")
    right_axes.barh(range(len(table)), table["exemplars"], log=True)
    left_axes.set_xlabel("accuracy (%), mean and standard deviation over folds")
    right_axes.set_xlabel("exemplars")
    _set_row_labels(left_axes, list(table["method"]))


def _plot_families(table: pd.DataFrame, figure: Figure) -> None:
    recalls = table.pivot_table("recall", "family", "method")
    weakest = recalls.loc[recalls.mean(axis="columns").nsmallest(_MAX_ROWS).index]
    axes = figure.subplots()
    for method in weakest:
        axes.plot(weakest[method], range(len(weakest)), "o", label=method, alpha=0.7)
    axes.set_xlabel("recall (%) of the weakest families")
    _set_row_labels(axes, list(weakest.index))
    figure.legend(loc="outside right upper")


def _plot_confusions(table: pd.DataFrame, figure: Figure) -> None:
    top, axes = table.head(_MAX_ROWS), figure.subplots()
    axes.barh(range(len(top)), top["count"])
    axes.set_xlabel("misclassifications over all repeats")
    _set_row_labels(axes, list(top["method"] + ": " + top["family"].str[:16] + " as " + top["predicted"].str[:16]))


def _plot_coverage(table: pd.DataFrame, figure: Figure) -> None:
    left_axes, right_axes = figure.subplots(1, 2)
    for method, rows in table.groupby("method", sort=False):
        left_axes.plot(rows["error_rate"], rows["coverage"], "o-", label=method)
        right_axes.plot(rows["error_rate"], rows["set_size"], "o-")
    left_axes.plot([0, 0.2], [100, 80], "k:", label="nominal")
    left_axes.set(xlabel="error rate", ylabel="coverage (%)")
    right_axes.set(xlabel="error rate", ylabel="mean set size", yscale="log")
    figure.legend(loc="outside right upper")


def _plot_no_family(table: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    axes.plot(table["members_called"], range(len(table)), "o", label="members")
    axes.plot(table["outsiders_called"], range(len(table)), "x", label="non-members (held-out families)")
    axes.set_xlabel("assigned (%)")
    _set_row_labels(axes, list(table["method"]))
    figure.legend(loc="outside upper center", ncols=2)


def _plot_learning_curves(table: pd.DataFrame, figure: Figure) -> None:
    left_axes, right_axes = figure.subplots(1, 2, sharey=True)
    for method, rows in table.groupby("method", sort=False):
        largest_unlabelled = rows[rows["unlabelled"] == rows["unlabelled"].max()]
        left_axes.plot(largest_unlabelled["labelled"], largest_unlabelled["accuracy"], "o-", label=method)
        for labelled, curve in rows.groupby("labelled") if rows["unlabelled"].any() else ():
            right_axes.plot(curve["unlabelled"], curve["accuracy"], ".-", label=f"{method}, {labelled} labelled")
    left_axes.set(xlabel="labelled samples (with the largest unlabelled set)", ylabel="accuracy (%)", xscale="log")
    right_axes.set(xlabel="unlabelled samples")
    for axes in (left_axes, right_axes):
        if axes.lines:
            axes.legend(fontsize="x-small")
