import json
from pathlib import Path

import pytest
import tensorflow as tf
import tensorflow_datasets as tfds

import hilbert_tf as ht
from hilbert_tf.downstream import fitting
from hilbert_tf.downstream.network import Network
from hilbert_tf.downstream.options import NetworkOptions

QUICK = {"hidden": 8, "epochs": 4, "learning_rate": 0.03, "dim": 8, "batch_size": 16}
FLAGS = [f"--{name}={value}" for name, value in QUICK.items()]
FRUIT = ("apple", "pear", "plum")


def topic(line):
    return "fruit" if line.split()[2] in FRUIT else "animal"


def tagged(lines):
    return "".join(
        "{}\tO\n{}\tB-{kind}\n{}\tI-{kind}\n{}\tO\n\n".format(*line.split(), kind=topic(line))
        for line in lines
    )


def labelled(lines):
    return "".join(f"{topic(line)}\t{line}\n" for line in lines)


@pytest.mark.slow
def test_a_tagger_learns_spans_and_tags_new_text(hilbert, story, model_dir):
    Path("train.tsv").write_text(tagged(story[:200]))
    Path("test.tsv").write_text(tagged(story[200:209]) + "odd\tB-other\n")
    flags = [f"--model_dir={model_dir}", "--train=train.tsv", "--test=test.tsv", "--score_window=1"]
    _, output, errors = hilbert("tag", *flags, *FLAGS, "--output=tagger", "--json")
    results = json.loads(output)
    assert (results["dev"]["span_f1"], results["test"]["recall"]) == (1, 0.9)
    assert "test.tsv, line 46: the label 'B-other' does not occur" in errors

    Path("new.txt").write_text("A WILD fox runs\n")
    _, output, _ = hilbert("tag", "--model_dir=tagger", "--input=new.txt")
    assert output == "A\tO\nWILD\tB-animal\nfox\tI-animal\nruns\tO\n\n"
    loaded = tf.saved_model.load("tagger")
    served = loaded.signatures["serving_default"](
        tokens=tf.constant([["a", "red", "pear", "rots", ""]])
    )
    assert served["labels"].numpy().tolist() == [[b"O", b"B-fruit", b"I-fruit", b"O", b""]]
    assert ht.apply_tagger("tagger", [""]) == [[]]
    served = loaded.signatures["texts"](texts=tf.constant(["A red pear.", ""]))
    assert served["tokens"].numpy().tolist() == [[b"A", b"red", b"pear."], [b""] * 3]
    assert served["labels"].numpy()[:, :2].tolist() == [[b"O", b"B-fruit"], [b"", b""]]


@pytest.mark.parametrize("start", ["random", "vectors.txt"])
@pytest.mark.slow
def test_a_classifier_learns_from_other_starts(hilbert, story, model, start):
    ht.export_vectors(model, "vectors.txt", "glove")
    Path("train.tsv").write_text(labelled(story[:200]))
    flags = [f"--model_dir={start}", "--train=train.tsv", "--output=classifier"]
    assert "dev       1.0000" in hilbert("classify", *flags, *FLAGS)[1]
    Path("new.txt").write_text("The hungry dog barks\nA ripe plum falls\n")
    assert hilbert("classify", "--model_dir=classifier", "--input=new.txt")[1] == "animal\nfruit\n"


@pytest.mark.slow
def test_a_saved_classifier_takes_sentences_and_runs_without_a_gpu(
    random_model, tmp_path, monkeypatch
):
    """Only the phrase tells the classes apart. A transformed model's metadata is the barest."""
    model = ht.transform(*[random_model(["new", "york", "new york", "!"])] * 2)
    (tmp_path / "train.tsv").write_text("city\tNew York!\nother\tYork, new!\n" * 20)
    monkeypatch.setattr("keras.src.backend.tensorflow.rnn._is_gpu_available", lambda: True)
    ht.classify(model, tmp_path / "train.tsv", output=tmp_path / "c", **QUICK)
    assert b"Cudnn" not in (tmp_path / "c" / "saved_model.pb").read_bytes()
    loaded, texts = tf.saved_model.load(str(tmp_path / "c")), ["New York!", "York, new!"]
    served = loaded.signatures["texts"](texts=tf.constant(texts))
    assert served["labels"].numpy().tolist() == [b"city", b"other"]
    assert ht.apply_classifier(tmp_path / "c", texts) == ["city", "other"]
    whole, split = [[text] for text in texts], [["New", "York", "!", ""], ["York", ",", "new", "!"]]
    for tokens in whole, split:
        found = loaded.signatures["serving_default"](tokens=tf.constant(tokens))["probabilities"]
        assert found.numpy() == pytest.approx(served["probabilities"].numpy(), abs=1e-6)


@pytest.mark.slow
def test_a_tagger_starts_from_models_that_were_joined(tmp_path, story, model_dir):
    ht.transform(model_dir, model_dir).save(tmp_path / "joined")
    (tmp_path / "train.tsv").write_text(tagged(story[:200]))
    ht.tag(tmp_path / "joined", tmp_path / "train.tsv", output=tmp_path / "t", **QUICK)
    (found,) = ht.apply_tagger(tmp_path / "t", ["A ripe plum falls"])
    assert [tag for _, tag in found] == ["O", "B-fruit", "I-fruit", "O"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*does not apply to tf.data functions")
def test_tasks_run_while_functions_run_eagerly(tmp_path, story, model, request):
    (tmp_path / "tagged.tsv").write_text(tagged(story[:30]))
    (tmp_path / "labelled.tsv").write_text(labelled(story[:30]))
    tf.config.run_functions_eagerly(True)
    request.addfinalizer(lambda: tf.config.run_functions_eagerly(False))
    options = QUICK | {"learning_rate": 0.1}

    ht.tag(model, tmp_path / "tagged.tsv", output=tmp_path / "tagger", **options)
    (pairs,) = ht.apply_tagger(tmp_path / "tagger", ["a wild fox runs"])
    assert [tag for _, tag in pairs] == ["O", "B-animal", "I-animal", "O"]
    assert ht.classify(model, tmp_path / "labelled.tsv", **options)["dev"]["accuracy"] == 1


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("pooled", [False, True])
def test_padding_changes_no_prediction(model, pooled):
    network = Network(model, [], list("abc"), pooled, NetworkOptions(hidden=4, score_window=1))
    padded, plain = (network(tf.constant([["a", "fox", *more]])).numpy() for more in (["", ""], []))
    assert (padded if pooled else padded[:, :2]) == pytest.approx(plain, abs=1e-6)


@pytest.mark.slow
def test_the_saved_model_holds_its_embeddings_once(tmp_path, story, random_model):
    model = random_model([f"w{number}" for number in range(3000)], dim=200)
    model.metadata["counts"]["tokenizer"] = "whitespace"
    (tmp_path / "train.tsv").write_text(labelled(story[:20]))
    ht.classify(model, tmp_path / "train.tsv", output=tmp_path / "c", epochs=1, hidden=2)
    size = sum(file.stat().st_size for file in tmp_path.glob("c/variables/*"))
    assert 1 < size / model.vectors.nbytes < 1.1


def test_training_stops_early_and_keeps_the_best_epoch(tmp_path, story, model, monkeypatch):
    scores, weights = iter([0.5, 0.9, 0.7, 0.8, 0.0]), []

    def scripted(network, examples, metric):
        weights.append(network.classes.kernel.numpy().tolist())
        return {"accuracy": next(scores)}

    monkeypatch.setattr(fitting, "score", scripted)
    (tmp_path / "train.tsv").write_text(labelled(story[:20]))
    assert ht.classify(model, tmp_path / "train.tsv", hidden=2, patience=2)["epoch"] == 2
    assert weights[-1] == weights[1] != weights[3]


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
    results = ht.classify(
        model, source, f"{source}@train[:20]", source, tfds_data_dir=folder, **QUICK
    )
    assert (results["dev"], results["test"]) == ({"accuracy": 1}, {"accuracy": 0.5})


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
        ("tag --model_dir=MODEL --input=train.tsv", "not a hilbert_tf tagger folder"),
        ("classify --model_dir=MODEL --input=train.tsv", "is a table"),
        ("tag --model_dir=MODEL --input=a --output=b", "takes no --output"),
        (
            "tag --train=odd.conll",
            "odd.conll, line 2: the sentence that starts here has the tag 'o'",
        ),
    ],
)
def test_mistakes_are_named(hilbert, story, model_dir, arguments, message):
    Path("train.tsv").write_text(labelled(story[:20]))
    Path("odd.conll").write_text("Word\tNER\na\tB-x\nb\to\n")
    Path("test.tsv").write_text("Fruit\tA red pear\n")
    status, _, errors = hilbert(*arguments.replace("MODEL", str(model_dir)).split())
    assert status == 1
    assert message in errors
