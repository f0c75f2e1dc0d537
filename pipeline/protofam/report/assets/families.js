// The table of families, and the identities of their references, calls and related proteins.

// In the order of a family's `identities`.
const IDENTITY_GROUPS = [
  { name: "reference", label: "references" },
  { name: "assigned", label: "assigned" },
  { name: "related", label: "related" },
];

/** Return one lane per group, with a mark at each percent identity that occurs. */
function createIdentityStrip(histograms) {
  const marks = histograms.flatMap((flatCounts, lane) => {
    const pairs = getPairs(flatCounts);
    const maxCount = Math.max(...pairs.map(([, count]) => count));
    const group = IDENTITY_GROUPS[lane].name;
    return pairs.map(([x, count]) => {
      const opacity = 0.45 + (0.55 * count) / maxCount;
      return createSvgElement("rect", { x, y: 8 * lane + 0.5, width: 1, height: 7, opacity, class: group });
    });
  });
  return createSvgElement("svg", { class: "strip", viewBox: "0 0 101 24", preserveAspectRatio: "none" }, ...marks);
}

function drawIdentityPlot(chart, family) {
  getElement("family-name").textContent = family.family;
  getElement("family-proteins").onclick = () => showProteins({ best_family: family.family });
  const histograms = family.identities.map(getPairs);
  const maxCount = Math.max(8, ...histograms.flat().map(([, count]) => count));
  const labels = IDENTITY_GROUPS.map(({ label }, lane) => {
    const total = histograms[lane].reduce((sum, [, count]) => sum + count, 0);
    return isNarrow ? label : `${label} (${formatCount(total)})`;
  });
  const describePoint = ([identity, lane, count]) => [
    `${formatCount(count)} ${IDENTITY_GROUPS[lane].label} at ${identity} %`,
  ];
  chart.setOption({
    ...getChartDefaults("identities", describePoint),
    grid: { left: isNarrow ? 75 : 130, right: 40, top: 10, bottom: 48 },
    xAxis: { min: 0, max: 100, name: "identity to the closest reference (%)", nameLocation: "middle", nameGap: 28 },
    yAxis: { type: "category", inverse: true, data: labels, axisTick: { show: false }, axisLine: { show: false } },
    series: histograms.map((pairs, lane) => ({
      type: "scatter",
      color: COLOURS[IDENTITY_GROUPS[lane].name],
      data: pairs.map(([identity, count]) => [identity, lane, count]),
      symbolSize: ([, , count]) => Math.max(6, (isNarrow ? 18 : 28) * Math.sqrt(count / maxCount)),
      itemStyle: { opacity: 0.7 },
    })),
  });
}

async function initializeFamilies() {
  const rows = data.families.rows.map((row) => ({ ...row, recall: row.held_out ? row.correct / row.held_out : null }));
  const formatRecall = (cell) =>
    cell.getData().held_out ? `${cell.getData().correct} / ${cell.getData().held_out}` : "";
  const columns = [
    defineFamilyColumn("family", "family", 120),
    {
      title: "identity, 0–100 %",
      field: "identities",
      minWidth: 150,
      widthGrow: 2,
      headerSort: false,
      formatter: (cell) => createIdentityStrip(cell.getValue()),
    },
    defineBarColumn("assigned", rows),
    defineBarColumn("related", rows),
    defineNumberColumn("samples", "samples", formatCount, "The samples with a call"),
    defineNumberColumn("references", "references"),
    {
      ...defineNumberColumn("recall", "held-out", null, "Correctly classified held-out references"),
      formatter: formatRecall,
    },
  ];
  getElement("family-panel").hidden = !rows.length;
  const chart = createChart("identity-plot");
  const { table, ready } = createTable("family", rows, columns, {
    exportFields: ["family", "assigned", "related", "samples", "references", "held_out", "correct"],
    onRowClick: (family) => drawIdentityPlot(chart, family),
    selectableRows: 1,
  });
  await ready;
  if (rows.length) {
    table.getRows()[0].select();
    drawIdentityPlot(chart, rows[0]);
  }
}
