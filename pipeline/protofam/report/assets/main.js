// The smaller sections, and the start-up.

function initializeSamples() {
  const { rows } = data.samples;
  const defineStatusColumn = (status) =>
    defineNumberColumn(status, status, formatCount, data.statusDescriptions[status]);
  const columns = [
    defineSampleColumn(),
    defineBarColumn("assigned", rows),
    defineNumberColumn("expected_wrong", "exp. wrong", formatFixed(2), "The expected number of wrong calls"),
    defineNumberColumn("families", "families", formatCount, "The families with a call"),
    defineTextColumn("top_families", "top families", 140, { widthGrow: 4 }),
    defineBarColumn("related", rows),
    defineStatusColumn("ambiguous"),
    defineStatusColumn("no_family"),
    { ...defineStatusColumn("invalid"), visible: data.statusCounts.invalid > 0 },
    defineNumberColumn("proteins", "proteins"),
  ];
  return createTable("sample", rows, columns, {
    onRowClick: ({ sample }) => showProteins({ sample }),
    // In a table that scrolls, the samples with calls come first.
    initialSort: rows.length > 10 ? [{ column: "assigned", dir: "desc" }] : [],
  }).ready;
}

/** Create the table of ancestors or of clusters. `column` is their column in the table of proteins. */
function initializeGroups(column, { rows, total }) {
  if (!total) return null;
  const columns = [
    defineFamilyColumn("name", column, 120, { widthGrow: column === "ancestor" ? 2 : 1 }),
    defineNumberColumn("proteins", "proteins"),
    defineNumberColumn("samples", "samples"),
    defineFamilyColumn("closest_family", "closest family", 150, { headerTooltip: "The most frequent best family" }),
    defineNumberColumn("median_identity", "% id.", formatCount, "The median identity to the closest reference"),
    defineTextColumn("example", "example", 200, { widthGrow: 3 }),
  ];
  const onRowClick = ({ name }) => showProteins({ [column]: name });
  return createTable(column, rows, columns, { onRowClick }).ready;
}

/** Create a table from rows that are arrays in the order of `columns`. */
function initializeList(name, { rows, total }, columns) {
  if (!total) return null;
  const records = rows.map((cells) => Object.fromEntries(columns.map(({ field }, index) => [field, cells[index]])));
  return createTable(name, records, columns, { maxHeight: 190 }).ready;
}

function drawReliabilityPlot() {
  const describeBin = ([probability, accuracy, count]) => [
    `${formatCount(count)} references`,
    `mean probability ${probability.toFixed(3)}, accuracy ${accuracy.toFixed(3)}`,
  ];
  const axis = { min: 0, max: 1, nameLocation: "middle" };
  const diagonalStyle = { type: "dashed", width: 1, color: COLOURS.reference };
  createChart("reliability-plot").setOption({
    ...getChartDefaults("calibration", describeBin),
    grid: { left: 52, right: 44, top: 16, bottom: 46 },
    xAxis: { ...axis, name: "stated probability", nameGap: 28 },
    yAxis: { ...axis, name: "fraction correct", nameGap: 36 },
    series: [
      {
        type: "line",
        data: [
          [0, 0],
          [1, 1],
        ],
        symbol: "none",
        silent: true,
        lineStyle: diagonalStyle,
      },
      {
        type: "scatter",
        data: data.reliability,
        color: COLOURS.assigned,
        symbolSize: ([, , count]) => 6 + Math.log2(count),
      },
    ],
  });
}

const initializers = [
  initializeSamples,
  initializeProteins,
  initializeHeatMap,
  initializeFamilies,
  () => initializeGroups("ancestor", data.ancestors),
  () => initializeGroups("cluster", data.clusters),
  () => data.reliability.length && drawReliabilityPlot(),
  () =>
    initializeList("confusion", data.confusions, [
      defineFamilyColumn("label", "label", 120),
      defineFamilyColumn("predicted", "predicted as", 120),
      defineNumberColumn("count", "count"),
    ]),
  () =>
    initializeList("mislabel", data.mislabels, [
      defineTextColumn("id", "id", 135),
      defineFamilyColumn("label", "label", 110),
      defineFamilyColumn("predicted", "predicted as", 120),
    ]),
];
// One task per section, so that the top of the page is usable while the rest is built.
for (const initializeSection of initializers) {
  await initializeSection();
  await new Promise((resolve) => setTimeout(resolve));
}
document.body.dataset.ready = "true"; // For the tests and the benchmark.
