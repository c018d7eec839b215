"""Our forward pass against transformers' own, which `record_teachers.py` recorded."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file

import hilbert_tf as ht
from hilbert_tf.distilling.teacher import load_teacher
from hilbert_tf.distilling.transformer import FIRST_POSITION

TEACHERS = Path(__file__).with_name("teachers")


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(TEACHERS / "bert", tmp_path / "teacher")
    (tmp_path / "teacher" / "1_Pooling").mkdir()
    return tmp_path / "teacher"


def assert_answers(folder, pooling="mean"):
    answers = json.loads((folder / "answers.json").read_text())
    found = load_teacher(folder, threads=2)(answers["texts"])
    np.testing.assert_allclose(found, answers[pooling], atol=1e-5)


@pytest.mark.parametrize("family", FIRST_POSITION)
def test_each_family_gives_what_transformers_gives(family):
    assert_answers(TEACHERS / family)


@pytest.mark.parametrize(
    "pooling",
    [{"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, {"pooling_mode": "cls"}],
)
def test_a_teacher_that_pools_its_first_token(folder, pooling):
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(pooling))
    assert_answers(folder, "cls")


def test_an_old_checkpoint_with_a_head(folder):
    weights = {
        f"bert.{name}".replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): array
        for name, array in load_file(folder / "model.safetensors").items()
    }
    save_file(weights | {"cls.predictions.bias": np.ones(10)}, folder / "model.safetensors")
    assert_answers(folder)


def test_a_text_longer_than_the_positions_is_cut(folder):
    long, longer = load_teacher(folder)(["red fox " * 54, "red fox " * 500])
    np.testing.assert_allclose(long, longer, atol=1e-6)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", None, "config.json is missing"),
        ("model.safetensors", None, "model.safetensors is missing"),
        ("model.safetensors", "version https://git-lfs", "Cannot read .*model.safetensors"),
        ("tokenizer.json", "{", "Cannot read .*tokenizer.json"),
        ("config.json", '{"model_type": "gpt2"}', "model_type gpt2, but we run only bert"),
        ("config.json", '{"model_type": "bert", "hidden_act": "relu"}', "activation relu"),
        ("1_Pooling/config.json", '{"pooling_mode_max_tokens": true}', "pooling max_tokens"),
        ("modules.json", '[{}, {}, {"type": "models.Dense"}]', "module Dense"),
    ],
)
def test_a_teacher_that_we_cannot_run_is_refused(folder, file, content, message):
    (folder / file).unlink() if content is None else (folder / file).write_text(content)
    with pytest.raises(ht.HilbertError, match=message):
        load_teacher(folder)


def test_a_missing_folder_network_or_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(ht.HilbertError, match="./absent is not a folder. Check"):
        load_teacher("./absent")
    with pytest.raises(ht.HilbertError, match="cannot be reached.*sentence-transformers/small"):
        load_teacher("small")
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(ht.HilbertError, match=r'pip install "\.\[distil\]"'):
        load_teacher(TEACHERS / "bert")
