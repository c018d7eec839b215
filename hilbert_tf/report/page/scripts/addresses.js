// Every view has an address, such as #word=tea or #groups&sort=score. Its first name is the view.

function addressOf(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(given)}`.replace(/=(?=&|$)/g, "");
}

function currentParameters() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function go(parameters) {
  rememberPlace(document.activeElement);
  location.hash = addressOf(parameters);
}

/** Changes some of the address, with no new step in the history. */
function amendAddress(changes) {
  history.replaceState(history.state, "", addressOf({ ...currentParameters(), ...changes }));
}

const linksOfView = () => [...document.querySelectorAll("main a")];

/** So that Back returns to the link that was followed. */
function rememberPlace(followed) {
  history.replaceState({ scroll: scrollY, link: linksOfView().indexOf(followed) }, "");
}

function restorePlace() {
  const focused = linksOfView()[history.state?.link] ?? document.querySelector("h1");
  focused.closest("details")?.setAttribute("open", "");
  focused.focus({ preventScroll: true });
  scrollTo(0, history.state?.scroll ?? 0);
}
