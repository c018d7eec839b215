// How well each word fits a blank: order/blanks.py, on the tables of blank_tables.py.

const EDGE = 0;
const OTHER = 1;
const FIRST_WORD = 2;

/** Every word of the tables with its probability among them, the likeliest first. */
function fillBlank(before, after) {
  const tables = report.blanks;
  const neighbours = new Map(); // from a distance to the blank, to the code of the word there
  before.slice(-tables.reach).forEach((word, at, all) => neighbours.set(at - all.length, codeOf(word)));
  after.slice(0, tables.reach).forEach((word, at) => neighbours.set(at + 1, codeOf(word)));

  let kind = "both";
  if (before.length === 0) kind = "after";
  if (after.length === 0) kind = "before";
  const logits = new Float64Array(tables.size);
  tables.terms.forEach((name, number) => {
    const weight = tables.weights[kind][number];
    if (weight) termOf(name, neighbours).forEach((value, word) => (logits[word] += weight * value));
  });
  for (const word of tables.hidden) logits[word] = -Infinity;

  const greatest = logits.reduce((one, other) => Math.max(one, other));
  const masses = logits.map((logit) => Math.exp(logit - greatest));
  const total = masses.reduce((sum, mass) => sum + mass);
  return Array.from(masses, (mass, word) => [firstModel.words[word], mass / total]).sort(
    (one, other) => other[1] - one[1],
  );
}

function codeOf(word) {
  const place = firstModel.places.get(word);
  return place < report.blanks.size ? place + FIRST_WORD : OTHER;
}

function termOf(name, neighbours) {
  if (name === "prior") return report.blanks.log_prior.values;
  if (name === "topic") return topicTerm(neighbours);
  if (name === "repeat") return repeatTerm(neighbours);
  const offset = Number(name.replace("offset", ""));
  return offsetTerm(offset, neighbours.get(-offset) ?? EDGE);
}

function salience(word) {
  const { frequent_share: frequent, log_prior: logPrior } = report.blanks;
  return frequent / (frequent + Math.exp(logPrior.values[word]));
}

/** What is the same for every word is left out of each term. */
function topicTerm(neighbours) {
  const { vectors, covectors, bias, distance_power: power } = report.blanks;
  const asContexts = new Float64Array(vectors.rows.width);
  const asFocalWords = new Float64Array(vectors.rows.width);
  let total = 0;
  for (const [distance, code] of neighbours) {
    if (code < FIRST_WORD) continue;
    const word = code - FIRST_WORD;
    const share = salience(word) / Math.abs(distance) ** power;
    scaledRow(covectors, word).forEach((value, at) => (asContexts[at] += share * value));
    scaledRow(vectors, word).forEach((value, at) => (asFocalWords[at] += share * value));
    total += share;
  }
  const withVectors = products(vectors, asContexts);
  const withCovectors = products(covectors, asFocalWords);
  const scale = 2 * Math.sqrt(Math.max(total, 1));
  return withVectors.map((score, word) => (score + withCovectors[word] + total * bias.values[word]) / scale);
}

function repeatTerm(neighbours) {
  const term = new Float64Array(report.blanks.size);
  for (const code of neighbours.values()) {
    if (code >= FIRST_WORD) term[code - FIRST_WORD] = salience(code - FIRST_WORD);
  }
  return term;
}

/** The PMI of each word at `offset` places after the neighbour. */
function offsetTerm(offset, neighbour) {
  if (neighbour === EDGE) return [];
  const { later, earlier, maps, corrections } = report.blanks;
  const number = Math.abs(offset) - 1;
  const [own, wanted] = offset > 0 ? [earlier, later] : [later, earlier];
  const row = scaledRow(own, neighbour);
  const map = maps.row(number);
  const entry = (i, j) => (offset > 0 ? map[i * row.length + j] : map[j * row.length + i]);
  const query = row.map((_, i) => row.reduce((sum, value, j) => sum + entry(i, j) * value, 0));
  const bias = wanted.bias.row(number);
  const scores = products(wanted, query).map((score, code) => score + bias[code]);

  const starts = corrections[number].starts.values;
  const partners = corrections[number].partners.values;
  const values = corrections[number].values.rows.values;
  const [scale] = corrections[number].values.scales.values;
  for (let laterCode = 0; laterCode < scores.length; laterCode++) {
    for (let pair = starts[laterCode]; pair < starts[laterCode + 1]; pair++) {
      if (offset > 0 && partners[pair] === neighbour) scores[laterCode] += scale * values[pair];
      if (offset < 0 && laterCode === neighbour) scores[partners[pair]] += scale * values[pair];
    }
  }
  return scores.subarray(FIRST_WORD);
}

function scaledRow({ rows, scales }, number) {
  return Float64Array.from(rows.row(number), (value) => value * scales.values[number]);
}

/** Of each row of a table with a vector. */
function products({ rows, scales }, vector) {
  const values = rows.values;
  return Float64Array.from(scales.values, (scale, row) => {
    let sum = 0;
    for (let at = 0; at < vector.length; at++) sum += values[row * vector.length + at] * vector[at];
    return scale * sum;
  });
}
