"""The worked examples of docs/extending.md, made in a copy of the package."""

import re
import shlex
import shutil

import numpy as np
import pytest

import hilbert_tf as ht

OWN_COPY = """
import importlib.util, sys
spec = importlib.util.spec_from_file_location("hilbert_tf", "hilbert_tf/__init__.py")
spec.loader.exec_module(sys.modules.setdefault("hilbert_tf", importlib.util.module_from_spec(spec)))
from hilbert_tf.pipelines.main import main
main(sys.argv[1:])
"""


def test_each_is_one_new_file_and_one_line(python, checkout, story, story_file, tmp_path):
    page = (checkout / "docs" / "extending.md").read_text("utf-8")
    shutil.copytree(checkout / "hilbert_tf", tmp_path / "hilbert_tf")
    shutil.copytree(checkout / "pipelines", tmp_path / "hilbert_tf" / "pipelines")
    shutil.copy(story_file, tmp_path / "news.txt")
    for name, code in re.findall(r"```py\n# (\S+)\n(.*?)```", page, re.S):
        (tmp_path / name).write_text(code)
    for name, old, new in re.findall(r"```diff\n# (\S+)\n (.*\n)\+(.*\n)```", page):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, old + new))
    (command,) = re.findall(r"^hilbert (.*)", page, re.M)
    python("-c", OWN_COPY, *shlex.split(command), "--tokenizer=whitespace")

    model = ht.load(tmp_path / "saved_models" / "model")
    training = model.metadata["training"]
    assert (training["limit"], training["bound"], model.metadata["counts"]["gap"]) == (5, 0.8, 2)
    assert np.abs(model.covectors).max() < 0.8
    pairs = [(words[at + 2], words[at]) for words in map(str.split, story) for at in (0, 1)]
    after, before = (np.mean([word in pair for pair in pairs]) for word in ("runs", "wild"))
    pmi = np.log(pairs.count(("runs", "wild")) / len(pairs) / after / before)
    assert model.score("runs", "wild") == pytest.approx(pmi, abs=0.1)
