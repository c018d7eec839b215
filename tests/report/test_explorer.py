"""The page of a model with eras, as a reader uses it, beside the library's own values."""

import csv
import dataclasses
import io
import math
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from scipy import stats

import hilbert_tf as ht
from hilbert_tf import analysis

ERAS = ["1840–1879", "1880–1919", "1920–1959", "1960–1999"]
OPENING = "Mrs. Lee of St. Louis praised the"
RATED = "oil\tgas\t9\narmy\tnavy\t8\nwheat\tcorn\t7\nzeal\tcoal\t3\nships\tbooks\t2\nsoil\toil\t1\n"
UNKNOWN = "".join(f"oil\tunknown{letter}\t5\n" for letter in "abcd")
VIEWS = [{"overview": ""}, {"word": "energy"}, {"word": "enrgy"}, {"groups": ""}, {"map": "oil"}]
VIEWS += [{"fill": "the ___ zebra"}, {"details": ""}]


@pytest.fixture(scope="module")
def eras(eras_dir):
    """The first era uses "energy" twice."""
    model = ht.load(eras_dir)
    frequencies = np.array(model.shifts.frequencies)
    frequencies[model.vocabulary.row("energy"), 0] = 2
    return model.with_part(dataclasses.replace(model.shifts, frequencies=frequencies))


@pytest.fixture(scope="module")
def speeches(addresses):
    return [
        {
            "year": address["year"],
            "speaker": f"Speaker {address['year']}",
            "text": address["text"].replace("The", OPENING).replace("\n", " "),
        }
        for address in addresses
    ]


@pytest.fixture(scope="module")
def report(eras, addresses, speeches, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "rated.tsv").write_text(RATED + UNKNOWN)
    questions = "oil gas army navy\nzeal spirit wheat corn\nbooks pupils forts ships\n"
    (folder / "questions.txt").write_text(questions)
    counts = ht.count(addresses, subsample=0, order=False)
    given = {"similarity": folder / "rated.tsv", "analogy": folder / "questions.txt"}
    given |= {"counts": counts, "held_out": counts, "groups": [1880, 1960], "corpus": speeches}
    analysis.write_report(eras, folder / "eras.html", **given)
    return folder / "eras.html"


@pytest.fixture(scope="module")
def changes(eras, speeches):
    return ht.compare_groups(eras, 1880, 1960, explain=100, corpus=speeches)


def number(text):
    """As the page writes one, such as −1.20×10⁻⁵."""
    plain = text.replace("×10", "e").translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ","))
    return float(plain) if plain else math.nan


def drawn(figure):
    """The options of its chart, as ECharts has them."""
    return figure.locator(".chart").evaluate("chart => echarts.getInstanceByDom(chart).getOption()")


def test_every_view_has_an_address(reader, report, eras):
    page = reader.open(report)
    reader.submit("Look up a word", " Oil")
    neighbour = page.locator(".lists a").first
    near = neighbour.inner_text()
    neighbour.click()
    assert reader.heading() == near and page.url.endswith(f"#word={near}")
    page.go_back()
    assert reader.heading() == "oil"
    assert page.evaluate("document.activeElement.textContent") == near
    page.go_forward()
    assert reader.heading() == near
    page.reload()
    assert reader.heading() == near and page.title().startswith(near)
    for name in "Groups", "Map", "Fill a blank", "Details", "Overview":
        page.locator("nav").get_by_text(name).click()
        assert reader.settle().locator("nav [aria-current]").inner_text() == name
    page.go_back()
    assert reader.heading() == "Details"


def test_a_word_has_the_librarys_lists_and_senses(phone, report, eras):
    page = phone.open(report, word="oil")
    table = eras.selection_table("oil", topn=6)["oil"]
    nearest = eras.most_similar("oil")
    assert phone.lists() == {
        "Used most like it": [word for word, _ in nearest],
        "What comes before it": table["comes before"],
        "What comes after it": table["comes after"],
        "Words found near it": next(iter(table.values())),
    }
    shown = list(map(float, page.locator(".lists .note").all_inner_texts()))
    assert shown == pytest.approx([cosine for _, cosine in nearest], abs=0.0051)
    senses = analysis.discourse_atoms(eras).senses("oil")
    listed = [text.split(", ")[:6] for text in page.locator(".senses li").all_inner_texts()]
    assert listed and listed == [sense.words for sense in senses]


def test_any_word_has_its_change_with_sentences_that_can_be_cited(reader, report, changes):
    for change in changes[0], changes[-1]:
        page = reader.open(report, word=change.word)
        evidence = reader.section("1880–1919 against 1960–1999")
        assert f"number {changes.index(change) + 1} of {len(changes)}" in evidence.inner_text()
        assert ", ".join(change.fell) in evidence.locator(".columns > div").first.inner_text()
        assert ", ".join(change.rose) in evidence.locator(".columns > div").last.inner_text()
        sentences = evidence.locator("blockquote p").all_inner_texts()
        assert sentences == [*change.first_examples, *change.second_examples]
        assert all(re.fullmatch(f"{OPENING}( [a-z]+){{7}}.", text) for text in sentences)
        marks = evidence.locator("mark").all_inner_texts()
        assert len(marks) >= 4 and set(marks) == {change.word}
        cited = evidence.locator("cite").all_inner_texts()
        years = [int(re.fullmatch(r"year: (\d+) · speaker: Speaker \1", text)[1]) for text in cited]
        assert [year // 40 * 40 for year in years] == [1880, 1880, 1960, 1960]
        assert "In all groups together" in page.locator("h2").all_inner_texts()


def test_a_paths_picture_agrees_with_its_table_and_thin_eras_show_nothing(reader, report, eras):
    page = reader.open(report, word="energy")
    rows = reader.rows("The path of")
    assert [row[0] for row in rows] == ERAS and rows[0][1] == "2" and rows[0][3:] == ["", "", ""]
    for row, stage in zip(rows, analysis.word_paths(eras, "energy"), strict=True):
        assert number(row[1]) == stage.times and row[5] == ", ".join(stage.neighbours)
        assert number(row[3]) == pytest.approx(stage.distance, rel=0.01, nan_ok=True)

    figure = page.locator("figure", has_text="differs")
    names = figure.locator("svg text", has_text=":")
    expected = [f"{row[0]}: {', '.join(row[5].split(', ')[:3]) or 'too few uses'}" for row in rows]
    assert names.all_text_contents() == expected
    dots = drawn(figure)["series"][1]["data"]
    assert [row for _, row in dots] == [1, 2, 3]
    assert [x for x, _ in dots] == pytest.approx([number(row[3]) for row in rows[1:]], rel=0.01)


def test_the_whole_ranking_is_exact_and_can_be_sorted_and_searched(reader, report, changes):
    page = reader.open(report, groups="")
    assert reader.heading() == "Words that differ: 1880–1919 and 1960–1999"
    page.get_by_text("What each figure means").click()
    assert page.locator("dt:visible").all_inner_texts() == ["Score", "Distance", "Chance", "p", "q"]
    page.get_by_text("Show more").click()
    rows = reader.rows("Words that differ")
    assert len(rows) > 25 and [row[0] for row in rows] == [change.word for change in changes]
    for row, change in zip(rows, changes, strict=True):
        figures = dataclasses.astuple(change)[1:8]
        assert list(map(number, row[1:8])) == pytest.approx(figures, rel=0.006, abs=0)

    page.get_by_role("button", name="Word", exact=True).click()
    page.get_by_label("Search the ranking").fill("OI")
    page.reload()
    reader.settle()
    assert [row[0] for row in reader.rows("Words that differ")] == ["oil", "soil"]
    page.locator("td:first-child a", has_text="soil").click()
    assert reader.heading() == "soil" and page.locator("blockquote").first.is_visible()
    page.go_back()
    assert reader.settle().get_by_label("Search the ranking").input_value() == "OI"


def test_a_score_is_on_its_whole_scale_with_its_references_and_coverage(reader, report, eras):
    page = reader.open(report)
    result = ht.evaluate(eras, similarity=report.parent / "rated.tsv")["similarity"]["rated"]
    figure = page.locator("figure", has_text="Word similarity")
    options = drawn(figure)
    assert (options["xAxis"][0]["min"], options["xAxis"][0]["max"]) == (-1, 1)
    points = {series["name"]: series["data"][0][0] for series in options["series"]}
    assert points["score"] == pytest.approx(result.score, abs=1e-4)
    shared_letters = [0, 2 / 10, 0, 4 / 10, 2 / 12, 6 / 9]  # Dice's, of pairs of letters, by hand
    by_spelling = stats.spearmanr(shared_letters, [9, 8, 7, 3, 2, 1]).statistic
    assert points["spelling alone"] == pytest.approx(by_spelling, abs=1e-4)
    texts = figure.locator("svg text").all_text_contents()
    assert {f"rated: {result.score:.2f}, on 60% of it", "guessing"} <= set(texts)
    banner = page.locator(".banner.doubt")
    assert "only 60% of rated" in banner.inner_text() and "little text" in banner.inner_text()
    assert banner.bounding_box()["y"] < 400


def test_a_misspelt_word_or_a_phrase_gets_suggestions(reader, report):
    page = reader.open(report)
    for typed, offered in ("Enrgy", ["energy"]), ("solar ships", ["solar", "ships"]):
        reader.submit("Look up a word", typed)
        assert typed in reader.heading()
        assert page.locator(".unknown a").all_inner_texts() == offered
    page.locator(".unknown a").last.click()
    assert reader.heading() == "ships"


@pytest.mark.parametrize(
    "text",
    ["The oil ___ coal prices.", "___ navy, (army's) zebra navy", "the wheat corn soil ___", "___"],
)
def test_a_blank_is_filled_as_the_model_fills_it(phone, report, eras, text):
    phone.open(report, word="oil")
    page = phone.submit("A sentence with ___ for a word", text)
    expected = eras.fill(text, topn=None)
    shown = phone.rows("The likeliest")
    assert [word for word, _ in shown] == [word for word, _ in expected[:10]]
    assert shown[0][1] == f"{expected[0][1]:.1%}"
    sides = [eras.tokenize(side) for side in text.split("___")]
    assert page.locator(".tokens > *").all_inner_texts() == [*sides[0], "___", *sides[1]]
    found = dict(page.evaluate("sides => fillBlank(...sides)", sides))
    assert found == pytest.approx(dict(expected), rel=2e-3)


def test_the_keyboard_reaches_a_word_and_keeps_its_place(reader, report):
    page = reader.open(report, groups="", sort="q_value")
    page.get_by_role("button", name="Distance").focus()
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.textContent").startswith("Distance")
    for _ in range(6):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert reader.heading() == "energy" and page.evaluate("document.activeElement.tagName") == "H1"
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == "the ranking"


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: "=".join(*view.items()))
def test_a_view_is_accessible_plainly_worded_and_not_cut_off(reader, report, view):
    page = reader.open(report, **view)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    reader.settle()
    assert page.evaluate(
        "[...document.querySelectorAll('td')].every(td => td.scrollWidth <= td.clientWidth + 1)"
    )
    jargon = r"\(context\)|focal|selects for|isotropy|\?\.|undefined|NaN|null|\[object"
    assert not re.findall(jargon, page.inner_text("body"))
    assert page.get_by_label("Look up a word").input_value() == ""
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()


def test_each_expert_picture_has_a_verdict(phone, report, eras):
    page = phone.open(report, details="")
    with_figures = page.locator("section", has=page.locator("figure"))
    assert with_figures.count() == with_figures.filter(has=page.locator(".verdict")).count() >= 7
    curve = drawn(page.locator("figure", has_text="Training curve"))["series"][0]["data"]
    np.testing.assert_allclose(curve, analysis.training_curve(eras), atol=1e-5)
    assert number(phone.rows("Use of directions")[0][2]) == pytest.approx(
        analysis.isotropy(eras), rel=0.01
    )


def test_figures_and_tables_are_saved_whole(reader, report, changes):
    reader.open(report, groups="")
    rows = list(csv.reader(io.StringIO(reader.save("CSV: Words that differ").decode("utf-8-sig"))))
    assert [row[0].removeprefix("'") for row in rows[1:]] == [change.word for change in changes]
    assert float(rows[1][5]) == pytest.approx(changes[0].q_value, rel=1e-5, abs=0)
    svg = ElementTree.fromstring(reader.save("SVG: How the use of “energy” differs"))
    texts = list(svg.itertext())
    assert "How the use of “energy” differs" in texts and "1840–1879: too few uses" in texts
    png = reader.save("PNG: How often “energy” is used")
    assert png.startswith(b"\x89PNG") and len(png) > 20_000


def test_print_shows_everything(reader, report, changes):
    page = reader.open(report, all="")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open])").count() == 0
    assert len(reader.rows("Words that differ")) == len(changes)
    assert page.locator(".chart svg").count() == page.locator(".chart").count() > 15
    assert page.get_by_text(changes[19].first_examples[0]).first.is_visible()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert len(reader.rows("Words that differ")) == 25


def test_the_text_is_in_the_page_only_if_the_corpus_is_given(hilbert, eras_dir, addresses_file):
    sentence = re.compile(r"The( [a-z]+){7}\.")
    for flags, is_there in ([], False), ([f"--corpus={addresses_file}", "--overwrite"], True):
        assert hilbert("report", f"--model_dir={eras_dir}", "--words=oil", *flags)[0] == 0
        text = Path("report.html").read_text(encoding="utf-8")
        data = text[text.index('id="data"') :].partition("</script>")[0]
        assert bool(sentence.search(data)) == ("Republican" in data) == is_there
        assert str(eras_dir.parent) not in text and str(addresses_file.parent) not in text
