"""Measures the report, the workbook and families/ on a synthetic survey: build time, memory, size and load time.

python benchmarks/report_scale.py SCRATCH_DIRECTORY [--samples 500] [--rows 1000000] [--families 2000]
"""

import argparse
import json
import random
import resource
import shutil
import time
from collections import Counter
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path

from playwright.sync_api import sync_playwright

from protofam.alignment.scoring import Scoring
from protofam.io.tsv import open_table_writer, write_table
from protofam.report.inputs import FamilyOverview, ModelOverview, ResultTables
from protofam.sequences.queries import Query
from protofam.steps.extract import extract_in_order
from protofam.steps.report import write_reports

COLUMNS = (
    "sample", "id", "status", "family", "best_family", "score", "probability", "confidence", "credibility",
    "prediction_set", "nearest_reference", "evalue", "identity", "coverage", "query_start", "query_end", "note",
    "q_value", "description", "length", "bit_score", "reference_coverage", "ancestor", "contig", "start", "end",
    "strand",
)  # fmt: skip
DOMAIN_COLUMNS = ("sample", "id", "family", "start", "end", "evalue")
STATUS_WEIGHTS = {"assigned": 20, "related": 15, "ambiguous": 1, "no_family": 63.9, "invalid": 0.1}
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


class SyntheticRun:
    """The tables of a run, from rows that have only the cells of interest.

    Each family has one random reference. A row's query is the reference of its best family, with every fifth
    residue replaced by W, unless the row has a cell `residues`.
    """

    def __init__(self, directory, samples, families, iter_rows, warnings=(), paper_method=None):
        rng = random.Random(0)
        self.directory, self._iter_rows = directory, iter_rows
        self.references = {name: "".join(rng.choices(AMINO_ACIDS, k=rng.randrange(150, 600))) for name in families}
        self._homologues = {
            name: "".join("W" if index % 5 == 2 else residue for index, residue in enumerate(sequence))
            for name, sequence in self.references.items()
        }
        self.model = ModelOverview(
            paper_method=paper_method,
            scoring=Scoring(),
            families={name: FamilyOverview(12, 12, 11, [rng.uniform(65, 99) for _ in range(12)]) for name in families},
            confusions=[(families[0], families[-1], 2)],
            suspected_mislabels=[("r1", families[-1], families[0])],
            limitations=["Probabilities are imprecise: the calibration set is small."],
            reliability=[(0.6, 0.65, 20), (0.99, 1.0, 500)],
            get_reference_sequence=lambda family, _: self.references[family],
        )
        names = ("predictions", "family_counts", "domains", "clusters", "level_counts")
        self.tables = ResultTables(*(directory / f"{name}.tsv" for name in names))
        self._write_tables(samples, families)
        provenance = {
            "finished": "2027-01-01T00:00:00+00:00",
            "versions": {"protofam": "0.1.0"},
            "settings": {"max_wrong": 0.015, "error_rate": 0.05},
            "inputs": {"queries": {"sha256": dict.fromkeys(samples, "0" * 64)}},
            "model": {"sha256": "0" * 64},
            "warnings": list(warnings),
        }
        (directory / "provenance.json").write_text(json.dumps(provenance))

    def iter_queries(self):
        return (Query(row["sample"], row["id"], self._get_residues(row)) for row in self._iter_rows())

    def write_reports(self):
        write_reports(
            self.model,
            self.tables,
            self.iter_queries(),
            self.directory / "provenance.json",
            sample_summary_path=self.directory / "sample_summary.tsv",
            page_path=self.directory / "report.html",
            workbook_path=self.directory / "results.xlsx",
        )
        return self

    def _get_residues(self, row):
        return row.get("residues", self._homologues.get(row.get("best_family"), ""))

    def _write_tables(self, samples, families):
        counts, level_counts = Counter(), Counter()
        with ExitStack() as stack:
            predictions = stack.enter_context(open_table_writer(self.tables.predictions, COLUMNS))
            domains = stack.enter_context(open_table_writer(self.tables.domains, DOMAIN_COLUMNS))
            clusters = stack.enter_context(open_table_writer(self.tables.clusters, ("sample", "id", "cluster")))
            for row in self._iter_rows():
                length = len(self._get_residues(row))
                if length:
                    row = {"length": length, "query_start": 1, "query_end": length, "nearest_reference": "r0"} | row
                if row["status"] == "assigned":
                    row["family"] = row["ancestor"] = row["best_family"]
                    counts[row["family"], row["sample"]] += 1
                    domains.writerow([row["sample"], row["id"], row["family"], 5, length - 20, 1e-50])
                if "cluster" in row:
                    clusters.writerow([row["sample"], row["id"], row["cluster"]])
                if row.get("ancestor"):
                    level_counts[row["ancestor"].partition("/")[0], row["sample"]] += 1
                predictions.writerow([row.get(column) for column in COLUMNS])
        rows = ([family, *(counts[family, sample] for sample in samples)] for family in families)
        write_table(self.tables.family_counts, ["family", *samples], rows)
        labels = sorted({label for label, _ in level_counts})
        rows = ([1, label, *(level_counts[label, sample] for sample in samples)] for label in labels)
        write_table(self.tables.level_counts, ["level", "label", *samples], rows)


def generate_survey(directory, sample_count, row_count, family_count):
    """Return a run whose family frequencies follow Zipf's law."""
    samples = [f"GCF_{index:09}.1" for index in range(sample_count)]
    families = [f"class{index % 40}/group{index % 200}/family{index}" for index in range(family_count)]
    cumulative_weights = list(accumulate(1 / rank for rank in range(1, family_count + 1)))

    def iter_rows():
        rng = random.Random(1)
        for index in range(row_count):
            (status,) = rng.choices(list(STATUS_WEIGHTS), STATUS_WEIGHTS.values())
            row = {"sample": samples[index * sample_count // row_count], "id": f"WP_{index:09}.1", "status": status}
            if status == "invalid":
                yield row | {"note": "empty sequence"}
                continue
            (family,) = rng.choices(families, cum_weights=cumulative_weights)
            is_call = status == "assigned"
            row |= {
                "best_family": family,
                "prediction_set": family,
                "description": f"putative protein {index} of an uncharacterised operon [Escherichia coli]",
                "probability": round(1 - 0.1 * rng.random() ** 8 if is_call else 0.4 * rng.random(), 4),
                "identity": round(rng.triangular(45, 100, 90) if is_call else rng.triangular(20, 60, 30), 1),
                "evalue": float(f"{10 ** -rng.uniform(3, 150):.2e}"),
                "contig": "NZ_CP000001.1",
                "start": 1000 * index + 1,
                "end": 1000 * index + 900,
                "strand": rng.choice("+-"),
            }
            row |= {name: round(0.01 * rng.random(), 4) for name in ("q_value", "confidence", "credibility")}
            row |= {name: round(rng.uniform(50, 100), 1) for name in ("score", "bit_score", "reference_coverage")}
            if status == "related":
                row |= {"ancestor": family.rpartition("/")[0], "cluster": f"cluster{int(rng.paretovariate(0.3))}"}
            yield row

    return SyntheticRun(directory, samples, families, iter_rows)


def measure_load_seconds(page_path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.goto(page_path.absolute().as_uri())
        page.wait_for_selector("body[data-ready]")
        return page.evaluate("performance.now()") / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch_directory", type=Path)
    parser.add_argument("--samples", type=int, default=500)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--families", type=int, default=2_000)
    arguments = parser.parse_args()
    directory = arguments.scratch_directory
    run = generate_survey(directory, arguments.samples, arguments.rows, arguments.families)
    # Both steps include the generation of the queries, which stands in for reading them.
    steps = {
        "report.html and results.xlsx": run.write_reports,
        "families/": lambda: extract_in_order(run.tables.predictions, run.iter_queries(), directory / "families"),
    }
    for name, run_step in steps.items():
        start_time = time.perf_counter()
        run_step()
        print(f"{name}: built in {time.perf_counter() - start_time:.1f} s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")
    for name in ("report.html", "results.xlsx"):
        print(f"{name}: {(directory / name).stat().st_size / 1e6:.1f} MB")
    print(f"report.html: opened in {min(measure_load_seconds(directory / 'report.html') for _ in range(3)):.1f} s")


if __name__ == "__main__":
    main()
