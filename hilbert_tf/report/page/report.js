"use strict";
// The data's layout is given by `search_index`. Words reach the page only as text nodes.
const models = JSON.parse(document.getElementById("index").textContent).map(([name, index]) => ({
  name,
  ...index,
  place: new Map(index.words.slice(0, index.rows.length).map((word, at) => [word, at])),
}));
const search = document.getElementById("search");

function element(tag, children, className = "") {
  const made = document.createElement(tag);
  made.append(...children);
  made.className = className;
  return made;
}

function wordList(words, linked = true) {
  return words.flatMap((word, at) => {
    const button = element("button", [word]);
    button.dataset.word = word;
    return [at ? ", " : "", linked ? button : word];
  });
}

function table(heads, rows) {
  const head = element("tr", heads.map((text) => element("th", [text])));
  const body = rows.map((cells) => element("tr", cells.map((cell) => element("td", cell))));
  const whole = element("table", [element("thead", [head]), element("tbody", body)]);
  return element("div", [whole], "scroll");
}

function normalForm(model, typed) {
  const lower = typed.toLocaleLowerCase(model.lowercase === "turkic" ? "tr" : "en");
  const form = (model.lowercase ? lower : typed).normalize();
  const visible = form.replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return [typed, form, form.replaceAll("\ufe0f", "")].find((word) => model.place.has(word)) ?? visible;
}

function offers(model, start, most) {
  return [...model.place.keys()].filter((word) => word.startsWith(start)).slice(0, most);
}

function unknown(model, word) {
  const size = model.rows.length.toLocaleString("en");
  const where = model.rows.length < model.vocabulary ? `the ${size} most frequent words` : "the words";
  const near = offers(model, word, 5);
  const advice = near.length ? [" Try ", ...wordList(near), "."] : [];
  return [element("p", [`“${word}” is not among ${where} of this model.`, ...advice], "note")];
}

function answer(model, word) {
  const at = model.place.get(word);
  if (at === undefined) return unknown(model, word);
  const column = (places, side) => {
    const names = side === 0 && model.contexts ? model.contexts : model.words;
    return wordList(places.map((place) => names[place]), names === model.words);
  };
  const similar = column(model.similar[at], 1);
  const parts = [];
  if (model.relations.length) {
    const rows = model.rows[at].map(([relation, ...columns]) => [
      [model.relations[relation]],
      ...columns.map(column),
    ]);
    parts.push(table(["relation", ...model.heads], rows), table(["similar"], [[similar]]));
  } else {
    const columns = (model.rows[at][0] ?? []).slice(1).map(column);
    parts.push(table([...model.heads, "similar"], [[...columns, similar]]));
  }
  const senses = (model.senses[at] ?? []).map((atom) => [
    wordList(model.atoms[atom].filter((other) => other !== word)),
  ]);
  return senses.length ? [...parts, table(["senses, strongest first"], senses)] : parts;
}

function show() {
  const typed = models[0].place.has(search.value) ? search.value : search.value.trim();
  const word = normalForm(models[0], typed);
  const parts = models.flatMap((model) => [
    ...(models.length > 1 ? [element("h3", [model.name])] : []),
    ...answer(model, normalForm(model, typed)),
  ]);
  document.getElementById("results").replaceChildren(...(typed ? parts : []));
  const options = typed ? offers(models[0], word, 8).map((offer) => new Option(offer)) : [];
  document.getElementById("offers").replaceChildren(...options);
  for (const mark of document.querySelectorAll("svg [data-word]")) {
    mark.classList.toggle("chosen", mark.dataset.word === word);
  }
}

search.addEventListener("input", show);
document.addEventListener("click", (event) => {
  const word = event.target.closest("[data-word]")?.dataset.word;
  if (word === undefined) return;
  search.value = word;
  show();
  document.getElementById("words").scrollIntoView({ block: "nearest" });
});
// A first example: a frequent word that is past the function words.
const words = [...models[0].place.keys()];
search.value = words.slice(Math.min(150, words.length >> 2)).find((w) => w.length > 4) ?? words[0];
show();
