// The data, and helpers for elements and plots. The template joins the scripts into one module.
// Users' text enters the page only as text nodes, never as HTML.

const data = JSON.parse(document.getElementById("report-data").textContent);
const COLOURS = { assigned: "#1b6ca8", related: "#d9820b", reference: "#7b8794" };
const isNarrow = matchMedia("(max-width: 860px)").matches;

const getElement = (id) => document.getElementById(id);
const formatCount = new Intl.NumberFormat("en").format;
const formatRowCount = (count) => `${formatCount(count)} row${count === 1 ? "" : "s"}`;
const formatFixed = (digits) => (value) => value.toFixed(digits);
const formatEvalue = (value) => (value === 0 || value >= 0.01 ? String(value) : value.toExponential(1));

function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Show `text` in the element, or hide the element if `text` is empty. */
function setNotice(id, text) {
  Object.assign(getElement(id), { textContent: text, hidden: !text });
}

/** Convert [key, count, key, count, ...] to pairs. */
function getPairs(flatCounts) {
  return Array.from({ length: flatCounts.length / 2 }, (_, index) => flatCounts.slice(2 * index, 2 * index + 2));
}

/** Return a predicate: whether a text contains every word of a search box. */
function createSearchPredicate(inputId) {
  const words = getElement(inputId).value.toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

/** Shorten in the middle, since hierarchical labels and sample names differ at the end. */
function shortenLabel(text, maxLength) {
  const headLength = Math.floor(maxLength / 3);
  return text.length <= maxLength ? text : `${text.slice(0, headLength)}…${text.slice(headLength + 1 - maxLength)}`;
}

function createChart(id) {
  const chart = echarts.init(getElement(id));
  new ResizeObserver(([{ contentRect }]) => {
    if (Math.abs(contentRect.width - chart.getWidth()) >= 1) chart.resize();
  }).observe(getElement(id));
  return chart;
}

/** Return the options that all plots share. `getTooltipLines` maps a data point to lines of text. */
function getChartDefaults(imageName, getTooltipLines) {
  const createTooltip = ({ value }) =>
    createElement("div", {}, ...getTooltipLines(value).map((line) => createElement("div", {}, line)));
  return {
    animation: false,
    textStyle: { fontFamily: "system-ui, sans-serif" },
    tooltip: { confine: true, formatter: createTooltip, extraCssText: "white-space: normal; overflow-wrap: anywhere" },
    toolbox: { top: -12, right: -12, feature: { saveAsImage: { name: imageName, title: "Save PNG", pixelRatio: 3 } } },
  };
}
