// The map. It draws only the words whose names fit, and more as it is zoomed.

const MAP_MARGIN = 0.04; // around the words, as a share of the whole
const LEAST_SPAN = 0.005;
const PIXELS_A_NAME = 700;
const LETTER_WIDTH = 9; // pixels
const WORDS_LISTED = 60;
const PAN_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** From 0 to 1 on both axes. */
function pointOf(place) {
  const { places, grid } = report.map;
  const inside = (value) => MAP_MARGIN + ((1 - 2 * MAP_MARGIN) * value) / grid;
  return [inside(places.values[2 * place]), inside(places.values[2 * place + 1])];
}

/** A square of the map by its centre and its side, moved so that it lies within the whole. */
function mapWindow(x, y, wantedSpan) {
  const span = Math.min(1, Math.max(LEAST_SPAN, wantedSpan));
  const within = (centre) => Math.min(1 - span / 2, Math.max(span / 2, centre));
  return { x: within(x), y: within(y), span };
}

function windowAround(place) {
  if (place === undefined) return mapWindow(0.5, 0.5, 1);
  return mapWindow(...pointOf(place), Math.min(0.12, 3 / Math.sqrt(place + 1)));
}

/** The chosen word and its neighbours first, and then the most frequent. */
function placesInWindow(view, chosen, near, most, width = Infinity) {
  const found = new Set();
  const consider = (place) => {
    const [x, y] = pointOf(place);
    // Nearer to the edge, a name would be cut off.
    const across = (0.5 - (LETTER_WIDTH * (firstModel.words[place].length + 1)) / 2 / width) * view.span;
    if (Math.abs(x - view.x) < across && Math.abs(y - view.y) < 0.47 * view.span) found.add(place);
  };
  if (chosen !== undefined) [chosen, ...near].forEach(consider);
  for (let place = 0; place < firstModel.size && found.size < most; place++) consider(place);
  return [...found];
}

/** `moved` is told of each new window. A small map leaves the wheel and the finger to the page. */
function wordMap({ chosen, height, start = windowAround(chosen), isSmall = false, moved }) {
  const neighbours = chosen === undefined ? [] : Array.from(firstModel.nearest.row(chosen));
  const near = neighbours.map((number) => number - 1).filter((place) => place < firstModel.size);
  const inView = element("p");
  let view = start;
  let chart;
  let timer;

  const names = (width) =>
    placesInWindow(view, chosen, near, (width * height) / PIXELS_A_NAME, width).map((place, order) => ({
      name: firstModel.words[place],
      value: pointOf(place),
      symbolSize: 1 / (1 + order / 100), // of two names that overlap, ECharts keeps the larger mark's
      label: labelOf(place, chosen, near),
    }));
  const ranges = () =>
    [view.x, view.y].map((centre) => ({ start: 100 * (centre - view.span / 2), end: 100 * (centre + view.span / 2) }));
  const listWords = () => {
    const places = placesInWindow(view, chosen, near, WORDS_LISTED);
    setChildren(inView, wordLinks(places.map((place) => firstModel.words[place])));
  };
  const refresh = () => {
    if (chart.isDisposed()) return;
    chart.setOption({ dataZoom: ranges(), series: [{ data: names(chart.getWidth()) }] });
    listWords();
    moved?.(view);
  };
  const show = (x, y, span) => {
    view = mapWindow(x, y, span);
    refresh();
  };
  const zoom = (factor) => show(view.x, view.y, view.span / factor);

  const options = (width) => ({
    animation: false,
    textStyle: { fontFamily: FONT },
    grid: { left: 0, right: 0, top: 0, bottom: 0, outerBoundsMode: "none" },
    xAxis: { show: false, min: 0, max: 1 },
    yAxis: { show: false, min: 0, max: 1 },
    dataZoom: ranges().map((range, axis) => ({
      ...range,
      id: "xy"[axis],
      [axis ? "yAxisIndex" : "xAxisIndex"]: 0,
      type: "inside",
      filterMode: "none",
      minSpan: 100 * LEAST_SPAN,
      disabled: isSmall,
    })),
    series: [
      {
        type: "scatter",
        data: names(width),
        itemStyle: { color: "transparent", opacity: 1 },
        label: { show: true, formatter: ({ name }) => drawable(name), minMargin: 5, fontSize: 13 },
        labelLayout: { hideOverlap: true },
        emphasis: { disabled: true },
      },
    ],
  });
  const drawn = (made) => {
    chart = made;
    chart.on("click", ({ name }) => go({ word: name }));
    chart.on("datazoom", ({ batch }) => {
      for (const { dataZoomId: axis, start: low, end: high } of batch) {
        view = { ...view, [axis]: (low + high) / 200, span: (high - low) / 100 };
      }
      clearTimeout(timer);
      timer = setTimeout(refresh, 120);
    });
  };
  const keydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in PAN_KEYS) {
      const [right, up] = PAN_KEYS[event.key];
      show(view.x + (right * view.span) / 4, view.y + (up * view.span) / 4, view.span);
    } else if ("+=-".includes(event.key)) {
      zoom(event.key === "-" ? 1 / 2 : 2);
    } else {
      return;
    }
    event.preventDefault();
  };

  const title = chosen === undefined ? "Map of words" : `Map around “${firstModel.words[chosen]}”`;
  const label = `${title}. The arrow keys move it, and plus and minus zoom. Its words are listed below.`;
  const frame = chartFrame({
    title,
    height,
    options,
    drawn,
    attributes: { tabindex: "0", role: "application", "aria-label": label, keydown },
    tools: [
      button("+", "Zoom in", () => zoom(2)),
      button("−", "Zoom out", () => zoom(1 / 2)),
      button("All", "All of the map", () => show(0.5, 0.5, 1)),
    ],
  });
  listWords();
  return element("div", { class: "map" }, frame, folded("The words in view, as a list", inView));
}

function labelOf(place, chosen, near) {
  if (place === chosen) {
    return { color: "white", backgroundColor: ORANGE, borderRadius: 3, padding: [4, 6], fontWeight: "bold" };
  }
  if (near.includes(place)) return { color: BLUE, fontWeight: "bold" };
  return { color: place < report.map.laid_out ? INK : FAINT };
}
