// Making elements. Users' text reaches the page only as text nodes and values of attributes.

/** An attribute that is a function is a listener. Children may be nested, and may be false. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== undefined && value !== false) made.setAttribute(name, value);
  }
  setChildren(made, children);
  return made;
}

function setChildren(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child) parent.append(child);
  }
}

const paragraph = (...children) => element("p", {}, children);
const note = (...children) => element("p", { class: "note" }, children.map(withFlagsWhole));
const columns = (...children) => element("div", { class: "columns" }, children);
const quoted = (text) => ["“", element("bdi", {}, text), "”"];

/** A line must not break inside a flag such as --corpus. */
function withFlagsWhole(text) {
  if (typeof text !== "string") return text;
  return text.split(/(--[a-z_]+)/).map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

function section(title, ...children) {
  return element("section", {}, element("h2", {}, title), children);
}

function folded(title, ...children) {
  return element("details", {}, element("summary", {}, title), children);
}

function button(text, label, click) {
  return element("button", { type: "button", "aria-label": label, click }, text);
}

function link(parameters, ...children) {
  return element("a", { href: addressOf(parameters) }, children);
}

function wordLink(word) {
  return element("a", { class: "word", href: addressOf({ word }) }, word);
}

function wordLinks(words) {
  return words.map((word, at) => [at > 0 && ", ", wordLink(word)]);
}

function definitions(pairs) {
  const items = pairs.map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element("dl", {}, items);
}

/** A box and a button, which open the view of what was typed. */
function searchForm({ view, label, action, value = "", offers = () => [] }) {
  const list = element("datalist", { id: `${view}-offers` });
  const box = element("input", {
    type: "search",
    value,
    list: list.id,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    input: () => setChildren(list, offers(box.value).map((word) => new Option(word))),
  });
  const submit = (event) => {
    event.preventDefault();
    if (box.value.trim()) go({ [view]: box.value.trim() });
  };
  return element("form", { submit }, box, element("button", {}, action), list);
}
