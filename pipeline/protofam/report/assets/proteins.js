// The table of proteins, with its status tabs and the filters that other sections set.

const proteins = data.proteins.rows.map(([rowIndex, cells, domains]) => ({
  ...Object.fromEntries(data.proteins.columns.map((column, index) => [column, cells[index]])),
  rowIndex,
  domains,
}));

// `status` is null for all statuses. `filters` maps a column to the required value.
const selection = { status: null, filters: {} };
let proteinTable;

const matchesFilters = (protein) => Object.entries(selection.filters).every(([name, value]) => protein[name] === value);

function defineProteinColumns() {
  const formatStatus = (cell) => createElement("span", { className: `badge ${cell.getValue()}` }, cell.getValue());
  const formatQValue = (value) => (value > 0 && value < 1e-4 ? value.toExponential(0) : value.toFixed(4));
  return [
    defineSampleColumn({ visible: data.samples.total > 1 && !isNarrow }),
    defineTextColumn("id", "id", 135),
    defineTextColumn("status", "status", 100, { formatter: formatStatus, widthGrow: 0 }),
    defineFamilyColumn("best_family", "best family", 150, { headerTooltip: "The call, if the status is assigned" }),
    defineTextColumn("description", "description", 160, { widthGrow: 3 }),
    defineNumberColumn("probability", "prob.", formatFixed(4), "The probability that the best family is correct"),
    defineNumberColumn("q_value", "q", formatQValue, "q-value: the sample's false discovery rate down to this row"),
    defineNumberColumn("identity", "% id.", formatFixed(1), "Percent identity to the closest reference"),
    defineNumberColumn("reference_coverage", "% ref.", formatFixed(0), "Percent of the reference that is aligned"),
    defineNumberColumn("evalue", "E-value", formatEvalue),
    defineTextColumn("note", "note", 140, { visible: false }),
  ];
}

/** Show the proteins that match `filters`, on the tab of the first status that has any. */
function showProteins(filters) {
  selection.filters = filters;
  selection.status = proteins.find(matchesFilters)?.status ?? "assigned";
  getElement("protein-search").value = getElement("min-identity").value = "";
  updateProteinSection();
  getElement("proteins").scrollIntoView();
}

function updateProteinSection() {
  const createButton = (label, properties, changeSelection) => {
    const onclick = () => {
      changeSelection();
      updateProteinSection();
    };
    return createElement("button", { ...properties, onclick }, label);
  };
  const matches = proteins.filter(matchesFilters);
  const isFiltered = Object.keys(selection.filters).length > 0;
  const tabs = [...Object.keys(data.statusCounts), null].map((status) => {
    const count = isFiltered ? matches.filter((row) => row.status === status).length : data.statusCounts[status];
    const label = status ? `${status} ${formatCount(count)}` : "all listed";
    const title = data.statusDescriptions[status] ?? "";
    const properties = { className: status ?? "", title, ariaPressed: String(status === selection.status) };
    return createButton(label, properties, () => (selection.status = status));
  });
  getElement("status-tabs").replaceChildren(...tabs);
  const chips = Object.entries(selection.filters).map(([name, value]) =>
    createButton(`${name}: ${value} ×`, { title: "Remove this filter" }, () => delete selection.filters[name]),
  );
  getElement("protein-filters").replaceChildren(...chips);
  setNotice("protein-omission", describeOmittedProteins());

  const { table, updateRows } = proteinTable;
  const visibility = { status: selection.status === null, note: selection.status === "invalid" };
  for (const [field, isVisible] of Object.entries(visibility)) table[isVisible ? "showColumn" : "hideColumn"](field);
  table.redraw();
  return updateRows();
}

function describeOmittedProteins() {
  const parts = Object.entries(data.statusCounts)
    .filter(([status]) => [null, status].includes(selection.status))
    .map(([status, total]) => [status, total, proteins.filter((protein) => protein.status === status).length])
    .filter(([, total, listedCount]) => listedCount < total)
    .map(([status, total, listedCount]) => `${formatCount(listedCount)} of ${formatCount(total)} ${status} rows`);
  const scope = "Searches, filters and the export cover only these; predictions.tsv has all.";
  return parts.length ? `This page lists ${parts.join(", ")}: the best of each sample and family. ${scope}` : "";
}

function initializeProteins() {
  selection.status = proteins[0]?.status ?? "assigned";
  const identityInput = getElement("min-identity");
  identityInput.addEventListener("input", () => proteinTable.updateRows());
  proteinTable = createTable("protein", proteins, defineProteinColumns(), {
    exportFields: data.proteins.columns,
    onRowClick: showProteinDetail,
    onBuilt: updateProteinSection,
    isIncluded: (protein) =>
      [null, protein.status].includes(selection.status) &&
      matchesFilters(protein) &&
      (protein.identity ?? 0) >= Number(identityInput.value),
    maxHeight: 490,
  });
  getElement("detail").addEventListener("click", (event) => {
    const { left, right, top, bottom } = event.currentTarget.getBoundingClientRect();
    const isOnBackdrop = event.x < left || event.x > right || event.y < top || event.y > bottom;
    if (isOnBackdrop && event.target === event.currentTarget) event.currentTarget.close();
  });
  return proteinTable.ready;
}
