// One word through the groups, from the arrays of group_data.py.

const MOST_NAMED_GROUPS = 16; // a path through more is drawn as a line
const NEIGHBOURS_DRAWN = 3;

function placeAmong(numbers, word) {
  return numbers.values.indexOf(firstModel.places.get(word) + 1);
}

/** A stage for each group. That of a thin group has only its name and its counts. */
function stagesOf(word) {
  const { paths, names, tokens } = report.groups;
  const owner = placeAmong(paths.words, word);
  if (owner < 0) return undefined;
  const times = paths.times.row(owner);
  const stages = names.map((name, group) => ({
    name,
    times: times[group],
    rate: (1e6 * times[group]) / tokens[group],
    isThin: true,
  }));
  for (let cell = paths.starts.values[owner]; cell < paths.starts.values[owner + 1]; cell++) {
    const group = paths.groups.values[cell];
    Object.assign(stages[group], {
      isThin: false,
      isOrigin: paths.origins.values[cell] === group,
      distance: paths.distance.values[cell],
      reach: paths.reach.values[cell],
      neighbours: wordsNumbered(paths.neighbours.row(cell)),
      examples: examplesOf(cell),
    });
  }
  return stages;
}

function examplesOf(cell) {
  const { examples } = report.groups;
  if (!examples) return [];
  return wordsNumbered(examples.numbers.row(cell), examples.sentences).map(([sentence, citation]) => ({
    sentence,
    fields: examples.citations[citation],
  }));
}

/** Its place in the ranking, and the evidence. */
function changeSection(word, stages, title) {
  const { ranking, evidence, pair, names, min_count: minCount } = report.groups;
  const [first, second] = pair.map((group) => names[group]);
  const heading = title ?? `${first} against ${second}`;
  const rank = placeAmong(ranking.words, word);
  if (rank < 0) {
    const uses = stages && ` It has ${pair.map((group) => `${formatCount(stages[group].times)} in ${names[group]}`).join(", and ")}.`;
    return section(heading, paragraph(`It is not ranked, as that takes ${minCount} uses in each of two groups.`, uses));
  }
  const explained = placeAmong(evidence.words, word);
  const side = (group, contexts) =>
    element(
      "div",
      {},
      element("h3", {}, `In ${names[group]}`),
      paragraph("More often near ", wordLinks(wordsNumbered(contexts.row(explained))), "."),
      stages[group].examples.map((example) => quotation(word, example)),
    );
  return section(
    heading,
    element("p", { class: "verdict" }, changeVerdict(rank)),
    explained >= 0 && columns(side(pair[0], evidence.fell), side(pair[1], evidence.rose)),
    explained >= 0 && examplesNote(stages[pair[0]].examples.length + stages[pair[1]].examples.length),
  );
}

function changeVerdict(rank) {
  const { ranking, flagged } = report.groups;
  const q = ranking.q_value.values[rank];
  let finding = "There are too few documents to tell its difference from chance.";
  if (q < flagged) finding = "Its use differs by more than chance, and more than the typical word's.";
  if (q >= flagged) finding = "Its use does not surely differ by more than the typical word's.";
  const figures = `score ${formatNumber(ranking.score.values[rank])}${isMissing(q) ? "" : `, q = ${formatNumber(q)}`}`;
  const place = `number ${formatCount(rank + 1)} of ${formatCount(ranking.words.length)}`;
  return [`${finding} It is ${place} in `, link({ groups: "" }, "the ranking"), ` (${figures}).`];
}

function examplesNote(count) {
  if (count) return note("These sentences were chosen to show the difference best, and not at random.");
  if (report.groups.examples) return note("This file has no room for its sentences. To have them, name the word in --words.");
  return note("This file holds no sentence of the text. To add examples, write it with --corpus.");
}

const citationOf = (fields) => fields.map(([name, value]) => `${name}: ${value}`).join(" · ");

function quotation(word, { sentence, fields }) {
  const text = element("p", { dir: "auto" }, marked(sentence, word));
  return element("blockquote", {}, text, element("cite", {}, citationOf(fields)));
}

/** The figures and the table are drawn from the same stages. */
function pathSection(word, stages, title = "Its path through the groups") {
  if (!stages) {
    return section(title, note("This file has no room for its path. To have it, name the word in --words."));
  }
  const origin = stages.find((stage) => stage.isOrigin);
  const moves = stages.filter((stage) => !stage.isThin).length > 1;
  const reading =
    `Distance is how far its use is from that in ${origin?.name}. Chance alone seldom reaches ` +
    "past the grey band, which is left out where too few documents use the word.";
  return section(
    title,
    columns(moves && distanceFigure(word, stages, origin), rateFigure(word, stages)),
    note(
      moves ? reading : "Fewer than two groups use it enough to be compared.",
      stages.some((stage) => stage.isThin) && ` Nothing is said of a group with under ${report.groups.min_count} uses.`,
    ),
    pathTable(word, stages),
    examplesByGroup(word, stages),
  );
}

/** A few groups get a row each. Many lie along the x axis. */
function byGroup(stages, rowName, measure, series) {
  if (stages.length <= MOST_NAMED_GROUPS) return { x: measure, rows: stages.map(rowName), series };
  const turned = series.map((each) => ({ ...each, points: each.points.map(([x, y]) => [y, x]) }));
  return { x: "", y: measure, columns: stages.map((stage) => stage.name), series: turned };
}

function distanceFigure(word, stages, origin) {
  const rowName = ({ name, isThin, neighbours }) =>
    `${name}: ${isThin ? "too few uses" : neighbours.slice(0, NEIGHBOURS_DRAWN).join(", ")}`;
  const band = stages.flatMap(({ reach }, at) => (reach > 0 ? [[-reach, at], [reach, at]] : []));
  const points = stages.flatMap(({ isThin, distance }, at) => (isThin ? [] : [[distance, at]]));
  const series = [
    { name: "chance", kind: "range", points: band },
    { name: "distance", kind: "dots", points },
  ];
  const title = `How the use of “${word}” differs`;
  return figure({ title, ...byGroup(stages, rowName, `distance from ${origin.name}`, series) });
}

function rateFigure(word, stages) {
  const rowName = ({ name, times }) => `${name}: ${counted(times, "use")}`;
  const series = [{ name: "uses", kind: "bars", points: stages.map(({ rate }, at) => [rate, at]) }];
  const title = `How often “${word}” is used`;
  return figure({ title, ...byGroup(stages, rowName, "uses in a million words", series) });
}

function pathTable(word, stages) {
  return table({
    title: `The path of “${word}”`,
    heads: ["Group", "Uses", "In a million", "Distance", "Chance reaches", "Used most like"],
    kinds: ["text", "count", "rate", "number", "number", "words"],
    rows: stages.map((stage) => [stage.name, stage.times, stage.rate, stage.distance, stage.isOrigin ? null : stage.reach, stage.neighbours]),
    is_folded: stages.length > MOST_NAMED_GROUPS,
  });
}

function examplesByGroup(word, stages) {
  const shown = stages.filter((stage) => stage.examples?.length);
  if (shown.length === 0) return false;
  const rows = shown.flatMap(({ name, examples }) => examples.map(({ sentence, fields }) => [name, sentence, citationOf(fields)]));
  const csv = { title: `Examples of “${word}”`, heads: ["Group", "Sentence", "Source"], rows };
  return folded(
    "Examples from every group",
    element("span", { class: "tools" }, button("CSV", `Save as CSV: ${csv.title}`, () => downloadCsv(csv))),
    shown.map(({ name, examples }) => [element("h3", {}, name), examples.map((example) => quotation(word, example))]),
  );
}
