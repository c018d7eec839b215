import dataclasses
import gc
import json
import os
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf.model.modes import unseen_rows

ALONE = """
import json, sys
sys.modules["hilbert_tf"] = sys.modules["keras"] = None  # importing either now fails
import tensorflow as tf
loaded = tf.saved_model.load(sys.argv[1])
calls = {
    "serving_default": {"tokens": [["Red", "zebra", ""]]},
    "score": {"context": ["apple", "zebra"], "focal": ["RED", "red"]},
    "most_similar": {"words": ["fox", "zebra"], "topn": 3},
}
results = {}
for name, inputs in calls.items():
    outputs = loaded.signatures[name](**{key: tf.constant(value) for key, value in inputs.items()})
    results[name] = {key: value.numpy().tolist() for key, value in outputs.items()}
print(json.dumps(results, default=bytes.decode))
"""


def test_the_signatures_need_only_tensorflow_and_agree_with_load(model, model_dir, python):
    embed, score, similar = json.loads(python("-c", ALONE, model_dir).stdout).values()
    row, zeros = model.words.index("red"), np.zeros(model.dim)
    for name, mode in {"embeddings": "word", "vectors": "vector", "covectors": "covector"}.items():
        (guess,) = unseen_rows(model, ["zebra"], mode)
        np.testing.assert_allclose(embed[name], [[model.table(mode)[row], guess, zeros]], atol=1e-3)
    assert (embed["mask"], embed["known"]) == ([[True, True, False]], [[True, False, False]])

    assert score["score"] == pytest.approx([model.score("apple", "red"), 0], abs=1e-5)
    assert score["known"] == [True, False]

    nearest = [dict(pairs) for pairs in model.neighbours(["fox", "zebra"], topn=3)]
    assert similar["words"] == [list(pairs) for pairs in nearest]
    cosines = [list(pairs.values()) for pairs in nearest]
    np.testing.assert_allclose(similar["cosines"], cosines, atol=1e-5)


def test_each_table_is_stored_once(random_model, tmp_path):
    model = random_model([f"w{number}" for number in range(2000)], dim=300)
    model.save(tmp_path / "m")
    outside = [f for f in (tmp_path / "m").rglob("*") if f.parent.name != "assets.extra"]
    assert sum(file.stat().st_size for file in outside) < 0.5 * model.vectors.nbytes


def test_int8_takes_a_quarter_of_the_space_and_is_served_as_it_is_loaded(random_model, tmp_path):
    model = random_model([f"w{number}" for number in range(4000)], dim=300)
    buckets = np.eye(3, 300, -1, np.float16)  # the first is empty
    tables = dataclasses.replace(model.tables, subword_vectors=buckets, frequencies=np.arange(4000))
    model = ht.Embeddings(model.words, tables, model.metadata)
    ht.export_vectors(model, tmp_path / "m", "savedmodel", dtype="int8")
    file = tmp_path / "m/assets.extra/vectors.npy"
    assert file.stat().st_size < 0.26 * model.vectors.nbytes
    rounded = ht.load(tmp_path / "m")
    np.testing.assert_allclose(rounded.subword_vectors, buckets)
    np.testing.assert_array_equal(rounded.frequencies, model.frequencies, strict=True)
    errors = np.abs(rounded.vectors - model.vectors).max(axis=1)
    assert (errors <= 0.004 * np.abs(model.vectors).max(axis=1)).all()
    loaded = tf.saved_model.load(str(tmp_path / "m"))
    found = loaded.signatures["serving_default"](tokens=tf.constant([model.words[:9]]))
    np.testing.assert_allclose(found["covectors"][0], rounded.covectors[:9], atol=1e-6)
    np.testing.assert_allclose(found["embeddings"][0], rounded.word_vectors[:9], atol=1e-6)

    with pytest.raises(ht.HilbertError, match="give the copy an --output"):
        ht.export_vectors(tmp_path / "m", format="savedmodel", dtype="int8")
    damaged = bytearray(file.read_bytes())
    damaged[-1] ^= 1
    file.write_bytes(damaged)
    with pytest.raises(ht.HilbertError, match="checksum"):
        ht.load(tmp_path / "m")


def test_it_outlasts_copying_moving_and_saving_again(random_model, tmp_path):
    model = random_model(["red", "apple"])
    arrays = {"vectors": np.asfortranarray(model.vectors), "word_centre": np.zeros(6, "float64")}
    tables = dataclasses.replace(model.tables, **arrays)
    ht.Embeddings(model.words, tables, model.metadata).save(tmp_path / "first")
    for file in filter(Path.is_file, list((tmp_path / "first").rglob("*"))):  # as git would copy it
        os.renames(file, tmp_path / "moved é" / file.relative_to(tmp_path / "first"))
    loaded = tf.saved_model.load(str(tmp_path / "moved é"))
    other = tf.saved_model.load(str(tmp_path / "moved é"))
    del other
    tf.saved_model.save(loaded, str(tmp_path / "again"), loaded.signatures)
    gc.collect()
    before = loaded.signatures["serving_default"](tokens=tf.constant([model.words]))
    shutil.rmtree(tmp_path / "moved é")
    again = tf.saved_model.load(str(tmp_path / "again"))
    for found in before, again.signatures["serving_default"](tokens=tf.constant([model.words])):
        np.testing.assert_array_equal(found["vectors"][0], model.vectors)
    assert in_a_session(tmp_path / "again") == pytest.approx(model.score("apple", "red"), abs=1e-5)


def test_the_graph_is_added_to_a_model_that_was_saved_without(
    random_model, hilbert, monkeypatch, caplog
):
    model = random_model(["red", "apple"])
    monkeypatch.setattr("hilbert_tf.model.embeddings.backend_name", lambda: "jax")
    model.save("my model")
    assert [path.name for path in Path("my model").iterdir()] == ["assets.extra"]
    command = shlex.split(caplog.text.partition("run: hilbert ")[2])
    assert hilbert(*command, "--output=copy")[0] == 0
    assert not Path("my model/saved_model.pb").exists()
    assert "--overwrite" in hilbert(*command, "--output=copy")[2]
    assert "leave --mode out" in hilbert(*command, "--mode=sum")[2]
    assert hilbert(*command)[0] == 0
    for folder in "my model", "copy":
        loaded = tf.saved_model.load(folder)
        found = loaded.signatures["serving_default"](tokens=tf.constant([model.words]))
        np.testing.assert_allclose(found["embeddings"][0], ht.load(folder).word_vectors, atol=1e-6)


def test_saving_needs_no_tensorflow(checkout, python, tmp_path):
    model_dir = checkout / "tests/fixtures/version-2/rmap-model"
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["tensorflow", "spacy", "numba"]))
import hilbert_tf as ht
from hilbert_tf.model.modes import unseen_rows
ht.load({str(model_dir)!r}).save("bare")
try:
    ht.export_vectors("bare", format="savedmodel")
except ht.HilbertError as error:
    print(error)
"""
    done = python("-c", code)
    assert "hilbert export --format=savedmodel --model_dir=bare" in done.stderr
    assert "pip install tensorflow" in done.stdout
    np.testing.assert_array_equal(ht.load(tmp_path / "bare").vectors, ht.load(model_dir).vectors)


def test_odd_words_and_sizes(random_model, tmp_path):
    words = ["[UNK]", "x\ny", "a\0b", "new york"]
    model = random_model(words, lowercase=False)
    model.save(tmp_path / "m")
    loaded = tf.saved_model.load(str(tmp_path / "m"))
    embed, similar = loaded.signatures["serving_default"], loaded.signatures["most_similar"]
    np.testing.assert_array_equal(embed(tokens=tf.constant([words]))["vectors"][0], model.vectors)
    assert embed(tokens=tf.zeros([2, 0], tf.string))["embeddings"].shape == (2, 0, model.dim)
    assert similar(words=tf.constant(["x\ny"]), topn=tf.constant(99))["words"].shape == (1, 3)


def test_requests_for_neighbours_can_be_batched(model, model_dir):
    loaded = tf.saved_model.load(str(model_dir))
    similar = loaded.signatures["most_similar"]

    # TensorFlow's own batching op, which like Serving joins every input along its first axis.
    @tf.nondifferentiable_batch_function(1, max_batch_size=2, batch_timeout_micros=10**7)
    def batched(words, topn):
        return similar(words=words, topn=topn)["words"]

    requests = [("fox", 3), ("apple", 1)]
    served = tf.function(batched).get_concrete_function(tf.constant([""]), tf.constant([0]))
    with ThreadPoolExecutor(2) as clients:
        answers = [clients.submit(served, tf.constant([w]), tf.constant([n])) for w, n in requests]
    for (word, topn), answer in zip(requests, answers, strict=True):
        expected = [*dict(model.most_similar(word, topn=topn)), "", ""][:3]
        assert [near.decode() for near in answer.result()[0].numpy()] == expected


def test_it_runs_in_a_session_as_tensorflow_serving_loads_it(random_model, tmp_path):
    model = random_model(["red", "apple"])
    model.save(tmp_path / "m")
    assert in_a_session(tmp_path / "m") == pytest.approx(model.score("apple", "red"), abs=1e-5)


def in_a_session(folder):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(folder))
        score = graph.signature_def["score"]
        feed = {score.inputs["context"].name: ["apple"], score.inputs["focal"].name: ["Red"]}
        return session.run(score.outputs["score"].name, feed)[0]
