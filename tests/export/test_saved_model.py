import json

import numpy as np
import pytest
import tensorflow as tf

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
    tables = {"embeddings": model.word_vectors, "vectors": model.vectors}
    for name, table in {**tables, "covectors": model.covectors}.items():
        np.testing.assert_allclose(embed[name], [[table[row], zeros, zeros]], atol=1e-6)
    assert (embed["mask"], embed["known"]) == ([[True, True, False]], [[True, False, False]])

    assert score["score"] == pytest.approx([model.score("apple", "red"), 0], abs=1e-5)
    assert score["known"] == [True, False]

    words, cosines = zip(*model.most_similar("fox", topn=3), strict=True)
    assert similar["words"] == [list(words), [""] * 3]
    np.testing.assert_allclose(similar["cosines"], [cosines, [0] * 3], atol=1e-5)


def test_each_table_is_stored_once(random_model, tmp_path):
    model = random_model([f"w{number}" for number in range(2000)], dim=300)
    model.save(tmp_path / "m")
    variables = sum(file.stat().st_size for file in (tmp_path / "m" / "variables").iterdir())
    assert 2 < variables / model.vectors.nbytes < 2.1
    assert (tmp_path / "m" / "saved_model.pb").stat().st_size < 0.3 * model.vectors.nbytes


def test_odd_words_and_sizes(random_model, tmp_path):
    words = ["[UNK]", "x\ny", "a\0b", "new york"]
    model = random_model(words, lowercase=False)
    model.save(tmp_path / "m")
    loaded = tf.saved_model.load(str(tmp_path / "m"))
    embed, similar = loaded.signatures["serving_default"], loaded.signatures["most_similar"]
    np.testing.assert_array_equal(embed(tokens=tf.constant([words]))["vectors"][0], model.vectors)
    assert embed(tokens=tf.zeros([2, 0], tf.string))["embeddings"].shape == (2, 0, model.dim)
    assert similar(words=tf.constant(["x\ny"]), topn=tf.constant(99))["words"].shape == (1, 3)


def test_it_runs_in_a_session_as_tensorflow_serving_loads_it(model, model_dir):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        score = tf.compat.v1.saved_model.load(session, ["serve"], str(model_dir)).signature_def[
            "score"
        ]
        feed = {score.inputs["context"].name: ["apple"], score.inputs["focal"].name: ["Red"]}
        found = session.run(score.outputs["score"].name, feed)
    assert found[0] == pytest.approx(model.score("apple", "red"), abs=1e-5)
