"""Comparisons of groups, against slow and plain formulas, and on text whose truth is known."""

import csv
import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import hilbert_tf as ht
from hilbert_tf import analysis
from hilbert_tf.arrays import unit
from hilbert_tf.groups.noise import null_shape
from hilbert_tf.groups.significance import empirical_p_values, false_discovery_rates

FUELS = {"oil", "gas", "coal", "solar", "nuclear", "imports", "barrels", "prices"}
VIRTUES = {"zeal", "courage", "patience", "vigour", "prudence", "spirit", "honour", "firmness"}
POLES = {"positive": ["oil", "gas", "coal"], "negative": ["zeal", "courage", "spirit"]}


@pytest.fixture(scope="module")
def eras(eras_dir):
    return ht.load(eras_dir)


@pytest.fixture(scope="module")
def few():
    """Nine documents, each with "X" between one and three times."""
    random, words = np.random.default_rng(0), ["red", "wild", "pear", "runs", "rots", "cat"]
    lines = [[" X ".join(random.choice(words, 2)) for _ in range(1 + n % 3)] for n in range(9)]
    return [{"side": "ab"[n > 3], "text": "\n".join(own)} for n, own in enumerate(lines)]


def uses_of(model, records):
    """Each document's weight and mean induced vector."""
    blanked = [record["text"].replace("X", "___").split("\n") for record in records]
    found = [[unit(model.induce(line)) for line in lines] for lines in blanked]
    return [(len(own) / (0.75 + 0.25 * len(own)), np.mean(own, 0, float)) for own in found]


def unbiased_distance(first, second):
    def mean_product(pairs):
        products, weights = zip(*((u @ v, a * b) for (a, u), (b, v) in pairs), strict=True)
        return np.average(products, weights=weights)

    within = sum(mean_product(itertools.combinations(side, 2)) for side in (first, second))
    return within - 2 * mean_product(itertools.product(first, second))


def studentised_distance(first, second):
    """Its error is that of a sum of products of documents, each with a random sign."""
    variance = 0
    for own in first, second:
        pairs = list(itertools.permutations(own, 2))
        total = sum(a * b for (a, _), (b, _) in pairs)
        variance += sum((a * b / total) ** 2 * (u @ u) * (v @ v) for (a, u), (b, v) in pairs)
    pairs = list(itertools.product(first, second))
    total = sum(a * b for (a, _), (b, _) in pairs)
    variance += 2 * sum((a * b / total) ** 2 * (u @ u) * (v @ v) for (a, u), (b, v) in pairs)
    return unbiased_distance(first, second) / math.sqrt(variance)


@pytest.mark.usefixtures("plain_sums")
def test_a_test_agrees_with_every_permutation(model, few):
    (found,) = ht.compare_usage(model, few, "X", group_by="side", permutations=20_000)
    weights, vectors = zip(*uses_of(model, few), strict=True)
    uses = list(zip(weights, vectors - np.average(vectors, 0, weights), strict=True))
    first, second = uses[:4], uses[4:]
    assert found.distance == pytest.approx(unbiased_distance(first, second), abs=1e-5)
    seen = studentised_distance(first, second)
    deals = [
        studentised_distance([uses[n] for n in some], [uses[n] for n in range(9) if n not in some])
        for some in itertools.combinations(range(9), 4)
    ]
    assert found.p_value == pytest.approx(np.mean(np.array(deals) >= seen), abs=0.012)
    assert (found.first_times, found.second_times, found.second_documents) == (7, 11, 5)


@pytest.fixture(scope="module")
def bursty():
    """Documents dealt at random, in unequal shares. Each gives each word a sense of its own."""
    random, records = np.random.default_rng(0), []
    shares = 1 / np.arange(20, 320)
    for _ in range(240):
        senses = random.integers(6, size=300)
        targets = random.choice(300, 150, p=shares / shares.sum())
        around = 10 * ((targets + senses[targets]) % 30)[:, None] + random.integers(
            10, size=(150, 4)
        )
        lines = (
            f"c{a} c{b} w{w} c{c} c{d}" for w, (a, b, c, d) in zip(targets, around, strict=True)
        )
        records.append({"side": "ab"[random.random() < 0.3], "text": "\n".join(lines)})
    return records


def test_nothing_is_found_among_documents_dealt_at_random(bursty):
    options = {"tokenizer": "whitespace", "objective": "ppmi-svd", "dim": 24, "spelling": 0}
    model = ht.train(bursty, group_by="side", **options)
    changes = ht.compare_groups(model, explain=0)
    asked = [f"w{n}" for n in range(300)]
    random = np.random.default_rng(0)
    tests = []
    for _ in range(3):
        sides = random.permutation([record["side"] for record in bursty])
        tests += ht.compare_usage(model, bursty, asked, group_by=sides, permutations=199)
    for found in changes, tests:
        assert 0.03 <= np.mean([each.p_value < 0.05 for each in found]) <= 0.07
        assert min(each.q_value for each in found) > 0.05
        assert abs(stats.ttest_1samp([each.distance for each in found], 0).statistic) < 3
    times = [change.first_times + change.second_times for change in changes]
    assert abs(stats.spearmanr(times, [change.score for change in changes]).statistic) < 0.15
    assert 0.91 < np.mean([test.low <= 0 <= test.high for test in tests]) < 0.98


@pytest.mark.parametrize("dim", [13, 40])
def test_the_shape_of_chance_is_that_of_every_choice_of_signs(dim):
    random = np.random.default_rng(0)
    weights = random.uniform(1, 2, 14)
    vectors = random.normal(size=(14, dim)) + np.outer([-0.7, 0.7] * 7, np.ones(dim))
    parts = weights[:, None] * (vectors - np.average(vectors, 0, weights))
    squares = np.sum((np.array(list(itertools.product([-1, 1], repeat=14))) @ parts) ** 2, axis=1)
    freedom, skewness = null_shape(weights, vectors)
    assert skewness == pytest.approx(stats.skew(squares))
    own = sum(2 * (u @ u) * (v @ v) for u, v in itertools.combinations(parts, 2))
    assert freedom == pytest.approx(2 * own / squares.var())


def test_a_set_phrase_has_not_changed_because_all_else_has(addresses):
    def dated(record):
        text = record["text"].replace(".", " verily" if record["year"] < 1920 else " oil")
        return record | {"text": f"{text}\nsigned and sealed"}

    options = {"objective": "ppmi-svd", "dim": 8, "group_by": "year", "group_width": 40}
    model = ht.train(list(map(dated, addresses)), **options)
    changes = {change.word: change for change in ht.compare_groups(model, explain=0)}
    assert next(iter(changes)) == "energy" and changes["sealed"].p_value > 0.5
    np.testing.assert_array_equal(model.group("1960")["sealed"], model["sealed"])


def sentences_about(words, senses, random):
    """For each of the words, one that puts it among the contexts of its sense."""
    around = 10 * np.asarray(senses)[:, None] + random.integers(10, size=(len(words), 4))
    return [f"c{a} c{b} w{w} c{c} c{d}" for w, (a, b, c, d) in zip(words, around, strict=True)]


def test_short_documents_do_not_differ_from_long_ones(random_model):
    random = np.random.default_rng(0)
    model = random_model([f"c{n}" for n in range(60)], dim=20)
    words = random.integers(200, size=34_000)
    lines = sentences_about(words, words % 6, random)
    texts = lines[:2000] + ["\n".join(lines[at : at + 800]) for at in range(2000, 34_000, 800)]
    labels = ["short"] * 2000 + ["long"] * 40
    asked = [f"w{n}" for n in range(200)]
    tests = ht.compare_usage(model, texts, asked, group_by=labels, permutations=199)
    assert 0.02 <= np.mean([test.p_value <= 0.05 for test in tests]) <= 0.08
    assert not any(test.q_value < 0.05 for test in tests)


def test_only_a_difference_beyond_the_typical_words_is_flagged(random_model):
    """Every word has a second sense in three tenths of the later texts; "w0" has it in all."""
    random = np.random.default_rng(0)
    model = random_model([f"c{n}" for n in range(60)] + [f"w{n}" for n in range(120)], dim=20)
    words = np.arange(120)
    texts = []
    for share in [0, 0.3] * 100:
        has_moved = random.random(120) < share
        has_moved[0] = share > 0
        texts.append("\n".join(sentences_about(words, (words + has_moved) % 6, random)))
    asked = [f"w{n}" for n in range(20)]
    moved, *others = ht.compare_usage(model, texts, asked, group_by=["a", "b"] * 100)
    assert moved.q_value < 0.05 and moved.distance > 3 * moved.typical > 0
    assert np.mean([test.low > 0 for test in others]) > 0.7
    assert np.mean([test.q_value < 0.05 for test in others]) < 0.3


@pytest.mark.parametrize("files", [1, 2])
def test_the_lines_of_a_few_files_are_ranked_without_p_values(hilbert, addresses, files):
    for era, start in ("old", 0), ("new", 120):
        Path("corpus", era).mkdir(parents=True)
        for number in range(files):
            lines = [record["text"] for record in addresses[start + number : start + 40 : files]]
            Path("corpus", era, f"{era}{number}.txt").write_text("\n".join(lines))
    group_by = "file" if files == 1 else "folder"
    model = ht.train("corpus", group_by=group_by, objective="ppmi-svd", dim=8, output="m")
    changes = ht.compare_groups(model, explain=0)
    tests = ht.compare_usage(model, "corpus", ["energy", "oil"])
    assert changes[0].word == "energy" and tests[0].distance > 10 * abs(tests[1].distance)
    assert np.isnan([(each.p_value, each.q_value) for each in changes + tests]).all()
    places = analysis.semantic_axis(model, "energy", corpus="corpus", **POLES)
    assert np.isnan([(each.low, each.high) for each in tests + places]).all()
    assert tests[0].first_documents == files
    assert "no p-values" in hilbert("compare", "--model_dir=m", "--topn=1")[2]


def test_the_records_of_a_table_are_documents(eras, addresses, tmp_path):
    for name, records in ("old", addresses[:20]), ("new", addresses[-20:]):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    [test] = ht.compare_usage(eras, tmp_path, "energy", group_by="file", permutations=199)
    assert test.first_documents > 10 and test.p_value < 0.01


@pytest.mark.parametrize("words", [60, 2000])
def test_the_ranking_fits_its_null_to_the_words_that_did_not_change(words):
    """Their scores are off centre and too wide, as when one group has a handful of documents."""
    unchanged = stats.norm.ppf((np.arange(words) + 0.5) / words, loc=-1.2, scale=1.4)
    changed = np.linspace(8, 20, words // 8)
    p_values = empirical_p_values(np.append(unchanged, changed))
    assert 0.03 <= np.mean(p_values[:words] < 0.05) <= 0.07
    assert p_values[words:].max() < 1e-6


def test_many_changed_words_do_not_hide_each_other():
    typical = stats.norm.ppf((np.arange(1600) + 0.5) / 1600, loc=1.2, scale=0.6)
    changed = np.linspace(2, 5, 400)
    rates = false_discovery_rates(empirical_p_values(np.append(typical, changed)))
    assert np.all(rates[1600:][changed > 3.5] < 0.05)
    assert np.count_nonzero(rates[:1600] < 0.05) < 5


def test_an_interval_over_poles_holds_zero_as_often_as_it_says(random_model):
    words = [f"w{n}" for n in range(900)]
    model = random_model(words, dim=40)
    places = []
    for start in range(0, 300, 6):
        poles = words[start : start + 3], words[start + 3 : start + 6]
        places += analysis.semantic_axis(model, words[300 + 2 * start :][:12], *poles)
    assert 0.92 < np.mean([place.low <= 0 <= place.high for place in places]) < 0.98


def test_weat_in_a_group_is_that_of_its_model_which_it_does_not_build(eras, monkeypatch):
    sets = ["energy", "solar", "prices"], ["honour", "vigour", "corn"], *POLES.values()
    expected = [analysis.weat(eras.group(label), *sets)[0] for label in eras.groups]
    monkeypatch.setattr(ht.Embeddings, "group", None)
    for found, alone in zip(analysis.weat(eras, *sets), expected, strict=True):
        assert found.effect_size == pytest.approx(alone.effect_size, abs=1e-4)
        assert found.p_value == alone.p_value


def test_another_tools_vectors_serve_for_a_word_that_they_lack(eras, addresses, tmp_path):
    lines = (f"{word} {' '.join(map(str, eras[word]))}\n" for word in eras if word != "energy")
    (file := tmp_path / "vectors.txt").write_text("".join(lines))
    asked = {"group_by": "year", "group_width": 40, "groups": [1880, 1960], "permutations": 99}
    changed, same = ht.compare_usage(file, addresses, ["energy", "corn"], **asked)
    assert changed.p_value == 0.01 and changed.low > 0.1 > same.high


@pytest.mark.usefixtures("plain_sums")
def test_intervals_hold_a_distance_that_is_known(model):
    """Each of many words stands by "red" or "wild", in shares of 0.8 and 0.2, or the reverse."""
    random, words = np.random.default_rng(0), [f"w{n}" for n in range(200)]
    records = [
        {
            "side": share,
            "text": "\n".join(f"{w} {'red' if random.random() < share else 'wild'}" for w in words),
        }
        for share in [0.8, 0.2] * 40
    ]
    truth = 0.6**2 * np.sum((unit(model.induce("___ red")) - unit(model.induce("___ wild"))) ** 2)
    tests = ht.compare_usage(model, records, words, group_by="side", permutations=1)
    assert np.mean([test.distance for test in tests]) == pytest.approx(truth, rel=0.05)
    assert 0.9 < np.mean([test.low <= truth <= test.high for test in tests]) < 0.99


def test_many_words_are_corrected_and_a_rare_one_is_named(eras, addresses, addresses_file, caplog):
    words = ["energy", "oil", "wheat", "zebra", "army navy"]
    tests = ht.compare_usage(eras, addresses_file, words, groups=[1880, 1960])
    assert math.isnan(tests.pop(3).p_value) and "'zebra'" in caplog.text
    assert tests[0].low > 0 and tests[0].p_value == 1 / 2000
    assert tests[3].first_times == sum(r["text"].count("army navy") for r in addresses[40:80])
    ranked = sorted(test.p_value for test in tests)
    for test in tests:
        rates = [p * 4 / rank for rank, p in enumerate(ranked, 1) if p >= test.p_value]
        assert test.q_value == pytest.approx(min(rates))
    (alone,) = ht.compare_usage(eras, addresses_file, "oil", groups=[1880, 1960])
    assert alone.p_value == tests[1].p_value


def test_the_changed_word_comes_first_with_its_evidence(eras, addresses_file):
    first, second, *_ = ht.compare_groups(eras, "1880", 1960, corpus=addresses_file, explain=1)
    assert first.word == "energy" and first.q_value < 1e-6 and first.score > 3 * second.score
    for words, subject in (first.rose, FUELS), (first.fell, VIRTUES):
        assert len(words) == 5 and {*words} <= subject
    assert {*first.first_neighbours} <= VIRTUES and {*first.second_neighbours} <= FUELS
    for examples, subject in (first.first_examples, VIRTUES), (first.second_examples, FUELS):
        assert len(examples) == 2
        assert all({*text[4:-1].split()} - subject == {"energy"} for text in examples)
    assert second.rose == ()
    path = analysis.word_paths(eras, "energy")
    assert [stage.distance > 10 * stage.chance for stage in path] == [False, False, False, True]


def test_a_place_on_an_axis_is_a_cosine(eras, addresses_file):
    axis = unit(unit(eras[POLES["positive"]]).mean(0) - unit(eras[POLES["negative"]]).mean(0))
    for place in analysis.semantic_axis(eras, "energy", **POLES):
        assert place.position == pytest.approx(unit(eras.group(place.group)["energy"]) @ axis)
        assert place.low < place.position < place.high
    in_text = analysis.semantic_axis(eras, "energy", corpus=addresses_file, **POLES)
    assert [place.high < 0 for place in in_text] == [True, True, True, False]
    assert in_text[-1].low > 0


@pytest.mark.usefixtures("plain_sums")
def test_with_one_use_a_document_the_interval_is_students(model, few):
    records = [record | {"text": record["text"].split("\n")[0]} for record in few]
    _, found = analysis.semantic_axis(model, "x", "apple", "fox", corpus=records, group_by="side")
    axis = unit(unit(model["apple"]) - unit(model["fox"]))
    places = [vector @ axis for _, vector in uses_of(model, records[4:])]
    expected = stats.ttest_1samp(places, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-5)


def test_weat_follows_its_definition(random_model):
    model = random_model(list("abcdefghijkl"))
    targets, plus, minus = "abcdefgh", list("ij"), list("kl")
    lean = {
        w: model.similarity(w, plus).mean() - model.similarity(w, minus).mean() for w in targets
    }

    def statistic(some):
        return sum(lean[word] if word in some else -lean[word] for word in targets)

    (found,) = analysis.weat(model, list("abcd"), list("efgh"), plus, minus)
    deals = [statistic(some) >= statistic("abcd") for some in itertools.combinations(targets, 4)]
    assert found.p_value == pytest.approx(np.mean(deals))
    size = statistic("abcd") / 4 / np.std(list(lean.values()), ddof=1)
    assert found.effect_size == pytest.approx(size, abs=1e-5)


def test_a_distance_between_two_models_has_a_baseline(caplog):
    """Noise grows with rank, so the rarest words move most, but no further than by chance."""
    random, words = np.random.default_rng(0), [f"w{n}" for n in range(1000)]
    table, noise = random.normal(size=(1000, 60)), np.linspace(0.2, 1, 1000)[:, None]
    tables = [table + noise * random.normal(size=table.shape) for _ in range(4)]
    tables[1][60] *= -1
    first, second, *null = (ht.WordVectors(words, each) for each in tables)
    for given in None, null:
        caplog.clear()
        real, *others = analysis.moved_words(first, second, null=given)
        assert real == ("w60", real[1]) and real.baseline == pytest.approx(0.06, abs=0.015)
        assert all(moved[1] < 2.5 * moved.baseline for moved in others)
        assert "may be noise" in caplog.text
    caplog.clear()
    assert analysis.moved_words(first, first)[0].baseline < 1e-6 and not caplog.text


def test_the_command_prints_what_python_gives(hilbert, eras, eras_dir, addresses_file):
    def printed(*flags):
        status, output, errors = hilbert("compare", f"--model_dir={eras_dir}", *flags, "--json")
        assert status == 0, errors
        return json.loads(output)

    def listed(records):
        return json.loads(json.dumps(list(map(vars, records))))

    corpus, poles = f"--corpus={addresses_file}", [f"--{n}={','.join(w)}" for n, w in POLES.items()]
    assert printed("--groups=1880,1960") == listed(ht.compare_groups(eras, 1880, 1960))
    assert printed("energy") == listed(analysis.word_paths(eras, "energy"))
    tests = ht.compare_usage(eras, addresses_file, "oil", group_by="party")
    assert printed(corpus, "--group_by=party", "oil") == listed(tests)
    assert printed(corpus, "--group_by=party", "oil", "zebra")[1]["p_value"] is None
    assert printed(*poles, "energy") == listed(analysis.semantic_axis(eras, "energy", **POLES))
    expected = analysis.weat(eras, ["solar", "prices"], ["honour", "vigour"], **POLES)
    assert printed(*poles, "--against=honour,vigour", "solar", "prices") == listed(expected)
    _, output, errors = hilbert("compare", f"--model_dir={eras_dir}", corpus, "--topn=1")
    assert "energy" in output and "second examples" in output and "more than chance" in errors


def test_a_table_keeps_text_as_text_and_replaces_only_its_own(hilbert, addresses):
    texts = [
        record["text"].replace("energy", "=1+1").replace("oil", "@oil") for record in addresses
    ]
    labels = ["-old" if record["year"] < 1960 else "+new" for record in addresses]
    options = {"tokenizer": "whitespace", "objective": "ppmi-svd", "dim": 8}
    ht.train([text.replace(".", "") for text in texts], group_by=labels, output="m", **options)

    def table(*flags):
        assert hilbert("compare", "--model_dir=m", "--output=t.csv", *flags)[0] == 0
        with Path("t.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    rows, changes = table(), ht.compare_groups("m")
    assert [float(row["score"]) for row in rows] == pytest.approx([c.score for c in changes], 1e-5)
    assert rows[0]["word"] == "'=1+1"
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "@"))]
    assert "--overwrite" in hilbert("compare", "--model_dir=m", "--output=t.csv")[2]
    assert [row["group"] for row in table("--overwrite", "gas")] == ["'+new", "'-old"]
    Path("t.csv").write_text("word,score\n")
    assert "never" in hilbert("compare", "--model_dir=m", "--output=t.csv", "--overwrite")[2]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--groups=1880", "must be two groups"),
        ("--groups=1880,1880", "two different groups"),
        ("--groups=1880,1961", "no group '1961'. The groups are '1840'"),
        ("--min_count=1000000", "Lower it"),
        ("energi", "Did you mean 'energy'"),
        ("CORPUS oil", "Pass --groups with two of '1840'"),
        ("CORPUS --group_by=party --groups=Whig,Republican oil", "no group 'Whig'"),
        ("CORPUS --group_by=president oil", "has no field 'president'"),
        ("CORPUS --group_by=party zebra", "Too rare to test"),
        ("CORPUS --group_by=party --permutations=0 oil", "at least 1"),
        ("--positive=oil energy", "--negative is required"),
        ("--positive=oil --negative=oil energy", "poles are the same"),
        ("--positive=oil --negative=zeal --against=gas energy", "at least two words"),
        ("PLAIN", "The model has no groups"),
        ("PLAIN CORPUS oil", "needs --group_by"),
    ],
)
def test_a_mistake_gets_its_remedy(hilbert, eras_dir, model_dir, addresses_file, flags, message):
    names = {"CORPUS": f"--corpus={addresses_file}", "PLAIN": f"--model_dir={model_dir}"}
    given = (names.get(flag, flag) for flag in flags.split())
    status, _, errors = hilbert("compare", f"--model_dir={eras_dir}", *given)
    assert status == 1 and message in errors
