import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import tensorflow_datasets as tfds
from scipy import special
from sklearn import metrics

import hilbert_tf as ht
from hilbert_tf.downstream.calibration import calibrated
from hilbert_tf.downstream.linear_fitting import fit_linear, held_out_folds
from hilbert_tf.downstream.linear_graph import LinearScorer, TextReader
from hilbert_tf.downstream.metrics import class_scores
from hilbert_tf.text.tokenizer import Tokenizer

QUICK = {"hidden": 8, "epochs": 6, "learning_rate": 0.05, "dim": 8, "batch_size": 16}
FRUIT = ("apple", "pear", "plum")


def topic(line):
    return "fruit" if line.split()[2] in FRUIT else "animal"


def labelled(lines):
    return "".join(f"{topic(line)}\t{line}\n" for line in lines)


@pytest.fixture(scope="module")
def tickets(story, model, tmp_path_factory):
    """A classifier of the column `Body`."""
    folder = tmp_path_factory.mktemp("tickets")
    rows = "".join(f"{n};{line};{topic(line)}\n" for n, line in enumerate(story[:100]))
    (folder / "train.csv").write_text(f"id;Body;label\n{rows}")
    results = ht.classify(model, folder / "train.csv", output=folder / "c")
    assert results["dev"] == {"accuracy": 1, "macro_f1": 1}
    return folder / "c"


@pytest.mark.slow
def test_a_table_comes_out_as_it_went_in_with_its_labels(tickets, hilbert):
    Path("new.txt").write_text('id;note;Body\n007;=1+1;"A ripe\nplum; sweet"\n8;wild fox;\n')
    flags = [f"--model_dir={tickets}", "--input=new.txt"]
    table = pd.read_csv(io.StringIO(hilbert("classify", *flags)[1]), sep=";", dtype=str).fillna("")
    assert list(table) == ["id", "note", "Body", "predicted", "probability"]
    assert table.to_numpy()[:, :4].tolist() == [
        ["007", "'=1+1", "A ripe\nplum; sweet", "fruit"],
        ["8", "wild fox", "", ""],
    ]
    assert 0.5 < float(table["probability"][0]) <= 1
    hilbert("classify", *flags, "--id_field=id", "--text_column=note", "--output=out.parquet")
    written = pd.read_parquet("out.parquet")
    assert list(written) == ["id", "predicted", "probability"]
    assert written.to_numpy()[1, :2].tolist() == ["8", "animal"]
    assert "Pass --overwrite" in hilbert("classify", *flags, "--output=out.parquet")[2]


@pytest.mark.slow
def test_json_lines_and_plain_text_keep_their_form(tickets, hilbert):
    Path("new.jsonl").write_text('{"n": [1], "predicted": 0, "body": "hungry dogs bark"}\n')
    record = json.loads(hilbert("classify", f"--model_dir={tickets}", "--input=new.jsonl")[1])
    assert list(record.values())[:4] == [[1], 0, "hungry dogs bark", "animal"]
    Path("new.txt").write_text("The hungry dog, barking\nA ripe plum, falling\n")
    assert hilbert("classify", f"--model_dir={tickets}", "--input=new.txt")[1] == "animal\nfruit\n"
    Path("new.csv").write_text("a,b\n1,a ripe plum\n")
    assert "no column 'Body'" in hilbert("classify", f"--model_dir={tickets}", "--input=new.csv")[2]


def test_tensorflow_alone_gives_the_same_probabilities(tickets, python):
    texts = ["A swet pluum", "", "the FOX"]
    program = f"""
import sys
sys.modules["hilbert_tf"] = sys.modules["sklearn"] = None
import tensorflow as tf
classifier = tf.saved_model.load({str(tickets)!r})
print(classifier.signatures["texts"](texts={texts})["probabilities"].numpy()[:, 1].tolist())
"""
    found = [each["fruit"] for each in ht.apply_classifier(tickets, texts, probabilities=True)]
    assert json.loads(python("-c", program).stdout) == pytest.approx(found, abs=1e-6)
    assert found[0] > 0.5 > found[2]


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, QUICK], ids=["linear", "bilstm"])
def test_a_row_may_have_several_labels(tmp_path, options):
    random = np.random.default_rng(0)
    words = {"billing": "invoice", "login": "password", "refund": "money", "speed": "slow"}
    rows = [random.choice(list(words), random.integers(1, 4), replace=False) for _ in range(200)]
    lines = (f"{'; '.join(row)},my {' '.join(map(words.get, row))}\n" for row in rows)
    (tmp_path / "train.csv").write_text("label,text\n" + "".join(lines))
    results = ht.classify(None, tmp_path / "train.csv", output=tmp_path / "c", **options)
    assert list(results["by_label"]["dev"]) == list(words)
    assert results["dev"]["micro_f1"] > 0.95
    found = ht.apply_classifier(tmp_path / "c", ["my slow invoice", "my password"])
    assert list(map(sorted, found)) == [["billing", "speed"], ["login"]]


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, QUICK], ids=["linear", "bilstm"])
def test_a_saved_classifier_takes_sentences_and_runs_without_a_gpu(
    random_model, tmp_path, monkeypatch, options
):
    """Only the phrase tells the classes apart. A transformed model's metadata is the barest."""
    model = ht.transform(*[random_model(["new", "york", "new york", "!"])] * 2)
    (tmp_path / "train.tsv").write_text("city\tNew York!\nother\tYork, new!\n" * 20)
    monkeypatch.setattr("keras.src.backend.tensorflow.rnn._is_gpu_available", lambda: True)
    ht.classify(model, tmp_path / "train.tsv", output=tmp_path / "c", **options)
    assert b"Cudnn" not in (tmp_path / "c" / "saved_model.pb").read_bytes()
    loaded, texts = tf.saved_model.load(str(tmp_path / "c")), ["New York!", "York, new!"]
    served = loaded.signatures["texts"](texts=tf.constant(texts))
    assert served["labels"].numpy().tolist() == [b"city", b"other"]
    assert ht.apply_classifier(tmp_path / "c", texts) == ["city", "other"]
    whole, split = [[text] for text in texts], [["New", "York", "!", ""], ["York", ",", "new", "!"]]
    for tokens in whole, split:
        found = loaded.signatures["serving_default"](tokens=tf.constant(tokens))["probabilities"]
        assert found.numpy() == pytest.approx(served["probabilities"].numpy(), abs=1e-6)


@pytest.mark.parametrize("labels", [2, 3])
def test_the_graph_scores_texts_as_they_were_fitted(story, model, labels):
    texts = [line.split() for line in story[:40]]
    reader = TextReader(model, "word", Tokenizer())
    truth = np.arange(40)[:, None] % labels == np.arange(labels)
    weights = fit_linear(reader.features(texts), truth, multilabel=False, seed=0)
    new = [["a", "red", "Red", "zebra"], ["fox", "", "", ""], ["", "", "", ""]]
    scores = LinearScorer(weights)(*reader.read(tf.constant(new)))
    np.testing.assert_allclose(scores, weights.scores(reader.features(new)), atol=2e-3)


def test_a_rare_class_is_found_and_one_of_a_single_row_is_kept(tmp_path):
    random = np.random.default_rng(0)

    def rows(label, count):
        for _ in range(count):
            words = [f"w{n}" for n in random.integers(200, size=8)]
            yield f"{label}\t{' '.join(words)} {label}{random.integers(3)}\n"

    train, test = tmp_path / "train.tsv", tmp_path / "test.tsv"
    train.write_text("".join([*rows("usual", 600), *rows("fraud", 12), *rows("lone", 1)]))
    test.write_text("".join([*rows("usual", 100), *rows("fraud", 20)]))
    assert ht.classify(None, train, test=test)["by_label"]["test"]["fraud"]["f1"] > 0.95


def test_folds_share_out_each_label_and_spare_a_label_s_only_row():
    truth = np.repeat(np.eye(3, dtype=bool), [80, 10, 1], axis=0)
    folds = list(held_out_folds(truth))
    assert sorted(np.concatenate(folds)) == list(range(90))
    assert [truth[fold].sum(0).tolist() for fold in folds] == [[8, 1, 0]] * 10


@pytest.mark.parametrize("multilabel", [False, True])
def test_calibration_recovers_the_true_probabilities(multilabel):
    random = np.random.default_rng(0)
    scores = random.normal(size=(8000, 3)).astype(np.float32)
    logits = 2.5 * scores + [1, 0, -2]
    if multilabel:
        wanted = special.expit(logits)
        truth = random.random(scores.shape) < wanted
    else:
        wanted = special.softmax(logits, axis=1)
        truth = random.multinomial(1, wanted.astype(float) / wanted.sum(1, keepdims=True)) > 0
    found = calibrated(list("abc"), scores, truth, truth, multilabel)(scores)["probabilities"]
    assert np.abs(found - wanted).mean() < 0.01


def test_rows_that_are_all_right_do_not_bring_certainty():
    truth = np.eye(2, dtype=bool)[[0, 1] * 5]
    scores = np.where(truth, 1, -1).astype(np.float32)
    found = calibrated(["a", "b"], scores, truth, truth, False)(scores)["probabilities"]
    assert float(found[0, 0]) == pytest.approx(1 - 1 / 24, abs=1e-3)


def test_several_labels_are_scored_as_scikit_learn_scores_them():
    truth, found = np.random.default_rng(0).random((2, 30, 4)) < 0.4
    names = np.array(list("abcd"))
    scores = class_scores([names[row] for row in truth], [names[row] for row in found], True)
    assert scores.overall == pytest.approx(
        {
            "micro_f1": metrics.f1_score(truth, found, average="micro"),
            "precision": metrics.precision_score(truth, found, average="micro"),
            "recall": metrics.recall_score(truth, found, average="micro"),
            "accuracy": metrics.accuracy_score(truth, found),
            "macro_f1": metrics.f1_score(truth, found, average="macro"),
        }
    )


@pytest.mark.slow
def test_tfds_gives_each_role_its_split(story, model, tfds_store):
    features = {
        "text": tfds.features.Text(),
        "label": tfds.features.ClassLabel(names=["animal", "fruit"]),
    }
    train = [{"text": line, "label": topic(line)} for line in story[:200]]
    test = [{"text": "A red apple falls", "label": label} for label in ("fruit", "animal")]
    folder = tfds_store("imdb_reviews/plain_text", features, train=train, test=test)[
        "tfds_data_dir"
    ]
    source = "tfds:imdb_reviews"
    results = ht.classify(model, source, f"{source}@train[:20]", source, tfds_data_dir=folder)
    assert (results["dev"]["accuracy"], results["test"]["accuracy"]) == (1, 0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("classify", "either --train or --input"),
        ("classify --train=train.tsv --test=test.tsv", "test.tsv, line 1: the label 'Fruit'"),
        ("classify --train=train.tsv,test.tsv", "'Fruit' and 'fruit' differ only"),
        ("classify --train=test.tsv", "only the label 'Fruit'"),
        ("classify --train=train.tsv --score_window=1", "needs covectors"),
        ("classify --train=train.tsv --mode=both", "--mode must be one of"),
        ("classify --train=train.tsv --model_dir=.", "not a hilbert_tf model folder"),
        ("classify --train=train.tsv --output=test.tsv", "never replaced"),
        ("tag --train=absent", "No such file"),
        ("tag --model_dir=MODEL --input=odd.conll", "not a hilbert_tf tagger folder"),
        ("classify --train=train.tsv --classifier=linear --hidden=9", "has no --hidden"),
        ("classify --train=train.tsv --id_field=id", "--id_field goes with --input"),
        ("classify --train=train.tsv --test=two.txt", "two.txt, line 1 has 2 labels"),
        ("classify --train=own.csv", "30 of 30 rows are like that"),
        ("classify --model_dir=MODEL --input=train.tsv --output=test.tsv", "never replaced"),
        ("tag --model_dir=MODEL --input=a --output=b", "takes no --output"),
        (
            "tag --train=odd.conll",
            "odd.conll, line 2: the sentence that starts here has the tag 'o'",
        ),
    ],
)
def test_mistakes_are_named(hilbert, story, model_dir, arguments, message):
    Path("train.tsv").write_text(labelled(story[:20]))
    Path("two.txt").write_text("__label__fruit __label__animal a pear\n")
    Path("own.csv").write_text("label,text\n" + "".join(f"a+{n},a pear\n" for n in range(30)))
    Path("odd.conll").write_text("Word\tNER\na\tB-x\nb\to\n")
    Path("test.tsv").write_text("Fruit\tA red pear\n")
    status, _, errors = hilbert(*arguments.replace("MODEL", str(model_dir)).split())
    assert status == 1
    assert message in errors


def test_a_label_that_is_not_scored_is_named(story, tmp_path, caplog):
    (tmp_path / "train.tsv").write_text(labelled(story[:20]) + "legal\tMy lawyer will call\n")
    assert "legal" not in ht.classify(None, tmp_path / "train.tsv")["by_label"]["dev"]
    assert "has no row of: legal." in caplog.text


@pytest.mark.slow
def test_an_id_too_long_for_parquet_is_explained(tickets, tmp_path):
    (tmp_path / "new.jsonl").write_text(json.dumps({"id": 10**24, "Body": "A ripe plum"}))
    with pytest.raises(ht.HilbertError, match="Parquet cannot hold this table"):
        ht.classify_table(tickets, tmp_path / "new.jsonl", tmp_path / "labelled.parquet")
