// Filling a blank in the reader's own sentence.

const BLANK = /_{3,}/;
const FILLERS_SHOWN = 10;

let splitter;

function blankForm(value) {
  return searchForm({ view: "fill", label: "A sentence with ___ for a word", action: "Fill", value });
}

function fillView({ fill: text }) {
  return {
    title: "Fill a blank",
    content: [
      element("p", { class: "lead" }, "Write a sentence with three underscores in the place of one word."),
      blankForm(text),
      text && fillers(text),
    ],
  };
}

function fillers(text) {
  const sides = text.split(BLANK);
  if (sides.length !== 2) {
    return paragraph(`A sentence needs one blank, written ___, but this has ${sides.length - 1}.`);
  }
  splitter ??= new Splitter(report.splitting);
  const [before, after] = sides.map((side) => splitter.words(side));
  const rows = fillBlank(before, after)
    .slice(0, Math.min(FILLERS_SHOWN, report.blanks.size - report.blanks.hidden.length))
    .map(([word, probability]) => [[word], probability]);
  const best = table({ title: `The likeliest words for “${text}”`, heads: ["Word", "Probability"], kinds: ["words", "share"], rows });
  return columns(section("What fits", best), howItWasRead(before, after));
}

function howItWasRead(before, after) {
  const isHeld = (word) => codeOf(word) !== OTHER;
  const token = (word) => [isHeld(word) ? wordLink(word) : element("s", {}, word), " "];
  const { size } = report.blanks;
  const cut =
    `To stay small, this file fills blanks with the ${formatCount(size)} most frequent words, and ` +
    "the probabilities are among those. The command hilbert fill uses them all.";
  return section(
    "How it was read",
    element("p", { class: "tokens", dir: "auto" }, before.map(token), element("b", {}, "___"), " ", after.map(token)),
    ![...before, ...after].every(isHeld) && note("A word that is struck out counts only as some unknown word."),
    report.splitting.kind === "dictionary" && note("If two words were read as one, put a space between them."),
    size < firstModel.vocabulary && note(cut),
  );
}
