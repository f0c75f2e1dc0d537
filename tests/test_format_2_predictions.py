"""Models saved in format 2 give their stored tables. data/pin_format_2.py wrote both."""

from pathlib import Path

import pandas as pd
import pytest

DATA_DIRECTORY = Path(__file__).parent / "data" / "format-2"


def read_result_table(path):
    table = pd.read_csv(path, sep="\t", dtype={"note": str})
    # Only the presence of a note is pinned, not its wording.
    return table.assign(note=table["note"].notna()) if "note" in table else table


@pytest.mark.parametrize("model_name", ["auto", "prototypes", "linear", "neighbours", "space-neighbour"])
def test_model_reproduces_pinned_tables(command, tmp_path, model_name):
    model_path = DATA_DIRECTORY / f"{model_name}.protofam"
    outputs = ["-o", tmp_path / "predictions.tsv", "--domains", tmp_path / "domains.tsv"]
    command("predict", model_path, DATA_DIRECTORY / "queries.fasta", *outputs)
    for name in ("predictions", "domains"):
        actual = read_result_table(tmp_path / f"{name}.tsv")
        expected = read_result_table(model_path.with_suffix(f".{name}.tsv"))
        pd.testing.assert_series_equal(actual.pop("evalue"), expected.pop("evalue"), rtol=1e-9, atol=0)
        # Another CPU type may round the fourth decimal differently.
        pd.testing.assert_frame_equal(actual, expected, rtol=0, atol=1.5e-4)
