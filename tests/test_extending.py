"""The worked examples of docs/extending.md, made in a copy of the package."""

import collections
import pickle
import re
import shlex
import shutil

import numpy as np
import pytest
from scipy import stats

import hilbert_tf as ht

IN_OWN_COPY = """
import contextlib, importlib.util, pathlib, pickle, sys
spec = importlib.util.spec_from_file_location("hilbert_tf", "hilbert_tf/__init__.py")
ht = sys.modules["hilbert_tf"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(ht)
from hilbert_tf.pipelines.main import main
main(sys.argv[1:])

model = ht.load("saved_models/model")
grown = model.with_words({"mango": ["a ripe mango falls"]})
reduced = ht.transform(grown, dim=8)
ht.model.embeddings.backend_name = lambda: "jax"  # no second graph
reduced.save("reduced")
copies = {
    "loaded": model,
    "pickled": pickle.loads(pickle.dumps(model)),
    "grown": grown,
    "reduced": ht.load("reduced"),
}
nats = {name: copy.parts["entropy"].nats for name, copy in copies.items()}
bare = ht.Embeddings(model.words, model.tables, model.metadata)
pathlib.Path("found.pickle").write_bytes(pickle.dumps((bare, nats)))
"""


def test_each_is_one_new_file_or_folder_and_one_line(python, checkout, story, story_file, tmp_path):
    page = (checkout / "docs" / "extending.md").read_text("utf-8")
    shutil.copytree(checkout / "hilbert_tf", tmp_path / "hilbert_tf")
    shutil.copytree(checkout / "pipelines", tmp_path / "hilbert_tf" / "pipelines")
    shutil.copy(story_file, tmp_path / "news.txt")
    for name, code in re.findall(r"```py\n# (\S+)\n(.*?)```", page, re.S):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(code)
    for name, old, new in re.findall(r"```diff\n# (\S+)\n (.*\n)\+(.*\n)```", page):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, old + new))
    (command,) = re.findall(r"^hilbert (.*)", page, re.M)
    python("-c", IN_OWN_COPY, *shlex.split(command), "--tokenizer=whitespace")

    model, nats = pickle.loads((tmp_path / "found.pickle").read_bytes())
    training = model.metadata["training"]
    assert (training["limit"], training["bound"], model.metadata["counts"]["gap"]) == (5, 0.8, 2)
    assert np.abs(model.covectors).max() < 0.8
    pairs = [(words[at + 2], words[at]) for words in map(str.split, story) for at in (0, 1)]
    after, before = (np.mean([word in pair for pair in pairs]) for word in ("runs", "wild"))
    pmi = np.log(pairs.count(("runs", "wild")) / len(pairs) / after / before)
    assert model.score("runs", "wild") == pytest.approx(pmi, abs=0.1)

    contexts = collections.Counter(context for context, focal in pairs if focal == "wild")
    entropy = stats.entropy(list(contexts.values()))
    assert nats["loaded"][model.words.index("wild")] == pytest.approx(entropy)
    np.testing.assert_array_equal(nats["pickled"], nats["loaded"])
    np.testing.assert_array_equal(nats["grown"][:-1], nats["loaded"])
    np.testing.assert_array_equal(nats["reduced"], nats["grown"])
    with pytest.raises(ht.HilbertError, match="'entropy', that this release does not know"):
        ht.load(tmp_path / "saved_models" / "model")
