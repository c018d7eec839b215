"""The size of a report, and how soon it shows a word that is clicked, in Chromium."""

import shutil
import statistics
from pathlib import Path

from absl import app, flags
from playwright.sync_api import sync_playwright

from benchmarks.measure import print_markdown

PAGES = flags.DEFINE_list("pages", None, "Reports, as `hilbert report` wrote them.", required=True)
CLICKS = 30

# From the click, to the end of the first frame that has the new word; and until its charts exist.
CLICK = """async number => {
    const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    const links = document.querySelectorAll("main a.word");
    const others = [...links].filter(link => link.hash !== location.hash);
    const start = performance.now();
    const shown = new Promise(done => addEventListener("hashchange", done, {once: true}));
    others[number % others.length].click();
    await shown;
    await painted();
    const text = performance.now() - start;
    while (document.querySelector(".chart:empty")) await painted();
    await painted();
    return [text, performance.now() - start];
}"""


def main(_: list[str]) -> None:
    rows = []
    with sync_playwright() as playwright:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[no_hosts]
        )
        for path in map(Path, PAGES.value):
            page = browser.new_page()
            page.goto(path.resolve().as_uri())
            opened = page.evaluate("performance.now()")
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable", {"timeDomain": "threadTicks"})
            words, charts = zip(*(page.evaluate(CLICK, n) for n in range(CLICKS)), strict=True)
            metrics = session.send("Performance.getMetrics")["metrics"]
            busy = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
            times = [opened, statistics.median(words), max(words), statistics.median(charts)]
            times.append(1000 * busy / CLICKS)
            rows.append(
                [path.name, f"{path.stat().st_size / 1e6:.1f}", *(f"{t:.0f}" for t in times)]
            )
        browser.close()
    heads = ["Page", "MB", "Opens, ms", "Word, median", "Word, most", "With charts", "Processor"]
    print_markdown(heads, rows)


if __name__ == "__main__":
    app.run(main)
