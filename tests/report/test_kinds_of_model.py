"""Pages of other kinds of model, in other languages, and with words that look like markup."""

import csv
import io
import itertools
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf import analysis
from hilbert_tf.report import contents, word_map
from hilbert_tf.report.packing import as_json
from hilbert_tf.report.text_rules import splitting_rules
from hilbert_tf.text.tokenizer import Tokenizer

HOSTILE = ["<script>", "</script><img/src=//127.0.0.1/x>", "=1+1", "__proto__", "{a|$b}", '"><b>']
HOSTILE += ["007", "a&map=#%"]
WORDS = [
    *HOSTILE,
    *map("".join, itertools.product(["word"], "abcdefghijkl", "abcdefghijklmnopqrst")),
]
NAMES_AND_BOXES = """names => names.map(name => {
    const {left, right, top, bottom} = name.getBoundingClientRect();
    return {word: name.textContent.trim(), left, right, top: top + 2, bottom: bottom - 2};
})"""


@pytest.fixture(scope="module")
def pair(random_model, tmp_path_factory):
    """The folder of a model, another tool's file, and the report and table of the two."""
    folder = tmp_path_factory.mktemp("pair")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hilbert_tf.model.embeddings.backend_name", lambda: "jax")
        patch.setattr(word_map, "LAID_OUT", 100)
        random_model(WORDS).save(folder / "<i>$one")
        ht.export_vectors(random_model(WORDS[:60][::-1], dim=4), folder / "two.txt")
        models = [folder / "<i>$one", folder / "two.txt"]
        analysis.write_report(models, folder / "report.html", table=folder / "words.csv")
    return folder


def names_on_map(reader):
    return reader.settle().locator(".map svg text").evaluate_all(NAMES_AND_BOXES)


def test_the_map_names_all_that_it_draws_and_is_searched_and_zoomed(reader, pair):
    page = reader.open(pair / "report.html", map="")
    whole = names_on_map(reader)
    assert 20 < len(whole) < len(WORDS)
    for one, other in itertools.combinations(whole, 2):
        is_beside = one["right"] <= other["left"] or other["right"] <= one["left"]
        assert is_beside or one["bottom"] <= other["top"] or other["bottom"] <= one["top"]

    hidden = next(word for word in WORDS[::-1] if word not in {name["word"] for name in whole})
    reader.submit("Find a word on the map", hidden.upper())
    found = names_on_map(reader)
    assert hidden in [name["word"] for name in found]
    page.locator(".map .chart").press("-")
    page.locator(".map .chart").press("ArrowLeft")
    moved = sorted(name["word"] for name in names_on_map(reader))
    assert moved != sorted(name["word"] for name in found)
    page.reload()
    assert sorted(name["word"] for name in names_on_map(reader)) == moved

    page.locator(".map svg text").last.scroll_into_view_if_needed()
    name = names_on_map(reader)[-1]
    middle = (name["left"] + name["right"]) / 2, (name["top"] + name["bottom"]) / 2
    page.mouse.click(*middle)
    assert reader.heading() == name["word"]
    page.go_back()
    assert sorted(name["word"] for name in names_on_map(reader)) == moved
    before = page.url
    page.mouse.move(*middle)
    page.mouse.wheel(0, -300)
    page.wait_for_url(lambda url: url != before)


def test_two_models_are_compared_and_words_stay_text(phone, pair):
    page = phone.open(pair / "report.html")
    models = ht.load(pair / "<i>$one"), ht.load_vectors(pair / "two.txt")
    assert phone.heading() == "<i>$one and two.txt"
    for word in HOSTILE:
        phone.submit("Look up a word", word)
        assert phone.heading() == word and word in [name["word"] for name in names_on_map(phone)]
        for number, model in enumerate(models):
            nearest = [other for other, _ in model.most_similar(word)]
            assert phone.lists(number)["Used most like it"] == nearest
    assert word in ElementTree.fromstring(phone.save("SVG: Map")).itertext()

    phone.open(pair / "report.html", compare="")
    moved = [word for word, _ in analysis.moved_words(*models, topn=15)]
    assert [row[0] for row in phone.rows("Words that moved most")] == moved
    assert page.locator("script").count() == 3 and page.locator("img, i").count() == 0
    with (pair / "words.csv").open(encoding="utf-8-sig", newline="") as file:
        written = [row["word"] for row in csv.DictReader(file)]
    assert written == [f"'{word}" if word in HOSTILE else word for word in WORDS]
    cells = page.evaluate("words => words.map(word => csvCell([word])).join(',')", WORDS)
    assert next(csv.reader(io.StringIO(cells))) == written


def test_a_typed_model_is_shown_by_relation(phone, typed_dir, tmp_path):
    analysis.write_report(typed_dir, tmp_path / "typed.html")
    phone.open(tmp_path / "typed.html", word="apple")
    # The later words all but tie, at a salience of zero.
    shown = {
        relation: [cell.replace(",", "").split()[:3] for cell in cells]
        for relation, *cells in phone.rows("The grammar of")
    }
    profile = ht.load(typed_dir).profile("apple")
    assert shown == {name: [words[:3] for words in row.values()] for name, row in profile.items()}
    phone.open(tmp_path / "typed.html", details="")
    assert "It needs counts. Pass --counts." in phone.section("Not in this report").inner_text()


def test_strangers_and_other_kinds_of_model_get_a_report(phone, story, story_counts, tmp_path):
    pairs = ht.count([(f"a{n}", f"b{n % 3}") for n in range(9)], context="pairs")
    ball = ht.train(pairs, model="poincare", steps=2)
    lsa = ht.train(ht.count(story, context="document"), objective="lsa", dim=4)
    analysis.write_report([ball, lsa], tmp_path / "r.html", counts=story_counts)
    page = phone.open(tmp_path / "r.html", all="")
    assert "The models have no words in common." in page.inner_text("main")
    phone.open(tmp_path / "r.html", word="a1")
    *columns, similar = ball.selection_table("a1", topn=6)["a1"].values()
    assert [words[:6] for words in phone.lists().values()] == [similar, *columns]


def test_chinese_is_split_filled_and_quoted(phone, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    scenes = [
        (["老师", "学生"], ["喜欢", "阅读"], ["历史", "小说"]),
        (["农民", "工人"], ["种植", "购买"], ["水稻", "玉米"]),
    ]
    records = [
        {
            "年代": "甲乙"[number % 2],
            "text": "".join(
                "{}今天也{}很多{}。".format(*map(random.choice, scene)) for scene in scenes * 4
            ),
        }
        for number in range(40)
    ]
    model = ht.train(records, group_by="年代", language="zh", dim=8, steps=50, subsample=0)
    monkeypatch.setattr(contents, "DATA_BYTES", 0)
    monkeypatch.setattr("hilbert_tf.report.blank_tables.FEWEST_WORDS", len(model) - 2)
    analysis.write_report(model, tmp_path / "zh.html", corpus=records)
    held = model.words[:-2]

    text = "今天也___很多，汉。"
    page = phone.open(tmp_path / "zh.html", fill=text)
    assert page.locator(".tokens > *").all_inner_texts()[:4] == ["今天", "也", "___", "很多"]
    shown = phone.rows("The likeliest")
    expected = model.fill(text, candidates=held)
    assert [word for word, _ in shown] == [word for word, _ in expected]
    assert shown[0][1] == f"{expected[0][1]:.1%}"

    phone.open(tmp_path / "zh.html", word="水稻")
    quotation = page.locator("blockquote").first
    assert quotation.locator("mark").inner_text() == "水稻"
    assert quotation.locator("p").inner_text().count("。") == 1
    assert quotation.locator("cite").inner_text() == f"年代: {model.groups[0]}"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "“Mr. O’Brien can't,” (e.g. well-known) $5.50—in the U.S.A.[12] ﬁne 10km a/b :)"),
        ("de", "Das gibt's z.B. „nicht“ am 3. Mai, Baden-Württemberg (Straße)!"),
        ("fr", "L'homme n’est-il pas là aujourd'hui ? «Peut-être», dit-elle."),
        ("ru", "«Ёлка», — сказал кто-то, т.е. он (в 1812 г.)."),
        ("tr", "IŞIK İstanbul'da, değil mi?"),
    ],
)
def test_a_sentence_is_split_as_the_model_splits_it(phone, pair, language, text):
    model = ht.WordVectors(["a"], [[1.0]])
    case = "turkic" if language == "tr" else True
    model.tokenizer = Tokenizer(language=language, lowercase=case)
    split = """([rules, lowercase, text]) => {
        firstModel.lowercase = lowercase;
        const words = new Splitter(JSON.parse(rules)).words(text);
        firstModel.lowercase = true;
        return words;
    }"""
    page = phone.open(pair / "report.html", details="")
    rules = as_json(splitting_rules(model, set()))
    assert page.evaluate(split, [rules, case, text]) == model.tokenize(text)


def test_only_a_report_is_overwritten_and_only_on_request(hilbert, random_model, without_graphs):
    random_model(["a", "b"]).save("m")
    Path("mine.html").write_text("<!DOCTYPE html>")
    _, _, errors = hilbert("report", "--model_dir=m", "--output=mine.html", "--overwrite")
    assert "never replaced" in errors
    assert hilbert("report", "--model_dir=m")[0] == 0
    assert "--overwrite" in hilbert("report", "--model_dir=m")[2]
    assert hilbert("report", "--model_dir=m", "--overwrite")[0] == 0
