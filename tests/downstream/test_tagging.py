import json
import random
import re
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf.downstream import fitting
from hilbert_tf.downstream.examples import Example
from hilbert_tf.downstream.network import Network
from hilbert_tf.downstream.optimiser import RowwiseAdam
from hilbert_tf.downstream.options import NetworkOptions, TagOptions
from hilbert_tf.io import storage

QUICK = {"hidden": 12, "epochs": 6, "learning_rate": 0.03, "batch_size": 16}
STORED = Path(__file__).parents[1] / "fixtures" / "release-2360dab" / "stored"
TEXT = "Zoë…  saw <b>Zorvath Quillebeck</b>, and a fox."


def named(count, seed):
    """As CoNLL-2003 is laid out, in IOB1. Only their capitals tell names from other new words."""
    chance = random.Random(seed)

    def word():
        return "".join(chance.choices("abcdefghiklmnopqrstuvz", k=chance.randint(4, 10)))

    lines = ["-DOCSTART- -X- -X- O", ""]
    for _ in range(count):
        for _ in range(chance.randint(1, 3)):
            lines.append(f"{chance.choice(['a', 'fox', 'saw', ',', 'and', '…', word()])} X I-NP O")
            if chance.random() < 0.5:
                lines += [f"{word().title()} X I-NP I-PER" for _ in range(chance.randint(1, 2))]
        lines += [". . O O", ""]
    return "\n".join(lines)


@pytest.fixture(scope="module")
def trained(random_model, tmp_path_factory):
    """Its folder, and what training returned."""
    folder = tmp_path_factory.mktemp("tagger")
    (folder / "train.txt").write_text(named(200, 0))
    (folder / "test.txt").write_text(named(30, 1))
    words = ["a", "fox", "saw", ",", ".", *(f"w{number}" for number in range(3000))]
    model = random_model(words, dim=100)
    results = ht.tag(
        model, folder / "train.txt", test=folder / "test.txt", output=folder / "t", **QUICK
    )
    return folder / "t", results


@pytest.mark.slow
def test_names_that_no_file_holds_are_found_by_their_capitals(trained):
    folder, results = trained
    assert results["test"]["span_f1"] == results["by_label"]["test"]["PER"]["f1"] == 1
    texts = ["a Zorvath Quillebeck saw Flexoria", "a blorfing snargle saw wugly", ""]
    assert ht.apply_tagger(folder, [*texts, ["a", "Mara", "Lind"]], spans=True) == [
        [(2, 20, "Zorvath Quillebeck", "PER"), (25, 33, "Flexoria", "PER")],
        [],
        [],
        [(2, 11, "Mara Lind", "PER")],
    ]


def test_tensorflow_alone_finds_a_name_with_its_offsets(trained, python):
    program = f"""
import sys
sys.modules["hilbert_tf"] = sys.modules["spacy"] = None
import tensorflow as tf
tagger = tf.saved_model.load({str(trained[0])!r})
found = tagger.signatures["texts"](texts=tf.constant([{TEXT!r}, ""]))
is_name = found["labels"] == "I-PER"
print(found["starts"][is_name].numpy(), found["ends"][is_name].numpy())
print(found["labels"][1, 0].numpy(), tagger.signatures["texts"](texts=[""])["labels"].shape)
"""
    assert python("-c", program).stdout == "[ 0 13 21] [ 3 20 31]\nb'' (1, 0)\n"


@pytest.mark.slow
def test_the_command_prints_tags_or_spans(trained, hilbert):
    Path("new.txt").write_text(TEXT)
    flags = [f"--model_dir={trained[0]}", "--input=new.txt"]
    (line,) = hilbert("tag", *flags, "--spans")[1].splitlines()
    assert json.loads(line)["text"] == TEXT
    assert json.loads(line)["spans"][-1] == (
        {"start": 13, "end": 31, "text": "Zorvath Quillebeck", "label": "PER"}
    )
    Path("new.txt").write_text("saw\tO\nMara\tO\n\nfox\tO\n")
    assert hilbert("tag", *flags)[1] == "saw\tO\nMara\tI-PER\n\nfox\tO\n\n"


@pytest.mark.slow
def test_a_stored_tagger_holds_its_tables_once_at_a_byte_a_number(trained):
    size = sum(file.stat().st_size for file in trained[0].glob("variables/*"))
    assert 1 < size / (3000 * 18 + 2**17 * 48) < 1.2


@pytest.mark.slow
def test_a_stored_tagger_that_is_unsure_still_gives_only_valid_sequences(hilbert, model_dir):
    """It has hardly been trained, and most of its tags can only continue a span."""
    sentences = (f"red\tB-{kind}\napple\tI-{kind}\nfalls\tL-{kind}\n\n" for kind in "abc")
    Path("train.tsv").write_text("".join(sentences) + "a\tO\nfox\tU-a\n")
    Path("test.tsv").write_text("odd\tU-other\n")
    flags = ["--train=train.tsv", "--test=test.tsv", "--learning_rate=1e-6", "--epochs=1"]
    flags += [f"--model_dir={model_dir}", "--hidden=4", "--score_window=1", "--output=tagger"]
    _, output, errors = hilbert("tag", *flags)
    assert "test.tsv, line 1: the label 'U-other' does not occur" in errors
    assert ["other", "0.0000", "0.0000", "0.0000", "1"] in map(str.split, output.splitlines())

    words = np.random.default_rng(0).choice(["red", "apple", "falls", "fox", "a"], (40, 6))
    loaded = tf.saved_model.load("tagger")
    served = loaded.signatures["serving_default"](tokens=tf.constant(words))
    labels = np.array(json.loads(Path("tagger/assets.extra/metadata.json").read_text())["labels"])
    likeliest = labels[np.argmax(served["probabilities"], -1)]

    def is_valid(tags):
        return re.fullmatch(r"(O|U-a|B-(.)(I-\2)*L-\2)*", "".join(tags)) is not None

    assert all(map(is_valid, served["labels"].numpy().astype(str)))
    assert not all(map(is_valid, likeliest))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*does not apply to tf.data functions")
def test_a_tagger_of_joined_models_runs_while_functions_run_eagerly(tmp_path, model, request):
    (tmp_path / "tags.tsv").write_text("red\tB-a\napple\tI-a\nfalls\tO\n\n" * 10)
    tf.config.run_functions_eagerly(True)
    request.addfinalizer(lambda: tf.config.run_functions_eagerly(False))
    ht.tag(ht.transform(model, model), tmp_path / "tags.tsv", output=tmp_path / "t", **QUICK)
    (spans,) = ht.apply_tagger(tmp_path / "t", ["red apple falls"], spans=True)
    assert spans == [(0, 9, "red apple", "a")]


@pytest.mark.slow
def test_a_tagger_that_is_replaced_as_it_is_opened_is_read_whole(tmp_path, monkeypatch):
    """The new one, from an earlier release, gives spans too."""
    folder = shutil.copytree(STORED / "encoder-tagger", tmp_path / "tagger")
    load = tf.saved_model.load

    def replacing(path):
        monkeypatch.undo()
        with storage.staged(folder) as new:
            shutil.copytree(STORED / "static-tagger", new)
        return load(path)

    monkeypatch.setattr(tf.saved_model, "load", replacing)
    (found,) = ht.apply_tagger(folder, [" The red apple falls in New York."], spans=True)
    assert found[:2] == [(1, 4, "The", "DET"), (5, 8, "red", "ADJ")]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(("pooled", "options"), [(False, TagOptions), (True, NetworkOptions)])
def test_padding_changes_no_prediction(model, pooled, options):
    network = Network(model, [], 3, pooled, options(hidden=4, score_window=1))
    padded, plain = (network(tf.constant([["a", "fox", *more]])).numpy() for more in (["", ""], []))
    assert (padded if pooled else padded[:, :2]) == pytest.approx(plain, abs=1e-6)


def test_a_network_gives_nearly_the_same_with_its_tables_projected_and_rounded(model):
    network = Network(model, [], 3, False, TagOptions(hidden=4))
    forms = network.embedding.forms
    forms.fill(0.1 * np.random.default_rng(0).standard_normal(forms.shape, np.float32))
    tokens = tf.constant([["The", "foxes", "runs"]])
    before = network(tokens).numpy()
    network.quantise()
    assert network.embedding.vectors.shape[1] == 6
    np.testing.assert_allclose(network(tokens), before, atol=0.02 * np.abs(before).max())


def test_training_stops_early_and_keeps_the_best_epoch(model):
    options = NetworkOptions(hidden=2, patience=2)
    network = Network(model, [], 2, True, options)
    scores = iter([0.5, 0.9, 0.7, 0.8])
    weights = []

    def judge():
        weights.append(network.classes.kernel.numpy().tolist())
        return next(scores)

    assert fitting.fit(network, [Example(["fox"], ["a"], "")], ["a", "b"], judge, options) == 2
    assert network.classes.kernel.numpy().tolist() == weights[1] != weights[3]


def test_the_optimiser_is_adam_on_the_rows_that_are_used():
    table, dense, expected = tf.Variable([[1.0], [2.0]]), tf.Variable([1.0]), tf.Variable([1.0])
    ours = RowwiseAdam([table, dense])
    adam = keras.optimizers.Adam(0.1, beta_2=0.99, epsilon=1e-8)
    for size in 1.0, -3.0, 0.5:
        twice = tf.IndexedSlices(tf.constant([[size - 1], [1.0]]), tf.constant([0, 0]))
        ours.step([twice, tf.constant([size])], tf.constant(0.1))
        adam.apply_gradients([(tf.constant([size]), expected)])
    assert [*table.numpy()[:, 0], *dense.numpy()] == pytest.approx([expected[0], 2, expected[0]])


def test_a_table_of_texts_is_not_tagged_as_tokens(hilbert, trained):
    Path("test.tsv").write_text("Fruit\tA red pear\n")
    status, _, errors = hilbert("tag", f"--model_dir={trained[0]}", "--input=test.tsv")
    assert status == 1
    assert "is a table of texts" in errors


def test_standard_input_is_tagged_whole(hilbert, trained, monkeypatch):
    Path("piped").write_text("A red apple\nA wild fox\n")
    with Path("piped").open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        printed = hilbert("tag", f"--model_dir={trained[0]}", "--input=-", "--spans")[1]
    texts = [json.loads(line)["text"] for line in printed.splitlines()]
    assert texts == ["A red apple", "A wild fox"]
