// From what a reader types to the words of a model.

const LEAST_LIKENESS = 0.7;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/u;

function withPlainLetters(model, text) {
  return Array.from(text.normalize(), (letter) => model.folds.get(letter) ?? letter).join("");
}

function normalForm(model, text) {
  const plain = withPlainLetters(model, text);
  if (!model.lowercase) return plain.normalize();
  return plain.toLocaleLowerCase(model.lowercase === "turkic" ? "tr" : "en").normalize();
}

/** The word as the model has it, if it does. */
function knownWord(model, typed) {
  return [typed, normalForm(model, typed)].find((word) => model.places.has(word));
}

function completions(model, typed, most = 8) {
  const start = normalForm(model, typed.trim());
  return start ? model.words.filter((word) => word.startsWith(start)).slice(0, most) : [];
}

/** The words of a phrase, then the nearest spellings, and then longer words. */
function suggestions(model, typed, most = 6) {
  const form = normalForm(model, typed).slice(0, 60);
  const parts = UNSPACED.test(form) ? splitByDictionary(model, form) : form.split(/[\s\p{P}]+/u);
  const lower = form.toLowerCase();
  const alike = [];
  for (const word of model.words) {
    const length = word.length + form.length;
    if (2 * Math.min(word.length, form.length) < LEAST_LIKENESS * length) continue;
    const likeness = (2 * lettersInCommon(lower, word.toLowerCase())) / length;
    if (likeness >= LEAST_LIKENESS) alike.push({ word, likeness });
  }
  alike.sort((one, other) => other.likeness - one.likeness);
  const found = [
    ...parts.filter((part) => model.places.has(part)),
    ...alike.map(({ word }) => word),
    ...completions(model, typed),
  ];
  return [...new Set(found)].slice(0, most);
}

/** The length of the longest common subsequence. */
function lettersInCommon(one, other) {
  const lengths = new Array(other.length + 1).fill(0);
  for (let i = 0; i < one.length; i++) {
    let diagonal = 0;
    for (let j = 1; j <= other.length; j++) {
      const above = lengths[j];
      lengths[j] = one[i] === other[j - 1] ? diagonal + 1 : Math.max(above, lengths[j - 1]);
      diagonal = above;
    }
  }
  return lengths[other.length];
}

/** A sentence with each use of a word marked, whatever its case or variant letters. */
function marked(sentence, word) {
  let plain = "";
  const origins = [];
  for (const { 0: letter, index } of sentence.matchAll(/\P{M}\p{M}*/gu)) {
    const form = normalForm(firstModel, letter);
    plain += form;
    origins.push(...new Array(form.length).fill(index));
  }
  origins.push(sentence.length);

  const escaped = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replaceAll(" ", " ?");
  const whole = `(?<![\\p{L}\\p{N}])${escaped}(?![\\p{L}\\p{N}])`;
  const standsAlone = !UNSPACED.test(word) && new RegExp(whole, "u").test(plain);
  const parts = [];
  let done = 0;
  for (const match of plain.matchAll(new RegExp(standsAlone ? whole : escaped, "gu"))) {
    const start = origins[match.index];
    const end = origins[match.index + match[0].length];
    parts.push(sentence.slice(done, start), element("mark", {}, sentence.slice(start, end)));
    done = end;
  }
  return [...parts, sentence.slice(done)];
}
