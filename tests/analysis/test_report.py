"""The report, in real headless Chromium."""

import csv
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import hilbert_tf as ht

HOSTILE = [
    "<script>",
    "</script><img/src=//127.0.0.1/x>",
    "=1+1",
    "__proto__",
    "$a^{$",
    '"><b>',
    "007",
]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("FAIL_ON_SKIP") else pytest.skip)(
            "needs chromium on the PATH"
        )
    with sync_playwright() as playwright:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield (started := playwright.chromium.launch(executable_path=program, args=[no_hosts]))
        started.close()


@pytest.fixture
def visit(browser):
    """Opens a file. At the end there must have been no error, and no request but for it."""
    page, trouble = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))

    def open_page(path):
        page.goto(Path(path).resolve().as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield open_page
    page.close()
    assert not trouble


def look_up(page, word, table=0):
    page.fill("#search", word)
    rows = page.locator("#results table").nth(table).locator("tr").all()
    return [row.locator("th, td").all_inner_texts() for row in rows]


def test_a_search_shows_the_selection_table(hilbert, visit, model, model_dir, story_counts):
    story_counts.save("counts")
    Path("sim.tsv").write_text("apple\tpear\t9\napple\tfox\t1\ndog\tcat\t8\nred\tdog\t2\n")
    Path("q.txt").write_text("apple red fox wild\npear ripe dog hungry\nplum sweet cat sleepy\n")
    data = ["--counts=counts", "--held_out=counts", "--similarity=sim.tsv", "--analogy=q.txt"]
    assert hilbert("report", f"--model_dir={model_dir}", *data)[0] == 0
    page, expected = visit("report.html"), model.selection_table("apple")["apple"]
    assert look_up(page, " Apple") == [list(expected), list(map(", ".join, expected.values()))]
    assert {"Benchmarks", "Fit to PMI", "Held-out likelihood", "Cone", "Map"} <= set(
        page.locator("h2").all_inner_texts()
    )
    page.locator("#results button").first.click()
    assert page.input_value("#search") == expected["comes after"][0]
    page.fill("#search", "app")
    assert "is not among the words of this model. Try apple." in page.inner_text("#results")


def test_a_typed_model_is_shown_by_relation(visit, typed_dir, tmp_path):
    ht.analysis.write_report(typed_dir, tmp_path / "typed.html")
    page = visit(tmp_path / "typed.html")
    heads, *rows = look_up(page, "apple")
    profile = ht.load(typed_dir).profile("apple")
    assert heads == ["relation", "its dependents", "its heads"]
    shown = {row[0]: [cell.replace(",", "").split()[:3] for cell in row[1:]] for row in rows}
    assert (
        shown
        == {  # the later words all but tie, at a salience of zero
            relation: [words[:3] for words in columns.values()]
            for relation, columns in profile.items()
        }
    )
    assert "Fit to PMI. It needs counts. Pass --counts." in page.inner_text("#left-out")


def test_two_models_are_compared_and_words_stay_text(hilbert, visit, random_model):
    words = [*HOSTILE, *(f"word{letter}{other}" for letter in "abcdefgh" for other in "abcdef")]
    random_model(words).save("<i>$one")
    ht.export_vectors(random_model(words[::-1], dim=4), "two.txt")
    assert hilbert("report", "--model_dir=<i>$one,two.txt", "--table=words.csv")[0] == 0
    page = visit("report.html")
    assert page.inner_text("h1") == "<i>$one and two.txt"
    assert "Words that moved most" in page.locator("h2").all_inner_texts()
    assert page.locator("script").count() == 2
    assert set(HOSTILE) < set(
        page.locator("svg [data-word]").evaluate_all("all => all.map(e => e.dataset.word)")
    )
    for word in HOSTILE:
        similar = ht.load("<i>$one").selection_table(word)[word]["similar"]
        assert look_up(page, word)[1][2] == ", ".join(similar)
    with Path("words.csv").open(encoding="utf-8-sig", newline="") as file:
        written = [row["word"] for row in csv.DictReader(file)]
    assert written == [f"'{word}" if word in HOSTILE else word for word in words]


def test_strangers_and_other_kinds_of_model_get_a_report(visit, story, story_counts, tmp_path):
    ball = ht.train(
        ht.count([(f"a{n}", f"b{n % 3}") for n in range(9)], context="pairs"),
        model="poincare",
        steps=2,
    )
    lsa = ht.train(ht.count(story, context="document"), objective="lsa", dim=4)
    ht.analysis.write_report([ball, lsa], tmp_path / "r.html", counts=story_counts)
    page = visit(tmp_path / "r.html")
    assert "Words that moved most. The models have no words in common." in page.inner_text(
        "#left-out"
    )
    assert look_up(page, "a1")[1] == list(map(", ".join, ball.selection_table("a1")["a1"].values()))


def test_only_a_report_is_overwritten_and_only_on_request(hilbert, random_model):
    random_model(["a", "b"]).save("m")
    Path("mine.html").write_text("<!DOCTYPE html>")
    assert (
        "never replaced"
        in hilbert("report", "--model_dir=m", "--output=mine.html", "--overwrite")[2]
    )
    assert hilbert("report", "--model_dir=m")[0] == 0
    assert "--overwrite" in hilbert("report", "--model_dir=m")[2]
    assert hilbert("report", "--model_dir=m", "--overwrite")[0] == 0


def test_groups_get_a_ranking_its_evidence_and_a_path(hilbert, visit, addresses):
    word, old, new = HOSTILE[1], "<b>old", "$new^{$"
    with Path("c.csv").open("w", newline="") as file:
        rows = [(old if r["year"] < 1960 else new, r["text"].replace(".", "")) for r in addresses]
        csv.writer(file).writerows(
            [("era", "text"), *((e, t.replace("energy", word)) for e, t in rows)]
        )
    options = {"text_field": "text", "tokenizer": "whitespace", "objective": "ppmi-svd", "dim": 8}
    model = ht.train("c.csv", group_by="era", output="m", **options)
    assert hilbert("report", "--model_dir=m", "--corpus=c.csv", f"--groups={old},{new}")[0] == 0
    page, changes = visit("report.html"), ht.compare_groups(model, old, new, corpus="c.csv")
    ranking, path = page.locator("#section-1"), page.locator("#section-2")
    assert ranking.locator("h2").inner_text() == f"Words that differ: {old} and {new}"
    shown = ranking.locator("table").first.locator("td:first-child").all_inner_texts()
    assert shown == [change.word for change in changes[:20]] and shown[0] == word
    example = ranking.get_by_text(changes[0].second_examples[0]).first
    assert not example.is_visible()
    ranking.locator("summary").first.click()
    assert example.is_visible() and ", ".join(changes[0].rose) in ranking.inner_text()
    assert path.locator("h2").inner_text() == f"The path of “{word}”"
    assert path.locator("img").count() == 2 and page.locator("script").count() == 2
    assert path.locator("td:first-child").all_inner_texts() == model.groups
