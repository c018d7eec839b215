// Shows the view that the address names.

const VIEWS = [
  { name: "overview", label: "Overview", make: overviewView },
  { name: "word", make: wordView },
  report.groups && { name: "groups", label: "Groups", make: groupsView },
  report.map && { name: "map", label: "Map", make: mapView },
  report.blanks && { name: "fill", label: "Fill a blank", make: fillView },
  report.models.length > 1 && { name: "compare", label: "Compare", make: comparisonView },
  { name: "details", label: "Details", make: detailsView },
  { name: "all", label: "Print", make: printView },
].filter(Boolean);
const REPORT_NAME = document.title;

function showView() {
  const parameters = currentParameters();
  const view = VIEWS.find(({ name }) => name in parameters) ?? VIEWS[0];
  disposeOfCharts();
  const { title, content } = view.make(parameters);
  const heading = element("h1", { tabindex: "-1" }, element("bdi", {}, title));
  setChildren(document.querySelector("main"), heading, content);
  document.title = title === REPORT_NAME ? title : `${title} · ${REPORT_NAME}`;
  const tab = ({ name, label }) =>
    label && element("a", { href: `#${name}`, "aria-current": name === view.name && "page" }, label);
  setChildren(document.querySelector("nav"), VIEWS.map(tab));
  document.querySelector("#look-up input").value = "";
}

function unfoldForPrint() {
  const tell = (name) => document.querySelector(".unfolds")?.dispatchEvent(new Event(name));
  const closed = [...document.querySelectorAll("details:not([open])")];
  for (const details of closed) details.open = true;
  for (const { draw } of chartsOfView) draw();
  tell("unfold");
  const refold = () => {
    for (const details of closed) details.open = false;
    tell("refold");
  };
  addEventListener("afterprint", refold, { once: true });
}

const offersOfAll = (typed) => [...new Set(report.models.flatMap((model) => completions(model, typed)))];
setChildren(
  document.getElementById("look-up"),
  searchForm({ view: "word", label: "Look up a word", action: "Go", offers: offersOfAll }),
);
history.scrollRestoration = "manual";
document.addEventListener("click", (event) => {
  const followed = event.target.closest("a");
  if (followed) rememberPlace(followed);
});
addEventListener("hashchange", () => {
  showView();
  restorePlace();
});
addEventListener("beforeprint", unfoldForPrint);
showView();
