import csv
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from report_scale import SyntheticRun, generate_survey
from synthetic_data import read_table

from protofam.report import summary
from protofam.report.selection import RowSelector

MARKUP = "<img/src=x/onerror=alert(1)></script><!--"
SAMPLES = ["<i>one", "family", "empty"]
FAMILIES = ["bla/A", "bla/B", MARKUP, "=1+1"]


def make_row(sample, identifier, status, best_family, probability, **cells):
    row = {"sample": sample, "id": identifier, "status": status, "best_family": best_family}
    return row | {"probability": probability, "score": 1, "identity": 80, "evalue": 1e-30} | cells


def iter_rows():
    for index in range(300):
        cells = {"identity": 30, "ancestor": "bla", "cluster": f"cluster{index % 2}"}
        yield make_row("<i>one", f"distant{index}", "related", "bla/A", 0.01, **cells)
    yield make_row("<i>one", "hit", "assigned", "bla/B", 0.99, identity=95, description="beta-lactamase")
    yield make_row("family", MARKUP, "assigned", MARKUP, 0.9, description=MARKUP)
    yield make_row("family", "@twice", "assigned", "=1+1", 0.8, description='-2+3\t"x"', score=-1.5)
    yield make_row("family", "@twice", "no_family", "=1+1", 0.0, residues="MKV")
    yield {"sample": "family", "id": "blank", "status": "invalid", "note": "empty sequence"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    return SyntheticRun(directory, SAMPLES, FAMILIES, iter_rows, [f"skipped {MARKUP}"]).write_reports()


@pytest.fixture(scope="module")
def browser():
    executable_path = shutil.which("chromium") or pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable_path)


@pytest.fixture
def open_page(browser):
    """Opens a run's page offline, and fails the test on any script error, dialog or further request."""
    events = []
    with browser.new_context(offline=True) as context:

        def open_run(run, width=1366):
            page, url = context.new_page(), (run.directory / "report.html").as_uri()
            page.set_viewport_size({"width": width, "height": 768})
            page.on("pageerror", lambda error: events.append(error))
            page.on("dialog", lambda dialog: events.append(dialog))
            page.on("request", lambda request: request.url == url or events.append(request))
            page.goto(url)
            page.wait_for_selector("body[data-ready]")
            return page

        yield open_run
    assert not events


def get_cells(page, table, field):
    return page.locator(f"#{table}-table .tabulator-cell[tabulator-field={field}]")


def export_table(page, table):
    with page.expect_download() as download:
        page.click(f"#{table}-export")
    with download.value.path().open(encoding="utf-8-sig", newline="") as handle:
        return list(csv.DictReader(handle, delimiter="\t"))


def test_sample_summary_has_counts_and_expected_wrong_calls(run):
    assert read_table(run.directory / "sample_summary.tsv").to_numpy().tolist() == [
        ["<i>one", "301", "1", "300", "0", "0", "0", "1", "0.01"],
        ["family", "4", "2", "0", "0", "1", "1", "2", "0.3"],
        ["empty", "0", "0", "0", "0", "0", "0", "0", "0"],
    ]


def test_page_opens_with_samples_warnings_and_calls(run, open_page):
    page = open_page(run)
    expect(get_cells(page, "sample", "expected_wrong")).to_have_text(["0.01", "0.30", "0.00"])
    expect(page.locator(".card.wrong b")).to_have_text("0.31")
    expect(page.locator("#warnings")).to_be_in_viewport()
    expect(get_cells(page, "protein", "id")).to_have_text(["hit", MARKUP, "@twice"])
    expect(page.locator("#methods")).to_contain_text("family profiles")
    expect(page.locator("#protein-omission")).to_be_hidden()


def test_markup_stays_text(run, open_page):
    page = open_page(run)
    for selector in ("#warnings", "#sample-table", "#protein-table", "#family-table"):
        expect(page.locator(selector)).to_contain_text(MARKUP)
    page.fill("#heat-map-search", "img")
    expect(page.locator("#heat-map-count")).to_have_text("1 row")
    page.locator("#heat-map").scroll_into_view_if_needed()
    x, y = page.evaluate("echarts.getInstanceByDom(document.getElementById('heat-map')).convertToPixel('grid', [1, 0])")
    page.hover("#heat-map", position={"x": x, "y": y})
    expect(page.locator("#heat-map")).to_contain_text(MARKUP)
    page.click("#heat-map", position={"x": x, "y": y})
    expect(get_cells(page, "protein", "id")).to_have_text([MARKUP])
    get_cells(page, "protein", "id").click()
    expect(page.locator("#detail-title")).to_have_text(MARKUP)
    assert page.locator("img, main i").count() == 0


def test_table_sorts_and_filters(run, open_page):
    page = open_page(run)
    page.click("#protein-table .tabulator-col[tabulator-field=id]")
    expect(get_cells(page, "protein", "id")).to_have_text(["@twice", MARKUP, "hit"])
    page.fill("#min-identity", "90")
    expect(get_cells(page, "protein", "id")).to_have_text(["hit"])
    page.fill("#min-identity", "")
    page.fill("#protein-search", "LACTAMASE one")
    expect(get_cells(page, "protein", "id")).to_have_text(["hit"])
    get_cells(page, "sample", "sample").nth(1).click()
    expect(get_cells(page, "protein", "id")).to_have_text(["@twice", MARKUP])


def test_export_starts_no_formula(run, open_page):
    page = open_page(run)
    row = export_table(page, "protein")[-1]
    assert (row["id"], row["family"], row["description"], row["score"]) == ("'@twice", "'=1+1", '\'-2+3\t"x"', "-1.5")
    page.select_option("#heat-map-level", "level 1")
    assert {"label": "'=1+1", "<i>one": "0", "family": "1", "empty": "0"} in export_table(page, "heat-map")


def test_row_opens_alignment_and_domains(run, open_page):
    page, reference = open_page(run), run.references["bla/B"]
    page.locator("#protein-table .tabulator-row").first.press("Enter")
    query_line, _, reference_line = page.inner_text("#detail pre").splitlines()[4:7]
    _, position, residues = reference_line.split()
    assert residues == reference[int(position) - 1 :][:90] and query_line.split()[2].count("W") >= 18
    expect(page.locator("#detail .legend").first).to_contain_text(f"5–{len(reference) - 20}: bla/B")
    page.keyboard.press("Escape")
    get_cells(page, "protein", "id").last.click()
    expect(page.locator("#detail")).to_contain_text("Several proteins of this sample have this id")


def test_families_ancestors_and_clusters_count_related_rows(run, open_page):
    page = open_page(run)
    family_row = page.locator("#family-table .tabulator-row", has_text="bla/A")
    expect(family_row.locator("rect.related")).to_have_attribute("x", "30")
    assert family_row.locator("rect.reference").count() > 0
    expect(get_cells(page, "ancestor", "proteins")).to_have_text(["300"])
    expect(get_cells(page, "cluster", "proteins")).to_have_text(["150", "150"])
    get_cells(page, "cluster", "name").first.click()
    expect(page.locator("#protein-count")).to_have_text("150 rows")
    get_cells(page, "protein", "id").first.click()
    expect(page.locator("#detail pre")).to_be_visible()


def test_page_fits_a_phone(run, open_page):
    assert open_page(run, width=375).evaluate("document.documentElement.scrollWidth") == 375


def test_page_without_rows_names_the_paper_method(tmp_path, open_page):
    page = open_page(SyntheticRun(tmp_path, ["empty"], ["a"], list, paper_method="crpc-3").write_reports())
    expect(page.locator("#protein-count")).to_have_text("0 rows")
    assert "crpc-3" in page.inner_text("#methods") and "profiles" not in page.inner_text("#methods")


def test_page_states_omitted_rows(tmp_path, open_page, monkeypatch):
    monkeypatch.setattr(summary, "MAX_LISTED_ROWS", dict.fromkeys(summary.MAX_LISTED_ROWS, 50))
    page = open_page(generate_survey(tmp_path, sample_count=40, row_count=2000, family_count=30).write_reports())
    call_count = (read_table(tmp_path / "predictions.tsv")["status"] == "assigned").sum()
    expect(page.locator("#protein-omission")).to_contain_text(f"50 of {call_count} assigned rows")
    assert len({row["sample"] for row in export_table(page, "protein")}) == 40
    page.click("#heat-map-next")
    expect(page.locator("#heat-map-count")).to_contain_text("26–")


def test_long_names_cannot_exceed_the_size_limit(tmp_path):
    samples, families = ([f"{index}{'<' * 2000}" for index in range(count)] for count in (100, 200))

    def iter_long_rows():
        for index in range(1000):
            status = ("assigned", "related", "ambiguous")[index % 3]
            cells = {"description": "<" * 5000, "ancestor": families[index % 200], "residues": "MKV"}
            yield make_row(samples[index // 10], str(index), status, families[index % 200], 0.9, **cells)

    SyntheticRun(tmp_path, samples, families, iter_long_rows, ["<" * 5000] * 500).write_reports()
    assert (tmp_path / "report.html").stat().st_size < 10_000_000


def test_selection_keeps_rare_samples_and_families():
    rows = [make_row("large", str(index), "assigned", "common", 1 - index / 1e6) for index in range(1000)]
    rows.insert(10, make_row("large", "rare family", "assigned", "rare", 0.6))
    rows.append(make_row("small", "rare sample", "assigned", "common", 0.5))
    selector = RowSelector(max_count=5)
    for row_index, row in enumerate(rows):
        selector.add_row(row_index, row)
    assert {row.cells["id"] for row in selector.select_rows()} == {"0", "1", "2", "rare family", "rare sample"}
