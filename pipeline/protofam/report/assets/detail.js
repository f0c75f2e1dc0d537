// The dialog of one protein: its columns, its domain diagram and its alignment.

const DOMAIN_COLOURS = ["#1b6ca8", "#2a9d78", "#cc6699", "#b8a000", "#56b4e9", "#8c564b"];
const alignmentsByRow = new Map(data.proteins.alignments.map(([rowIndex, ...alignment]) => [rowIndex, alignment]));
const similarPairs = new Set(data.proteins.similarPairs);

function showProteinDetail(protein) {
  getElement("detail-title").textContent = protein.id;
  const badge = createElement("span", { className: `badge ${protein.status}` }, protein.status);
  getElement("detail-body").replaceChildren(
    createElement("p", {}, protein.description),
    createElement("p", {}, badge, " ", protein.family || data.statusDescriptions[protein.status]),
    createColumnList(protein),
    ...(protein.length ? [...createDomainDiagram(protein), ...createAlignmentView(protein)] : []),
  );
  getElement("detail").showModal();
}

function createColumnList(protein) {
  const shownElsewhere = ["id", "description", "status", "family", "query_start", "query_end"];
  if (protein.family) shownElsewhere.push("best_family", "ancestor");
  const items = data.proteins.columns
    .filter((column) => !shownElsewhere.includes(column) && (protein[column] ?? "") !== "")
    .map((column) => {
      const text = String(protein[column]);
      const children = [createElement("dt", {}, column), createElement("dd", {}, text)];
      return createElement("div", { className: text.length > 20 ? "wide" : "" }, ...children);
    });
  return createElement("dl", { className: "facts" }, ...items);
}

/** Return a line for the whole protein with a box for each segment {start, end, label, colour}, and a legend. */
function createTrack(length, segments) {
  const boxes = segments.map(({ start, end, label, colour }) => {
    const position = `left: ${(100 * (start - 1)) / length}%; width: ${(100 * (end - start + 1)) / length}%`;
    return createElement("span", { title: label, style: `--colour: ${colour}; ${position}` });
  });
  const entries = segments.map(({ start, end, label, colour }) =>
    createElement("li", { style: `--colour: ${colour}` }, createElement("i"), `${start}–${end}: ${label}`),
  );
  return [
    createElement("div", { className: "track" }, ...boxes),
    createElement("ul", { className: "legend" }, ...entries),
  ];
}

function createDomainDiagram(protein) {
  const elements = [
    createElement("h3", {}, "Domains"),
    createElement("div", { className: "ruler muted" }, createElement("span", {}, "1"), formatCount(protein.length)),
  ];
  if (protein.domains?.length) {
    const families = [...new Set(protein.domains.map(([family]) => family))];
    const segments = protein.domains.map(([family, start, end, evalue]) => {
      const colour = DOMAIN_COLOURS[families.indexOf(family) % DOMAIN_COLOURS.length];
      return { start, end, colour, label: `${family} (E-value ${formatEvalue(evalue)})` };
    });
    elements.push(...createTrack(protein.length, segments));
  }
  if (protein.query_start) {
    const hit = { start: protein.query_start, end: protein.query_end, colour: COLOURS.reference };
    elements.push(...createTrack(protein.length, [{ ...hit, label: `aligned to ${protein.nearest_reference}` }]));
  }
  if (!protein.domains?.length) {
    const reason = !data.hasDomains
      ? "This run did not search for domains."
      : protein.domains
        ? "No domain was called."
        : "Several proteins of this sample have this id; domains.tsv lists their domains together.";
    elements.push(createElement("p", { className: "muted" }, reason));
  }
  return elements;
}

/** Format gapped rows as BLAST does: the middle line has the identical residues, and "+" for positive scores. */
function formatAlignment([queryPosition, referencePosition, queryRow, referenceRow], lineLength) {
  const positionWidth = String(Math.max(queryPosition, referencePosition) + queryRow.length).length;
  const formatLine = (name, position, text) => `${name.padEnd(6)}${String(position).padStart(positionWidth)} ${text}`;
  const blocks = [];
  for (let offset = 0; offset < queryRow.length; offset += lineLength) {
    const [query, reference] = [queryRow, referenceRow].map((row) => row.slice(offset, offset + lineLength));
    const matches = [...query].map((residue, index) =>
      residue === reference[index] ? residue : similarPairs.has(residue + reference[index]) ? "+" : " ",
    );
    const lines = [
      formatLine("query", queryPosition, query),
      formatLine("", "", matches.join("")),
      formatLine("ref.", referencePosition, reference),
    ];
    blocks.push(lines.join("\n"));
    queryPosition += query.replaceAll("-", "").length;
    referencePosition += reference.replaceAll("-", "").length;
  }
  return blocks.join("\n\n");
}

function createAlignmentView(protein) {
  const alignment = alignmentsByRow.get(protein.rowIndex);
  if (!alignment) {
    const advice = "This page omits this alignment. “protofam explain MODEL QUERIES ID” shows it.";
    return [createElement("h3", {}, "Alignment"), createElement("p", { className: "omission" }, advice)];
  }
  return [
    createElement("h3", {}, `Alignment to ${protein.nearest_reference}`),
    createElement("pre", {}, formatAlignment(alignment, isNarrow ? 35 : 90)),
  ];
}
