// Sections, as `Section` in sections.py describes them.

const hasContent = (spec) => spec.figures.length > 0 || spec.tables.length > 0;

function reportSection(spec) {
  return section(
    spec.title,
    spec.verdicts.map((verdict) => element("p", { class: "verdict" }, verdict)),
    spec.figures.length > 1 ? columns(spec.figures.map(figure)) : spec.figures.map(figure),
    note(spec.reading),
    spec.tables.map((each) => table(each)),
    spec.left_out.map((reason) => note(`Left out for ${reason}`)),
  );
}

/** Why some of these sections are not there. */
function leftOut(specs) {
  const items = specs
    .filter((spec) => !hasContent(spec) && spec.left_out.length)
    .map(({ title, left_out: reasons }) =>
      element("li", {}, element("b", {}, title.replace(/\w$/, "$&.")), " ", withFlagsWhole([...new Set(reasons)].join(" "))),
    );
  return items.length > 0 && section("Not in this report", element("ul", { class: "note" }, items));
}
