import json
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.arrays import unit
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.texts.stemming import stems_of

DOCUMENTS = ["The wild dog barks.", "", "A sweet pear rots", "Invoices from Zanzibar", "a cat runs"]


@pytest.fixture(scope="module")
def plain():
    table = {"pear": [1, 0, 0], "apple": [0.8, 0.6, 0], "dog": [0, 0, 2], "cat": [0, 0.6, 0.8]}
    return ht.WordVectors(list(table), np.float32(list(table.values())))


def order(hits):
    return [at for at, _ in hits]


def test_vectors_find_what_shares_no_word_and_bm25_what_has_no_vector(plain):
    queries = ["Apple!", "invoice", "", "zebra"]
    alone, both = (ht.search(plain, iter(DOCUMENTS), queries, bm25=bm25) for bm25 in (False, True))
    assert list(map(order, alone)) == [[2, 4, 0], [], [], []]
    assert list(map(order, both)) == [[2, 4, 0], [3], [], []]
    assert ht.search(plain, DOCUMENTS, "Apple!", topn=1) == [both[0][:1]]


def random_model(words=1200, dim=64, shift=0.0):
    vectors = np.random.default_rng(0).normal(size=(words, dim)) + shift
    return ht.WordVectors([f"w{row}" for row in range(words)], np.float32(vectors))


def random_texts(count, length, seed, rows=range(600)):
    drawn = np.random.default_rng(seed).choice(rows, (count, length))
    return [" ".join(f"w{row}" for row in text) for text in drawn]


def test_every_score_equals_its_formula_worked_word_by_word():
    model = random_model(dim=8)
    texts = [*random_texts(4, 9, 1, range(300, 312)), "w300 okapi okapi"]
    query = ["w300", "w305", "w305", "w900", "okapi"]
    documents = [text.split() for text in texts]
    known = [[word for word in words if word in model] for words in documents]
    share = dict(zip(model.words, model.frequencies / model.frequencies.sum(), strict=True))
    centred = unit(model.word_vectors - model.word_vectors.mean(axis=0))
    vector = dict(zip(model.words, centred, strict=True))

    def idf(word):
        holders = sum(word in words for words in documents)
        return np.log(26 / (holders + 20 * (1 - np.exp(-30 * share.get(word, 0))) + 0.5))

    def saturated(times, words, among, k1):
        return times / (times + k1 * (0.25 + 0.75 * len(words) / np.mean(list(map(len, among)))))

    def near_word(word, words):
        counts_as = {other: max(vector[word] @ vector[other], 0) ** 3 for other in vector}
        found = saturated(sum(map(counts_as.get, words)), words, known, 1.2)
        rate = sum(share[other] * counts_as[other] for other in vector)
        chance = saturated(rate * len(words), words, known, 1.2)
        return (found - chance) / (1 - chance)

    def summed(words):
        return sum(idf(word) * vector[word] for word in words)

    def topic(words):
        shared = unit(sum(map(summed, known)))
        return unit(summed(words) - 5 / 25 * (summed(words) @ shared) * shared)

    weights = list(map(idf, query))
    exact = [[saturated(d.count(word), d, documents, 1.5) for word in query] for d in documents]
    bm25 = np.average(exact, axis=1, weights=weights)
    near = np.average([[near_word(w, d) for w in query[:4]] for d in known], 1, weights[:4])
    cosines = np.array([topic(words) @ topic(query[:4]) for words in known])
    part = sum(weights[:4]) / sum(weights)
    found = ht.SearchIndex(model, texts).scores(" ".join(query))
    np.testing.assert_allclose(np.nan_to_num(found.by_bm25), bm25, atol=1e-5)
    np.testing.assert_allclose(found.by_vectors, part * (0.85 * near + 0.15 * cosines), atol=1e-5)
    mixed = 0.6 * bm25 + 0.2 * part**2 * (near + cosines)
    np.testing.assert_allclose(found.mixed, mixed, atol=1e-5)


@pytest.mark.parametrize("bm25", [True, False])
@pytest.mark.parametrize("shift", [0, 1], ids=["centred", "all vectors point one way"])
def test_one_threshold_turns_nonsense_away_in_collections_of_any_size(shift, bm25):
    model = random_model(shift=shift)
    nonsense = [*random_texts(20, 3, 2, range(600, 1200)), "w0", "w0 xqzt", "w1 w0"]
    for size in 1, 3, 300:
        documents = [f"w0 w1 {text}" for text in random_texts(size, 8, 1, range(100, 600))]
        real = [" ".join(text.split()[2:5]) for text in documents[:20]]
        index = ht.SearchIndex(model, documents)
        assert all(hits[0][1] > 0.25 for hits in index.search(real, bm25=bm25))
        assert all(score < 0.2 for hits in index.search(nonsense, bm25=bm25) for _, score in hits)


def test_the_ready_model_scores_related_queries_above_unrelated_ones():
    notes = ["The senate passed the law.", "A storm closed the airport.", "Our team won."]
    index = ht.SearchIndex(Path(__file__).parents[2] / "saved_models/wiki-small", notes)
    related = index.search(["legislation", "bad weather", "football victory"], topn=1)
    unrelated = index.search(["mozart", "quantum physics", "purple monkey"], topn=1)
    assert list(map(order, related)) == [[0], [1], [2]]
    assert min(score for ((_, score),) in related) > max(score for ((_, score),) in unrelated)


@pytest.mark.parametrize(
    ("language", "document", "query"),
    [("nb", "bilene", "bilen"), ("nn", "hestane", "hesten"), ("hr", "knjigama", "knjiga")],
)
def test_languages_that_snowball_knows_by_another_name_are_stemmed(language, document, query):
    model = ht.WordVectors(["og"], np.ones((1, 2), np.float32))
    model.tokenizer = Tokenizer("whitespace", language)
    assert order(*ht.search(model, ["x", document], query)) == [1]


def test_every_alias_of_a_language_is_stemmed_alike():
    from spacy.util import LANG_ALIASES

    words = ["bilene", "cărțile", "knjigama", "bukunya", "running"]
    for code, aliases in LANG_ALIASES.items():
        for alias in aliases:
            assert stems_of(words, alias) == stems_of(words, code), alias


def test_counts_past_the_memory_go_to_disk_and_give_the_same_hits(monkeypatch, tmp_path):
    model = random_model()
    documents = random_texts(50, 8, 1)
    expected = ht.search(model, documents, documents[:5])
    monkeypatch.setattr("hilbert_tf.texts.encoding.TEXTS_AT_ONCE", 7)
    monkeypatch.setattr("hilbert_tf.corpus.options.SourceOptions.spare_bytes", 1000)
    monkeypatch.setattr(ht.SearchIndex, "_room_for", lambda index, counts, spare: spare)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    index = ht.SearchIndex(model, documents)
    assert 0 < len(list(tmp_path.glob("*/*"))) < 8
    np.testing.assert_allclose(index.search(documents[:5]), expected, atol=1e-6)
    copy = pickle.loads(pickle.dumps(index))
    del index
    assert not list(tmp_path.glob("*/*"))
    np.testing.assert_allclose(copy.search(documents[:5]), expected, atol=1e-6)


def test_an_index_is_smaller_than_a_vector_a_document():
    model = random_model(dim=300)
    sizes = [len(pickle.dumps(ht.SearchIndex(model, random_texts(n, 8, 1)))) for n in (1000, 3000)]
    assert (sizes[1] - sizes[0]) / 2000 < 100


def test_the_command_refuses_an_index_that_cannot_fit(hilbert, model_dir, tmp_path, monkeypatch):
    monkeypatch.setattr("hilbert_tf.texts.search.BYTES_A_WORD", 10**8)
    (tmp_path / "texts.txt").write_text("fox dog\n")
    flags = "search", f"--model_dir={model_dir}", "--corpus=texts.txt", "fox"
    assert "Raise --memory" in hilbert(*flags, "--memory=500M")[2]
    assert "fox dog" in hilbert(*flags, "--memory=1G")[1]


def test_few_documents_or_none(plain):
    assert order(*ht.search(plain, ["a pear"], "apple")) == [0]
    assert ht.search(plain, ["", "..."], "apple") == [[]]
    assert order(*ht.search(plain, ["zebras", "okapi"], "Zebra")) == [0]
    with pytest.raises(ht.HilbertError, match="no documents"):
        ht.search(plain, [], "apple")
    with pytest.raises(ht.HilbertError, match="list or one column"):
        ht.search(plain, "news.txt", "apple")


def test_searching_leaves_jax_and_tensorflow_alone(python, model_dir):
    code = f"import sys, hilbert_tf as ht; ht.search({str(model_dir)!r}, ['a fox'], 'fox')"
    done = python("-c", f"{code}; print({{'tensorflow', 'jax'}} & set(sys.modules)); import jax")
    assert done.stdout.strip() == "set()"


@pytest.fixture
def records(tmp_path):
    texts = ["the wild\nfox barks", "", "a sweet pear rots \x1b[2J [red]", "zebra"]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"body": t}) + "\n" for t in texts))
    return texts


def test_the_search_command(hilbert, model_dir, records):
    flags = "search", f"--model_dir={model_dir}", "--corpus=a.jsonl", "--text_field=body"
    found = json.loads(hilbert(*flags, "--json", "--topn=1", "ripe plum", "zebra")[1])
    assert [(hit["index"], hit["text"]) for (hit,) in found.values()] == [
        (2, records[2]),
        (3, "zebra"),
    ]
    shown = hilbert(*flags, "--nobm25", "plum", "")[1]
    assert "rots \\x1b[2J [red]" in shown and "Nothing matches" in shown
    assert "at least one query" in hilbert(*flags)[2]


def test_the_encode_command_writes_a_row_a_record(hilbert, model, model_dir, records):
    flags = "encode", f"--model_dir={model_dir}", "--corpus=a.jsonl", "--text_field=body"
    assert "4 vectors to a.npy; 1 are zero" in hilbert(*flags, "--output=a.npy")[1]
    np.testing.assert_allclose(np.load("a.npy"), model.encode(records), atol=1e-6)
    assert "--overwrite" in hilbert(*flags, "--output=a.npy")[2]
    assert hilbert(*flags, "--output=a.npy", "--overwrite")[0] == 0
    np.save("mine.npy", np.ones((2, 2), np.float32))
    assert "never replaced" in hilbert(*flags, "--output=mine.npy", "--overwrite")[2]


def test_an_index_that_has_answered_can_be_pickled(plain):
    index = ht.SearchIndex(plain, ["a pear", "zebras"])
    hits = index.search(["apple", "zebra"])
    assert pickle.loads(pickle.dumps(index)).search(["apple", "zebra"]) == hits


def test_a_long_hit_is_cut_by_characters(hilbert, tmp_path):
    (tmp_path / "vectors.txt").write_text("fox 1 0\ndog 0 1\n")
    (tmp_path / "texts.txt").write_text("x" * 200 + " fox\ndog\n")
    _, output, _ = hilbert("search", "--model_dir=vectors.txt", "--corpus=texts.txt", "fox")
    assert "x" * 154 + " [...]" in output


@pytest.mark.parametrize("query", ["Zanzbar", "Zanzibbar", "Zanzibra", "Zanzebar"])
def test_a_misspelt_word_is_read_as_the_documents_own(plain, query):
    assert ht.search(plain, DOCUMENTS, query) == ht.search(plain, DOCUMENTS, "Zanzibar") != [[]]


def test_a_known_word_a_short_one_and_a_code_are_not_respelt(plain):
    index = ht.SearchIndex(plain, ["applet", "crate", "wild", "x20000", "Zanzibar"])
    for query in "apple", "crane", "wld", "wield", "x2000", "Tanzibar":
        assert np.isnan(index.by_bm25(query)).all()
