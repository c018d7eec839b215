// Splitting a text into words as the model's tokeniser does, by the rules of text_rules.py.

const LONGEST_WORD = 12; // characters, in a language with no spaces
const LONGEST_PHRASE = 8; // tokens

class Splitter {
  constructor(rules) {
    const compiled = (pattern, more = "") => pattern && new RegExp(pattern[0], pattern[1] + more);
    this.kind = rules.kind;
    this.lemmas = new Map(rules.lemmas);
    this.webAddress = compiled(rules.web_address);
    this.rewrites = rules.rewrites.map(([pattern, text]) => [compiled(pattern, "g"), text]);
    this.cases = new Map(rules.cases);
    this.prefix = compiled(rules.prefix_search);
    this.suffix = compiled(rules.suffix_search);
    this.infix = compiled(rules.infix_finditer, "g");
    this.whole = compiled(rules.token_match);
    this.url = compiled(rules.url_match);
  }

  words(text) {
    const tokens = withPlainLetters(firstModel, text)
      .split(/\s+/)
      .flatMap((chunk) => this.#unglued(chunk))
      .flatMap((chunk) => this.#tokens(chunk))
      .map((token) => normalForm(firstModel, token))
      .filter(Boolean);
    return joinPhrases(tokens.map((token) => this.lemmas.get(token) ?? token));
  }

  #unglued(chunk) {
    if (this.webAddress.test(chunk)) return [chunk];
    return this.rewrites.reduce((text, rewrite) => text.replace(...rewrite), chunk).split(" ");
  }

  #tokens(chunk) {
    if (this.kind === "whitespace") return [chunk];
    if (this.kind === "dictionary") {
      return splitByDictionary(firstModel, normalForm(firstModel, chunk));
    }
    return this.#byAffixes(chunk);
  }

  /** spaCy's algorithm: marks come off both ends, until what is left is a special case. */
  #byAffixes(chunk) {
    const prefixes = [];
    const suffixes = [];
    let rest = chunk;
    while (rest && !this.cases.has(rest) && this.whole?.exec(rest)?.index !== 0) {
      const prefix = rest.slice(0, this.prefix?.exec(rest)?.[0].length ?? 0);
      const middle = rest.slice(prefix.length);
      const suffix = this.cases.has(middle) ? "" : (this.suffix?.exec(middle)?.[0] ?? "");
      if (!prefix && !suffix) break;
      const withoutSuffix = rest.slice(0, rest.length - suffix.length);
      const keepsPrefix = suffix && this.cases.has(withoutSuffix);
      if (!keepsPrefix) prefixes.push(prefix);
      suffixes.unshift(suffix);
      rest = keepsPrefix ? withoutSuffix : withoutSuffix.slice(prefix.length);
    }
    return [...prefixes, ...this.#byInfixes(rest), ...suffixes];
  }

  #byInfixes(text) {
    if (this.cases.has(text)) return this.cases.get(text);
    const isWhole = [this.whole, this.url].some((pattern) => pattern?.exec(text)?.index === 0);
    if (isWhole || !this.infix) return [text];
    const tokens = [];
    let start = 0;
    for (const { 0: infix, index } of text.matchAll(this.infix)) {
      if (index === 0) continue;
      tokens.push(text.slice(start, index), infix);
      start = index + infix.length;
    }
    return [...tokens, text.slice(start)];
  }
}

/** From the left, the longest phrase that starts at each place. */
function joinPhrases(tokens) {
  const words = [];
  for (let start = 0; start < tokens.length; ) {
    let end = Math.min(tokens.length, start + LONGEST_PHRASE);
    while (end > start + 1 && !firstModel.places.has(tokens.slice(start, end).join(" "))) end--;
    words.push(tokens.slice(start, end).join(" "));
    start = end;
  }
  return words;
}

/** The likeliest sequence of the model's words, by their ranks and Zipf's law. */
function splitByDictionary(model, text) {
  const units = text.match(/[a-z\d]+(?:\.\d+)?%?|\S/giu) ?? [];
  const costOfRank = (place) => Math.log(10 * (place + 1));
  const best = [{ cost: 0, words: [] }];
  for (let end = 1; end <= units.length; end++) {
    best.push({ cost: Infinity });
    for (let start = Math.max(0, end - LONGEST_WORD); start < end; start++) {
      const word = units.slice(start, end).join("");
      if (start < end - 1 && !model.places.has(word)) continue;
      const cost = best[start].cost + costOfRank(model.places.get(word) ?? 10 * model.vocabulary);
      if (cost < best[end].cost) best[end] = { cost, words: [...best[start].words, word] };
    }
  }
  return best.at(-1).words;
}
