"""Reads a labelled dissimilarity matrix that another program computed."""

from collections import Counter
from pathlib import Path

import numpy as np
lazy import pandas as pd

from protofam.arrays import FloatArray, StringArray, make_string_array
from protofam.errors import InputError, format_truncated_list, log
from protofam.io.label_reader import read_labels
from protofam.io.table_reader import Table, read_tables


def read_labelled_matrix(
    path: Path, labels_path: Path, id_column: str | None = None, family_column: str | None = None
) -> tuple[FloatArray, StringArray]:
    """Return the symmetrised matrix, shape (n, n), and the family of each row, shape (n,).

    Raises:
        InputError: The matrix is not square and numeric, or its rows and the labels do not match one to one.
    """
    ids, matrix = _read_matrix(path)
    labels = read_labels(labels_path, ids, id_column, family_column)
    families = dict(labels.pairs)
    if unlabelled := [name for name in ids if name not in families]:
        raise InputError(
            f"{labels_path} has no family for the rows {format_truncated_list(unlabelled)} of {path}: "
            "label or remove them"
        )
    if labels.unmatched_cells:
        raise InputError(
            f"{path} has no row for the ids {format_truncated_list(labels.unmatched_cells)} of {labels_path}: "
            "add or remove them"
        )
    if conflicts := [name for name, family in labels.pairs if families[name] != family]:
        raise InputError(f"{labels_path} has several families for the ids {format_truncated_list(conflicts)}: keep one")
    if not np.allclose(matrix, matrix.T):
        log.warning(f"{path} is not symmetric: each pair gets the mean of its two values")
    return (matrix + matrix.T) / 2, make_string_array(families[name] for name in ids)


def _count_columns(table: Table) -> int:
    return min((sum(map(bool, row)) for row in table.rows[:2]), default=0)


def _read_matrix(path: Path) -> tuple[list[str], FloatArray]:
    table = max(read_tables(path, _count_columns), key=_count_columns)
    columns = [cells for cells in table.columns if any(cells)]
    if len(table.rows) < 2 or len(columns) < 2:
        raise InputError(f"{path} is not a matrix: give ids in the first row and column, and numbers elsewhere")
    header, ids = [cells[0] for cells in columns], list(columns[0][1:])
    # R writes no corner cell.
    column_ids = header[:-1] if header[-1] == "" else header[1:]
    if len(ids) != len(column_ids):
        raise InputError(f"{path} is not square: it has {len(ids)} rows and {len(column_ids)} columns of values")
    repeated = [name for name, count in Counter(ids).items() if count > 1]
    if invalid_ids := sorted({*ids} ^ {*column_ids}) or repeated:
        raise InputError(f"{path}: the ids {format_truncated_list(invalid_ids)} must each name one row and one column")
    cells = pd.DataFrame({name: cells[1:] for name, cells in zip(column_ids, columns[1:], strict=True)})[ids]
    matrix = cells.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    for row, column in np.argwhere(~np.isfinite(matrix))[:1]:
        raise InputError(
            f"{path}, row {ids[row]}, column {ids[column]}: {cells.iat[row, column]!r} is not a number; "
            "every pair needs one, written with a decimal point"
        )
    return ids, matrix
