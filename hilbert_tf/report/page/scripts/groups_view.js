// The ranking of words between two groups.

const ROWS_AT_FIRST = 25;
const MOST_PRINTED_ROWS = 3000;
const PATHS_SHOWN = 3; // of the most changed words, if none were asked for
const SORTED_BY = ["word", "score", "distance", "chance", "p_value", "q_value", "first_times", "second_times"];
const RISING_AT_FIRST = ["word", "p_value", "q_value"];

function groupsView(parameters) {
  const { names, pair, verdict, ranking, asked, tokens } = report.groups;
  const [first, second] = pair.map((group) => names[group]);
  const path = (word) => pathSection(word, stagesOf(word), ["The path of “", wordLink(word), "”"]);
  const sizes = table({
    title: `The size of the ${counted(names.length, "group")}`,
    heads: ["Group", "Words of text"],
    kinds: ["text", "count"],
    rows: names.map((name, group) => [name, tokens[group]]),
    is_folded: true,
  });
  const named = wordsNumbered(asked.values);
  return {
    title: `Words that differ: ${first} and ${second}`,
    content: [
      element("p", { class: "lead" }, verdict, ranking.words.length > 0 && " Open any word for its evidence and its path."),
      sizes,
      named.map(path),
      ranking.words.length > 0 && section("The ranking", rankingTerms(), rankingTable(parameters)),
      named.length === 0 && wordsNumbered(ranking.words.values.slice(0, PATHS_SHOWN)).map(path),
    ],
  };
}

function rankingTerms() {
  const { flagged, min_count: minCount, names } = report.groups;
  const terms = definitions([
    ["Score", "How far the word's difference is beyond chance and the typical word's, in standard deviations."],
    ["Distance", "How much the words around it differ between the two groups, once chance is taken away."],
    ["Chance", "The distance that noise alone gives. It is large for a word that few documents use."],
    ["p", "How likely so high a score would be, if the word differed only as the typical word does."],
    ["q", `Of the words with this q or less, the share that are expected to be false alarms. Cite a word as differing if q is under ${flagged}. It is blank where too few documents use the word.`],
  ]);
  const others = names.length > 2 && " To rank between two other groups, write the report with --groups.";
  const gist = `The higher the score, the more a word's use differs. A q under ${flagged} is seldom a false alarm.`;
  return [
    paragraph(gist),
    folded("What each figure means", terms, note(`A word is ranked if each group uses it ${minCount} times.`, others)),
  ];
}

function rankingRows() {
  const { ranking, evidence } = report.groups;
  const explained = new Map(Array.from(evidence.words.values, (number, at) => [number, at]));
  return Array.from(ranking.words.values, (number, rank) => {
    const contexts = (side) => (explained.has(number) ? wordsNumbered(side.row(explained.get(number))).slice(0, 3) : []);
    const figures = SORTED_BY.slice(1).map((name) => ranking[name].values[rank]);
    return [wordsNumbered([number]), ...figures, contexts(evidence.fell), contexts(evidence.rose)];
  });
}

/** Its search, order and length are kept in the address. */
function rankingTable(parameters) {
  const { names, pair } = report.groups;
  const [first, second] = pair.map((group) => names[group]);
  const state = { find: "", sort: "score", order: "falling", rows: ROWS_AT_FIRST, ...parameters };
  const all = rankingRows();
  const holder = element("div");
  const status = element("p", { class: "note", role: "status" });
  const more = button("Show more", undefined, () => change({ rows: 4 * state.rows }));

  const change = (changes) => {
    Object.assign(state, changes);
    amendAddress(changes);
    draw();
  };
  const choose = (column) => {
    const sort = SORTED_BY[column];
    const isRising = sort === state.sort ? state.order !== "rising" : RISING_AT_FIRST.includes(sort);
    change({ sort, order: isRising ? "rising" : "falling" });
    holder.querySelector("[aria-sort] button").focus();
  };
  const draw = (shown = Number(state.rows) || ROWS_AT_FIRST) => {
    const part = normalForm(firstModel, state.find.trim());
    const column = Math.max(0, SORTED_BY.indexOf(state.sort));
    const isRising = state.order === "rising";
    const rows = all.filter(([[word]]) => word.includes(part)).sort(rowOrder(column, isRising));
    const spec = {
      title: `Words that differ between ${first} and ${second}`,
      heads: ["Word", "Score", "Distance", "Chance", "p", "q", `Uses in ${first}`, `Uses in ${second}`, `More often near, ${first}`, `More often near, ${second}`],
      kinds: ["words", "number", "number", "number", "number", "number", "count", "count", "words", "words"],
      rows,
    };
    setChildren(holder, table(spec, { shown, sorting: { columns: [...SORTED_BY.keys()], column, isRising, choose } }));
    setChildren(
      status,
      `${formatCount(Math.min(shown, rows.length))} of ${counted(rows.length, "word")} shown.`,
      rows.length === 0 && [" Look up ", link({ word: state.find.trim() }, quoted(state.find.trim())), "."],
    );
    more.hidden = shown >= rows.length;
  };
  holder.addEventListener("unfold", () => draw(MOST_PRINTED_ROWS));
  holder.addEventListener("refold", () => draw());
  holder.className = "unfolds";

  const label = "Search the ranking";
  const box = element("input", {
    type: "search",
    value: state.find,
    placeholder: label,
    "aria-label": label,
    autocapitalize: "off",
    input: () => change({ find: box.value }),
  });
  draw();
  return [box, holder, status, element("div", { class: "controls" }, more)];
}

/** A missing figure goes last in either order. */
function rowOrder(column, isRising) {
  const collator = new Intl.Collator();
  return ({ [column]: one }, { [column]: other }) => {
    if (isMissing(one) || isMissing(other)) return isMissing(one) - isMissing(other);
    const rising = column === 0 ? collator.compare(one[0], other[0]) : one - other;
    return isRising ? rising : -rising;
  };
}
