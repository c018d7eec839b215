// Tables, as `Table` in sections.py describes them.

const MOST_NARROW_COLUMNS = 2;
const CELL_FORMATS = {
  text: (text) => text,
  words: wordLinks,
  count: formatCount,
  number: formatNumber,
  rate: (value) => value.toFixed(1),
  share: formatShare,
};

/**
 * Only the first `shown` rows are drawn, but the CSV has them all. With a `sorting`, the heads
 * that it names are buttons.
 */
function table(spec, { shown = Infinity, sorting } = {}) {
  const { title, heads, kinds, rows } = spec;
  // The roles are spelt out, since a narrow screen does not display a table as one.
  const cell = (value, at) =>
    element(
      "td",
      { role: "cell", class: kinds[at], "data-head": heads[at] },
      !isMissing(value) && CELL_FORMATS[kinds[at]](value),
    );
  const row = (cells) => element("tr", { role: "row" }, cells);
  const grid = element(
    "table",
    { role: "table", "aria-label": title },
    element("thead", {}, row(heads.map((head, at) => tableHead(head, kinds[at], at, sorting)))),
    element("tbody", {}, rows.slice(0, shown).map((cells) => row(cells.map(cell)))),
  );
  const save = button("CSV", `Save as CSV: ${title}`, () => downloadCsv(spec));
  const heading = element(
    "div",
    { class: "heading" },
    element("span", {}, !spec.is_folded && title),
    element("span", { class: "tools" }, save),
  );
  const whole = element("div", { class: "table" }, heading, grid);
  whole.classList.toggle("wide", heads.length > MOST_NARROW_COLUMNS);
  whole.classList.toggle("sortable", Boolean(sorting));
  return spec.is_folded ? folded(title, whole) : whole;
}

function tableHead(head, kind, column, sorting) {
  const made = element("th", { role: "columnheader", class: kind }, head);
  if (!sorting?.columns.includes(column)) return made;
  let arrow = "";
  if (sorting.column === column) {
    made.setAttribute("aria-sort", sorting.isRising ? "ascending" : "descending");
    arrow = sorting.isRising ? "\u00a0↑" : "\u00a0↓";
  }
  made.classList.add("sorts");
  setChildren(made, button(head + arrow, undefined, () => sorting.choose(column)));
  return made;
}
