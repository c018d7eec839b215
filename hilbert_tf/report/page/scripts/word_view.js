// The page of a word.

const FEW_USES = 20;

function wordView({ word: typed }) {
  const forms = report.models.map((model) => knownWord(model, typed));
  const word = forms.find((form) => form !== undefined);
  if (word === undefined) return { title: `No page for “${typed}”`, content: report.models.map((model) => notFound(model, typed, "word")) };

  const place = firstModel.places.get(forms[0]);
  const hasPage = place < firstModel.size;
  const around = report.map && hasPage && mapSection(word, place);
  const senses = report.models.map((model, at) => senseSection(model, forms[at]));
  const hasGroups = report.groups && place !== undefined;
  const stages = hasGroups && stagesOf(forms[0]);
  return {
    title: word,
    content: [
      hasGroups && changeSection(forms[0], stages),
      report.models.map((model, at) => (forms[at] === undefined ? notFound(model, typed, "word") : company(model, forms[at]))),
      hasGroups && pathSection(forms[0], stages),
      columns(around, element("div", {}, senses, report.blanks && section("Fill a blank", blankForm("")))),
    ],
  };
}

function notFound(model, typed, view) {
  const where = model.size < model.vocabulary ? `the ${formatCount(model.size)} most frequent words` : "the words";
  const links = suggestions(model, typed).map((word, at) => [at > 0 && ", ", link({ [view]: word }, element("bdi", {}, word))]);
  return element(
    "p",
    { class: "lead unknown" },
    [quoted(typed), ` is not among ${where} of ${model.name}. `],
    links.length ? ["Did you mean ", links, "?"] : "No word is spelt much like it.",
  );
}

function titled(title, model) {
  return report.models.length > 1 ? `${title}, in ${model.name}` : title;
}

/** The lists of words that go with it, and of those that are like it. */
function company(model, word) {
  const place = model.places.get(word);
  const hasGroups = model === firstModel && report.groups;
  const title = titled(hasGroups ? "In all groups together" : "How it is used", model);
  if (place >= model.size) {
    return section(title, note(`This file has the neighbours of only the ${formatCount(model.size)} most frequent words.`));
  }
  const lists = model.columns.map(({ head, numbers, of_contexts: ofContexts }) => ({
    head,
    words: wordsNumbered(numbers.row(place), ofContexts ? model.contexts : model.words),
    isPlain: ofContexts,
  }));
  lists.unshift({
    head: "Used most like it",
    words: wordsNumbered(model.nearest.row(place), model.words),
    values: model.hundredths && Array.from(model.hundredths.row(place), (value) => value / 100),
  });
  const rows = lists.flatMap(({ head, words, values }) => words.map((other, at) => [head, at + 1, [other], values?.[at]]));
  const csv = { title: `${word}: ${title}`, heads: ["List", "Place", "Word", "Similarity"], rows };
  const save = element("span", { class: "tools" }, button("CSV", `Save as CSV: ${csv.title}`, () => downloadCsv(csv)));
  return element(
    "section",
    {},
    element("div", { class: "heading" }, element("h2", {}, title), save),
    frequencyNote(model, place),
    element("div", { class: "lists" }, lists.map(rankedList)),
    model.hundredths && note("A similarity of 1 is the same use, and 0 is none in common."),
    model.relations && relationTable(model, word, place),
  );
}

function frequencyNote(model, place) {
  const rank = `number ${formatCount(place + 1)} of ${formatCount(model.vocabulary)} by frequency`;
  if (!model.times) return note(`It is ${rank}.`);
  const times = model.times.values[place];
  const caution = times < FEW_USES && " That is too few to be sure of what follows.";
  return note(`It occurs ${counted(times, "time")}, and is ${rank}.`, caution);
}

function rankedList({ head, words, values, isPlain }) {
  const item = (word, at) =>
    element("li", {}, isPlain ? word : wordLink(word), values && element("span", { class: "note" }, ` ${values[at].toFixed(2)}`));
  return element("div", {}, element("h3", {}, head), element("ol", {}, words.map(item)));
}

function relationTable(model, word, place) {
  const rows = model.relations.rows[place].map(([relation, ...sides]) => [
    relation,
    ...sides.map((numbers) => wordsNumbered(numbers, model.words)),
  ]);
  const heads = ["Relation", ...model.relations.heads];
  return table({ title: `The grammar of “${word}”`, heads, kinds: ["text", "words", "words"], rows });
}

function senseSection(model, word) {
  const place = model.places.get(word);
  if (!model.senses || place === undefined) return false;
  const { atoms, of_words: ofWords } = model.senses;
  const items = Array.from(ofWords.row(place))
    .filter(Boolean)
    .map((atom) => wordsNumbered(atoms.row(atom - 1), model.words).filter((other) => other !== word))
    .map((words) => element("li", {}, wordLinks(words)));
  let reading = "The themes that add up to this word, the strongest first. Each is named by the words nearest to it.";
  if (items.length === 0) reading = "No theme stands out in this word.";
  if (place >= ofWords.length) reading = `This file has the senses of the ${formatCount(ofWords.length)} most frequent words.`;
  return section(titled("Its senses", model), items.length > 0 && element("ol", { class: "senses" }, items), note(reading));
}

function mapSection(word, place) {
  const open = element("p", { class: "on-screen" }, "Its nearest words are in blue. ", link({ map: word }, "Open the large map here"));
  return section("Its place on the map", wordMap({ chosen: place, height: 300, isSmall: true }), open);
}
