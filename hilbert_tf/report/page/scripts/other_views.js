// The map, the comparison of two models, the experts' figures, and all of it for print.

const WORDS_PRINTED = 20; // with their evidence

function mapView({ map: typed, x, y, span }) {
  const place = firstModel.places.get(knownWord(firstModel, typed));
  const chosen = place < firstModel.size ? place : undefined;
  const given = [x, y, span].map(Number);
  const start = given.every(Number.isFinite) ? mapWindow(...given) : undefined;
  const moved = (view) => amendAddress({ x: view.x.toFixed(5), y: view.y.toFixed(5), span: view.span.toFixed(5) });
  const offers = (text) => completions(firstModel, text);
  const laidOut = report.map.laid_out;
  const rarer = laidOut < firstModel.size && ` Each rarer word, in grey, lies beside a more frequent one that is like it.`;
  return {
    title: report.models.length > 1 ? `Map of ${firstModel.name}` : "Map",
    content: [
      paragraph("Words that are close are used alike. Zoom in for more words, drag to move, and choose a word to open it."),
      searchForm({ view: "map", label: "Find a word on the map", action: "Find", value: typed, offers }),
      typed && chosen === undefined && notFound(firstModel, typed, "map"),
      wordMap({ chosen, height: Math.round(Math.min(720, Math.max(360, innerHeight - 270))), start, moved }),
      note(`Long distances mean little. The ${formatCount(laidOut)} most frequent words are laid out by t-SNE.`, rarer),
    ],
  };
}

function sectionsView(title, lead, specs, arrange) {
  const content = [element("p", { class: "lead" }, lead), arrange(specs.filter(hasContent).map(reportSection)), leftOut(specs)];
  return { title, content };
}

function comparisonView() {
  const lead = "How the two models differ. The page of any word shows it in both.";
  return sectionsView("Compare the models", lead, report.sections.comparison, (sections) => sections);
}

function detailsView() {
  const lead = "For those who train models: the shape of the space, and how well it was fitted.";
  return sectionsView("Details", lead, [...report.sections.details, ...report.other_sections], columns);
}

function printView() {
  const views = [overviewView()];
  if (report.groups) views.push(groupsView({}), evidenceView());
  if (report.map) views.push(mapView({ map: "" }));
  if (report.models.length > 1) views.push(comparisonView());
  views.push(detailsView());
  const article = ({ title, content }) => content.length > 0 && element("article", {}, element("h1", {}, title), content);
  const controls = element("p", { class: "controls" }, button("Print, or save as PDF", undefined, () => print()));
  return { title: "The whole report", content: [controls, views.map(article)] };
}

function evidenceView() {
  const words = wordsNumbered(report.groups.ranking.words.values.slice(0, WORDS_PRINTED));
  const content = words.map((word) => changeSection(word, stagesOf(word), wordLink(word)));
  return { title: "The evidence for the words that differ most", content };
}
