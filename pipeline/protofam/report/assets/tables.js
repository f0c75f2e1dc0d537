// Tables that sort, search and export.

const headerContext = createElement("canvas").getContext("2d");
headerContext.font = "bold 13.5px system-ui, sans-serif";

/** Return one TSV cell. A leading apostrophe keeps a spreadsheet from evaluating text as a formula. */
function formatExportCell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const text = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/.test(value) ? `'${value}` : value;
  return /[\t\r\n",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function downloadTsv(name, rows) {
  const text = rows.map((cells) => `${cells.map(formatExportCell).join("\t")}\n`).join("");
  // Excel needs the byte order mark to read UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/tab-separated-values" }));
  createElement("a", { href, download: `protofam_${name}.tsv` }).click();
  URL.revokeObjectURL(href);
}

function defineTextColumn(field, title, minWidth, options = {}) {
  const formatter = (cell) => {
    const text = cell.getValue() ?? "";
    return createElement("span", { title: text }, text);
  };
  const collator = new Intl.Collator("en", { numeric: true });
  return { field, title, minWidth, formatter, sorter: (a, b) => collator.compare(a ?? "", b ?? ""), ...options };
}

/** A column of family names. Its cells overflow to the left, since hierarchical labels differ at the end. */
function defineFamilyColumn(field, title, minWidth, options = {}) {
  const formatter = (cell) => createElement("bdi", { title: cell.getValue(), dir: "ltr" }, cell.getValue());
  return defineTextColumn(field, title, minWidth, { formatter, cssClass: "family", widthGrow: 2, ...options });
}

/** A column of sample names, wide enough for the longest within a limit. */
function defineSampleColumn(options = {}) {
  const maxLength = data.samples.rows.reduce((maximum, { sample }) => Math.max(maximum, sample.length), 8);
  return defineTextColumn("sample", "sample", Math.min(18 + 8.5 * maxLength, isNarrow ? 150 : 220), options);
}

function defineNumberColumn(field, title, format = formatCount, headerTooltip = false) {
  return {
    field,
    title,
    headerTooltip,
    width: Math.max(72, Math.ceil(headerContext.measureText(title).width) + 36),
    hozAlign: "right",
    headerHozAlign: "right",
    headerSortStartingDir: "desc",
    sorter: "number",
    sorterParams: { alignEmptyValues: "bottom" },
    formatter: (cell) => (cell.getValue() == null ? "" : format(cell.getValue())),
  };
}

/** A column of the counts of one status, with bars relative to the maximum in `rows`. */
function defineBarColumn(status, rows) {
  const maxCount = Math.max(1, ...rows.map((row) => row[status]));
  const formatter = (cell) => {
    const style = `--width: ${(100 * cell.getValue()) / maxCount}%`;
    return createElement("div", { className: `bar ${status}`, style }, formatCount(cell.getValue()));
  };
  return { ...defineNumberColumn(status, status, formatCount, data.statusDescriptions[status]), formatter };
}

function enableKeyboardClick(row) {
  const element = row.getElement();
  element.tabIndex = 0;
  element.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // The key press would otherwise reach the dialog's close button.
    element.click();
  };
}

/**
 * Create the table `#<name>-table`, and connect its toolbar.
 *
 * Options: `exportFields` (default: those of the columns), `onRowClick(row)`, `isIncluded(row)` as a further filter,
 * `onBuilt()` to replace the first `updateRows()`, and Tabulator's own options.
 */
function createTable(
  name,
  rows,
  columns,
  { exportFields, onRowClick, onBuilt, isIncluded = () => true, ...options } = {},
) {
  const element = getElement(`${name}-table`);
  const table = new Tabulator(element, {
    columns,
    layout: "fitColumns",
    maxHeight: 340,
    placeholder: "No rows",
    rowFormatter: onRowClick && enableKeyboardClick,
    ...options,
  });
  const getText = (row) =>
    Object.values(row)
      .filter((value) => typeof value === "string")
      .join(" ");
  const updateRows = () => {
    const matchesSearch = createSearchPredicate(`${name}-search`);
    const matches = rows.filter((row) => isIncluded(row) && matchesSearch(getText(row)));
    getElement(`${name}-count`).textContent = formatRowCount(matches.length);
    return table.setData(matches);
  };
  const ready = new Promise((resolve) => table.on("tableBuilt", () => resolve(onBuilt ? onBuilt() : updateRows())));
  getElement(`${name}-search`).addEventListener("input", updateRows);
  getElement(`${name}-export`).addEventListener("click", () => {
    const fields = exportFields ?? columns.map((column) => column.field);
    downloadTsv(name, [fields, ...table.getData("active").map((row) => fields.map((field) => row[field]))]);
  });
  if (onRowClick) {
    element.classList.add("clickable");
    table.on("rowClick", (_, row) => onRowClick(row.getData()));
  }
  return { table, ready, updateRows };
}
