// Figures, as `Figure` in sections.py describes them, drawn by ECharts.

const INK = "#1d2329";
const FAINT = "#55606a";
const BLUE = "#17629b";
const ORANGE = "#b8430c";
const PALE = "#c8cfd5";
const COLOURS = [BLUE, ORANGE, "#2e8b57", "#8458a8", INK];
const FONT = "system-ui, sans-serif";
const ROW_HEIGHT = 46;
const TITLE_HEIGHT = 64;
const SAVED_WIDTH = 900;

let chartsOfView = [];

/** ECharts keeps the widths of texts in a plain object, which "constructor" would corrupt. */
const drawable = (text) => (text in Object.prototype ? `${text}\u00a0` : text);

/**
 * A chart with its title, and buttons to save it.
 * `options(width)` gives those of ECharts, and `drawn` is called with the chart once it exists.
 */
function chartFrame({ title, height, options, drawn, attributes, tools }) {
  const canvas = element("div", { class: "chart", role: "img", "aria-label": title, ...attributes });
  canvas.style.height = `${height}px`;
  let chart;
  const draw = () => {
    if (!canvas.clientWidth || chart?.getWidth() === canvas.clientWidth) return;
    if (!chart) {
      chart = echarts.init(canvas, null, { renderer: "svg" });
      drawn?.(chart);
    }
    chart.resize();
    chart.setOption(options(canvas.clientWidth));
    const svg = canvas.querySelector("svg");
    svg.setAttribute("viewBox", `0 0 ${canvas.clientWidth} ${height}`); // so that print can scale it
  };
  // A timer lets the view's text be shown first.
  const observer = new ResizeObserver(() => setTimeout(draw));
  observer.observe(canvas);
  const dispose = () => {
    observer.disconnect();
    chart?.dispose();
  };
  chartsOfView.push({ draw, dispose });

  const save = (format) =>
    button(format, `Save as ${format}: ${title}`, () => saveChart(title, height, options, format));
  const buttons = element("span", { class: "tools" }, tools, save("SVG"), save("PNG"));
  const caption = element("figcaption", { class: "heading" }, element("span", {}, title), buttons);
  return element("figure", {}, caption, canvas);
}

function disposeOfCharts() {
  for (const { dispose } of chartsOfView) dispose();
  chartsOfView = [];
}

function saveChart(title, height, options, format) {
  const titled = options(SAVED_WIDTH);
  titled.backgroundColor = "white";
  titled.grid.top += TITLE_HEIGHT;
  const fitting = { width: SAVED_WIDTH - 24, overflow: "truncate" };
  titled.title = {
    text: title,
    subtext: `Model: ${report.models.map((model) => model.name).join(" and ")}`,
    left: 8,
    top: 8,
    textStyle: { ...fitting, fontSize: 16, color: INK },
    subtextStyle: { ...fitting, color: FAINT },
  };
  const size = { width: SAVED_WIDTH, height: height + TITLE_HEIGHT };
  if (format === "SVG") {
    const chart = echarts.init(null, null, { renderer: "svg", ssr: true, ...size });
    chart.setOption(titled);
    download(title, "svg", new Blob([chart.renderToSVGString()], { type: "image/svg+xml" }));
    chart.dispose();
    return;
  }
  const canvas = element("canvas");
  const chart = echarts.init(canvas, null, { devicePixelRatio: 2, ...size });
  chart.setOption(titled);
  canvas.toBlob((blob) => {
    download(title, "png", blob);
    chart.dispose();
  });
}

function figure(given) {
  const spec = { rows: [], rules: {}, ...given };
  const margins = marginsOf(spec);
  const plot = spec.rows.length ? ROW_HEIGHT * spec.rows.length : 210;
  return chartFrame({
    title: spec.title,
    height: margins.top + plot + margins.bottom,
    options: (width) => figureOptions(spec, width),
    attributes: { "aria-label": [`Chart: ${spec.title}`, ...spec.rows].join(". ") },
  });
}

function marginsOf(spec) {
  const letters = spec.series.reduce((sum, series) => sum + series.name.length + 4, 0);
  const legend = spec.series.length > 1 ? 20 * Math.ceil(letters / 50) : 0;
  const top = spec.rows.length && !Object.keys(spec.rules).length ? 6 : 28;
  return { top, bottom: 46 + legend, left: spec.rows.length ? 14 : 48, right: 18 };
}

function figureOptions(spec, width) {
  const hasBars = spec.series.some((series) => series.kind === "bars");
  const axis = (name, range) => ({
    name,
    min: range?.[0],
    max: range?.[1],
    scale: !hasBars,
    axisLine: { onZero: false },
    axisTick: { show: false },
    axisLabel: { color: FAINT, hideOverlap: true },
    nameTextStyle: { color: FAINT },
    splitLine: { lineStyle: { color: "#edf0f2" } },
  });
  const xAxis = { ...axis(spec.x, spec.x_range), nameLocation: "middle", nameGap: 26 };
  if (spec.is_logarithmic) Object.assign(xAxis, { type: "log", min: 1, max: "dataMax" });
  if (spec.columns) Object.assign(xAxis, { type: "category", data: spec.columns.map(drawable) });
  let yAxis = { ...axis(spec.y, spec.y_range), nameTextStyle: { color: FAINT, align: "left", padding: [0, 0, 0, -44] } };
  if (spec.rows.length) yAxis = rowAxis(spec.rows, width);

  let coloured = 0;
  const series = spec.series.map((each) =>
    seriesOptions(each, spec, each.kind === "range" ? PALE : COLOURS[coloured++ % COLOURS.length]),
  );
  series[0].markLine = {
    silent: true,
    symbol: "none",
    lineStyle: { color: FAINT, width: 1 },
    label: { color: FAINT, position: spec.rows.length ? "start" : "end", formatter: ({ name }) => name },
    data: Object.entries(spec.rules).map(([name, value]) => ({ name, xAxis: value })),
  };
  return {
    animation: false,
    textStyle: { fontFamily: FONT },
    grid: { ...marginsOf(spec), outerBoundsMode: spec.rows.length ? "none" : "auto" },
    legend: { show: series.length > 1, bottom: 0, itemWidth: 14, itemHeight: 9, selectedMode: false },
    tooltip: { renderMode: "richText", confine: true, formatter: (point) => pointText(spec, point) },
    xAxis,
    yAxis,
    series,
  };
}

/** A row's name stands above its marks, which leaves them the whole width of a phone. */
function rowAxis(rows, width) {
  return {
    type: "category",
    data: rows,
    inverse: true,
    z: 7,
    axisLine: { show: false, onZero: false },
    axisTick: { show: false },
    axisLabel: {
      inside: true,
      interval: 0,
      margin: 0,
      verticalAlign: "bottom",
      padding: [0, 0, 10, 0],
      textBorderColor: "white",
      textBorderWidth: 4,
      color: INK,
      fontSize: 13,
      width: width - 32,
      overflow: "truncate",
    },
  };
}

function seriesOptions({ name, kind, points }, spec, color) {
  const common = { name: drawable(name), color, data: points, emphasis: { disabled: true }, clip: false };
  if (kind === "line") return { ...common, type: "line", symbolSize: 4, showSymbol: points.length < 12 };
  if (kind === "bars") return { ...common, type: "bar", barMaxWidth: spec.rows.length ? 10 : 30 };
  if (kind === "dots") return { ...common, type: "scatter", symbolSize: 11, itemStyle: { opacity: 1 }, z: 6 };
  if (kind === "marks") return { ...common, type: "scatter", symbol: "diamond", symbolSize: 11, z: 5 };
  if (kind === "cloud") return { ...common, type: "scatter", symbolSize: 4, itemStyle: { opacity: 0.5 } };
  const gap = [null, null];
  const segments = points.flatMap((point, at) => (at % 2 ? [point, gap] : [point]));
  return { ...common, type: "line", data: segments, symbol: "rect", showSymbol: false, lineStyle: { width: 9 } };
}

function pointText(spec, { value: [x, y] }) {
  const text = (number) => (Number.isInteger(number) ? formatCount(number) : formatNumber(number));
  if (spec.rows.length) return text(x);
  if (spec.columns) return `${spec.columns[x]}: ${text(y)}`;
  return `${spec.x}: ${text(x)}\n${spec.y}: ${text(y)}`;
}
