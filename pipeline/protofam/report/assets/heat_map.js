// The heat map of families, or of one level of the hierarchy, by samples.

const HEAT_MAP_ROW_HEIGHT = 19;
const HEAT_MAP_PAGE_SIZE = 25;
const sampleNames = data.samples.rows.map((sample) => sample.sample);
let heatMapOffset = 0;

/** Return the selected heat map, and those of its rows that match the search. */
function getHeatMapSelection() {
  const heatMap = data.heatMaps[getElement("heat-map-level").selectedIndex];
  const matchesSearch = createSearchPredicate("heat-map-search");
  return [heatMap, heatMap.rows.filter(([label]) => matchesSearch(label))];
}

function drawHeatMap(chart) {
  const [heatMap, matches] = getHeatMapSelection();
  const rows = matches.slice(heatMapOffset, heatMapOffset + HEAT_MAP_PAGE_SIZE);
  const isPaged = rows.length < matches.length;
  const range = isPaged ? `${formatCount(heatMapOffset + 1)}–${formatCount(heatMapOffset + rows.length)} of ` : "";
  getElement("heat-map-count").textContent = range + formatRowCount(matches.length);
  Object.assign(getElement("heat-map-previous"), { hidden: !isPaged, disabled: heatMapOffset === 0 });
  Object.assign(getElement("heat-map-next"), { hidden: !isPaged, disabled: rows.at(-1) === matches.at(-1) });
  setNotice("heat-map-omission", describeOmittedCounts(heatMap));
  getElement("heat-map").hidden = !rows.length;
  if (!rows.length) return;

  // The colour scale is logarithmic, so that one call stays visible beside hundreds.
  const cells = rows.flatMap(([, counts], y) => getPairs(counts).map(([x, count]) => [x, y, count, Math.log(count)]));
  const maxCount = Math.max(2, ...matches.map(([, counts]) => Math.max(...counts.filter((_, index) => index % 2))));
  const width = getElement("heat-map").clientWidth;
  const labelLength = Math.min(isNarrow ? 18 : 48, Math.max(...rows.map(([label]) => label.length)));
  const left = 16 + 6.8 * labelLength;
  const gridWidth = Math.min(width - left - 12, 110 * sampleNames.length);
  const cellWidth = gridWidth / sampleNames.length;
  const sampleLength = Math.min(20, Math.max(...sampleNames.map((name) => name.length)));
  const isRotated = cellWidth < 7 * sampleLength;
  const top = isRotated ? 40 + 7.6 * sampleLength : 52;
  const gridHeight = HEAT_MAP_ROW_HEIGHT * rows.length;
  const slider = {
    type: "slider",
    showDetail: false,
    showDataShadow: false,
    brushSelect: false,
    bottom: 10,
    height: 16,
  };
  const dataZoom = cellWidth < 16 ? [slider] : [];
  getElement("heat-map").style.height = `${top + gridHeight + (dataZoom.length ? 40 : 10)}px`;
  const axis = { type: "category", axisTick: { show: false }, axisLine: { show: false } };
  chart.clear();
  chart.resize();
  chart.setOption(
    {
      ...getChartDefaults("heat_map", ([x, y, count]) => [rows[y][0], `${sampleNames[x]}: ${formatCount(count)}`]),
      grid: { left, top, width: gridWidth, height: gridHeight, show: true, backgroundColor: "#f4f7f9", borderWidth: 0 },
      xAxis: {
        ...axis,
        position: "top",
        data: sampleNames,
        axisLabel: {
          rotate: isRotated ? 90 : 0,
          fontSize: 11,
          hideOverlap: true,
          textMargin: 2,
          formatter: (name) => shortenLabel(name, sampleLength),
        },
      },
      yAxis: {
        ...axis,
        inverse: true,
        data: rows.map(([label]) => label),
        axisLabel: { formatter: (label) => shortenLabel(label, labelLength) },
      },
      dataZoom,
      visualMap: {
        dimension: 3,
        min: 0,
        max: Math.log(maxCount),
        text: [formatCount(maxCount), "1"],
        inRange: { color: ["#b9d8ee", "#5aa2d3", "#0b3d66"] },
        hoverLink: false,
        orient: "horizontal",
        itemWidth: 10,
        left: isNarrow ? 0 : left,
        top: 0,
      },
      series: {
        type: "heatmap",
        data: cells,
        progressive: 0,
        itemStyle: { borderColor: "white", borderWidth: cellWidth < 8 ? 0 : 1 },
        label: { show: cellWidth >= 28, fontSize: 11, formatter: ({ value }) => value[2] },
      },
    },
    { notMerge: true },
  );
}

function describeOmittedCounts({ level, rows, total }) {
  const parts = [];
  if (rows.length < total) parts.push(`the ${formatCount(rows.length)} most frequent of ${formatCount(total)} rows`);
  if (sampleNames.length < data.samples.total) parts.push(`the first ${formatCount(sampleNames.length)} samples`);
  const source = level === null ? "family_counts.tsv" : "level_counts.tsv";
  return parts.length ? `This heat map has ${parts.join(" and ")}; ${source} has all.` : "";
}

function initializeHeatMap() {
  const chart = createChart("heat-map");
  const levelSelect = getElement("heat-map-level");
  levelSelect.append(...data.heatMaps.map(({ level }) => new Option(level === null ? "families" : `level ${level}`)));
  levelSelect.hidden = data.heatMaps.length === 1;
  const showPage = (offset) => {
    heatMapOffset = offset;
    drawHeatMap(chart);
  };
  levelSelect.addEventListener("change", () => showPage(0));
  getElement("heat-map-search").addEventListener("input", () => showPage(0));
  getElement("heat-map-previous").addEventListener("click", () => showPage(heatMapOffset - HEAT_MAP_PAGE_SIZE));
  getElement("heat-map-next").addEventListener("click", () => showPage(heatMapOffset + HEAT_MAP_PAGE_SIZE));
  drawHeatMap(chart);
  let drawnWidth = getElement("counts").clientWidth;
  new ResizeObserver(([{ target }]) => {
    if (target.clientWidth !== drawnWidth) requestAnimationFrame(() => drawHeatMap(chart));
    drawnWidth = target.clientWidth;
  }).observe(getElement("counts"));
  chart.on("click", ({ value: [x, y] }) => {
    const [{ level }, rows] = getHeatMapSelection();
    showProteins({ sample: sampleNames[x], ...(level === null && { best_family: rows[heatMapOffset + y][0] }) });
  });
  getElement("heat-map-export").addEventListener("click", () => {
    const [{ level }, rows] = getHeatMapSelection();
    const denseRows = rows.map(([label, flatCounts]) => {
      const counts = new Map(getPairs(flatCounts));
      return [label, ...sampleNames.map((_, index) => counts.get(index) ?? 0)];
    });
    downloadTsv("counts", [[level === null ? "family" : "label", ...sampleNames], ...denseRows]);
  });
}
