"""Taggers and classifiers on a Hugging Face encoder, and on a biLM."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.bilm.part import LanguageModel
from hilbert_tf.distilling.word_encoder import WordEncoder
from hilbert_tf.downstream.network import Network
from hilbert_tf.downstream.options import NetworkOptions
from hilbert_tf.downstream.word_states import encoded, word_states

BERT = Path(__file__).parents[1] / "distilling" / "teachers" / "bert"
QUICK = {"hidden": 8, "epochs": 5, "learning_rate": 0.05, "batch_size": 8, "dropout": 0}
TAGS = {"a": "DET", "red": "ADJ", "wild": "ADJ", "apple": "NOUN", "fox": "NOUN", "runs": "VERB"}


@pytest.fixture
def sentences():
    random = np.random.default_rng(0)
    return [random.choice(list(TAGS), random.integers(2, 7)).tolist() for _ in range(120)]


@pytest.fixture
def bilm(random_model):
    model, random = random_model(list(TAGS)), np.random.default_rng(0)
    model.metadata["counts"]["tokenizer"] = "whitespace"
    shapes = (2, 6, 16), (2, 0, 4, 16), (2, 1, 4, 16), (2, 1, 16), (2, 5, 6)
    return model.with_part(LanguageModel(*(random.standard_normal(s, np.float32) for s in shapes)))


@pytest.fixture
def tags(sentences, tmp_path):
    blocks = ("".join(f"{word}\t{TAGS[word]}\n" for word in words) for words in sentences)
    (tmp_path / "tags.tsv").write_text("\n".join(blocks))
    return tmp_path / "tags.tsv"


@pytest.mark.slow
def test_a_stored_tagger_outlives_its_encoder_and_tags_any_length(hilbert, tags, sentences):
    shutil.copytree(BERT, "bert")
    results = ht.tag("hf:bert", tags, test=tags, output="tagger", **QUICK | {"epochs": 15})
    shutil.rmtree("bert")
    *tagged, empty, long = ht.apply_tagger("tagger", [*sentences, "", "a red fox " * 100])
    right = [TAGS[word] == tag for pairs in tagged for word, tag in pairs]
    assert np.mean(right) == pytest.approx(results["test"]["accuracy"])
    assert np.mean(right) > 0.9
    assert (empty, len(long)) == ([], 300)
    assert json.loads(Path("tagger/assets.extra/metadata.json").read_text())["format_version"] == 3


@pytest.mark.slow
def test_a_stored_classifier_on_a_bilm_reads_the_order_of_words(tmp_path, bilm):
    texts = {"first": "fox a a", "last": "a a fox"}
    (file := tmp_path / "texts.tsv").write_text(
        "".join(f"{k}\t{t}\n" for k, t in texts.items()) * 20
    )
    ht.classify(bilm, file, output=tmp_path / "c", layer=1, **QUICK)
    assert ht.apply_classifier(tmp_path / "c", texts.values()) == list(texts)


def test_a_bilm_s_states_are_its_layer_s_in_any_batch(bilm):
    sentences = [["a", "red", "fox"], ["fox"], ["Red", "zebra"]]
    layer = ht.layers.ContextualEmbedding.from_pretrained(bilm, mixed=False)
    found = word_states(bilm, sentences, NetworkOptions(layer=1))
    np.testing.assert_allclose(found[2], layer(np.array(sentences[2:]))[0, :, 1:], atol=2e-3)
    assert [rows.shape for rows in found] == [(3, 1, 8), (1, 1, 8), (2, 1, 8)]


@pytest.mark.parametrize("pooled", [False, True])
def test_padding_and_a_layer_s_length_change_no_prediction(pooled):
    network = Network(WordEncoder(BERT), [], 3, pooled, NetworkOptions(hidden=4))
    vectors = np.random.default_rng(0).normal(size=(1, 2, 3, 8)).astype(np.float16)
    changed = np.concatenate([vectors * np.float16([[1], [4], [0.5]]), 0 * vectors], axis=1)
    plain, padded = (network.logits(batch).numpy() for batch in (vectors, changed))
    assert (padded if pooled else padded[:, :2]) == pytest.approx(plain, abs=1e-5)


def test_a_cache_serves_only_the_same_encoder_layers_and_words(tmp_path, sentences, monkeypatch):
    bert, other = WordEncoder(BERT), WordEncoder(BERT.with_name("mpnet"))
    few = sentences[:5]
    asked = [(bert, few, [1]), (other, few, [1]), (bert, few, [2]), (bert, few[::-1], [1])]
    right = [dict(encoder(*what)) for encoder, *what in asked]
    for _ in "written", "read":
        for question, answer in zip(asked, right, strict=True):
            for at, found in enumerate(encoded(*question, str(tmp_path))):
                np.testing.assert_allclose(found, answer[at], atol=2e-3)
        monkeypatch.setattr(WordEncoder, "__call__", None)


def test_a_disk_that_is_too_small_is_named_before_the_work(tags, monkeypatch):
    full = shutil.disk_usage(tags)._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    with pytest.raises(ht.HilbertError, match="Choose one --layer, or a --cache"):
        ht.tag(f"hf:{BERT}", tags)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model_dir=hf:BERT --layer=3", "the last layer of --model_dir is 2"),
        ("--model_dir=hf:BERT --fine_tune", "takes no --fine_tune"),
        ("--model_dir=hf:BERT --score_window=1", "takes no --score_window"),
        ("--model_dir=hf:BERT --mode=sum", "--mode chooses among static"),
        ("--model_dir=hf:./absent", "./absent is not a folder. Check --model_dir"),
        ("--model_dir=hf:", "is not a folder. Check --model_dir"),
        ("--model_dir=BERT", "looks like a Hugging Face encoder. Pass hf:"),
        ("--model_dir=hf:BERT --cache=BERT/config.json", "--cache must name a folder"),
        ("--layer=1", "the last layer of --model_dir is 0"),
        ("--cache=kept", "--cache is for --model_dir=hf:NAME"),
    ],
)
def test_mistakes_are_named(hilbert, tags, flags, message):
    status, _, errors = hilbert("tag", f"--train={tags}", *flags.replace("BERT", str(BERT)).split())
    assert status == 1
    assert message in errors
