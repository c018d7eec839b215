// The first screen: what is this, and is it any good?

function overviewView() {
  const { summaries, samples } = report.overview;
  const scores = report.sections.scores;
  const checks = [...scores.flatMap((each) => each.checks), ...report.overview.checks];
  const doubts = checks.filter((check) => !check.is_sound);
  const sound = checks.filter((check) => check.is_sound);
  const named = (at) => report.models.length > 1 && element("b", {}, `${report.models[at].name}: `);
  const purpose =
    "It judges words by the company that they keep. Look up any word to see what it has learnt.";
  const facts = summaries.map((summary, at) => [
    report.models.length > 1 && element("h3", {}, report.models[at].name),
    definitions([...summary.facts, ...languageFact(summary.language)]),
  ]);
  return {
    title: report.models.map((model) => model.name).join(" and "),
    content: [
      summaries.map(({ sentence }, at) =>
        element("p", { class: "lead" }, named(at), sentence, summaries.length === 1 && ` ${purpose}`),
      ),
      banner(doubts, checks.length, scores.slice(1).some(hasContent)),
      columns(
        section("What it is", facts),
        scores.filter(hasContent).map(reportSection),
        section("See for yourself", samples.map((each) => table(each))),
        sound.length > 0 && section("Checks that it passes", checkList(sound)),
      ),
      leftOut(scores),
    ],
  };
}

function languageFact(code) {
  if (!code || code === "xx") return [];
  return [["Text read as", new Intl.DisplayNames("en", { type: "language" }).of(code.replace("_", "-"))]];
}

function banner(doubts, total, hasOutsideData) {
  if (total === 0) return false;
  let heading = total === 1 ? "It passes the one check that could be made" : `It passes all ${total} checks`;
  if (doubts.length) heading = `${doubts.length} of ${counted(total, "check")} ${doubts.length === 1 ? "needs" : "need"} a look`;
  return element(
    "div",
    { class: doubts.length ? "banner doubt" : "banner" },
    element("h2", {}, heading),
    doubts.length > 0 && checkList(doubts),
    doubts.length === 0 && !hasOutsideData && note("They would catch a broken model. It was not tried on any benchmark or new text."),
  );
}

function checkList(checks) {
  const item = ({ title, is_sound: isSound, finding }) =>
    element(
      "li",
      { class: isSound ? "sound" : "doubt" },
      element("span", { class: "sign", "aria-hidden": "true" }, isSound ? "✓" : "!"),
      element("b", {}, `${title}. `),
      finding,
    );
  return element("ul", { class: "checks" }, checks.map(item));
}
