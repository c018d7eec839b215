"""Our forward pass against those of transformers and sentence-transformers, as recorded."""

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
from hilbert_tf.distilling.transformer import FAMILIES

TEACHERS = Path(__file__).with_name("teachers")
VARIANTS = json.loads((TEACHERS / "variants.json").read_text())


def modules(*kinds, package="sentence_transformers.models"):
    paths = ["", "1_Pooling", "2_Last"]
    listed = zip(kinds, paths, strict=False)
    return json.dumps([{"type": f"{package}.{kind}", "path": path} for kind, path in listed])


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(TEACHERS / "bert", tmp_path / "teacher")
    (tmp_path / "teacher" / "1_Pooling").mkdir()
    return tmp_path / "teacher"


def assert_answers(folder, pooling="mean"):
    answers = json.loads((folder / "answers.json").read_text())
    found = load_teacher(folder, threads=2)(answers["texts"])
    np.testing.assert_allclose(found, answers[pooling], atol=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_gives_what_transformers_gives(family):
    assert_answers(TEACHERS / family)


@pytest.mark.parametrize(
    "pooling",
    [{"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, {"pooling_mode": "cls"}],
)
def test_a_teacher_that_pools_its_first_token(folder, pooling):
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(pooling))
    assert_answers(folder, "cls")


@pytest.mark.parametrize("name", VARIANTS)
def test_a_teachers_settings_act_as_in_sentence_transformers(tmp_path, name):
    variant = VARIANTS[name]
    folder = shutil.copytree(TEACHERS / variant["family"], tmp_path / "teacher")
    for relative, content in variant["files"].items():
        file = folder / relative
        file.parent.mkdir(exist_ok=True)
        whole = json.loads(file.read_text()) | content if file.exists() else content
        file.write_text(json.dumps(whole))
    found = load_teacher(folder)(variant["texts"])
    np.testing.assert_allclose(found, variant["vectors"], atol=1e-5)


def test_a_transformer_in_a_folder_of_its_own(tmp_path):
    shutil.copytree(TEACHERS / "bert", tmp_path / "0_BERT")
    shutil.copy(TEACHERS / "bert/answers.json", tmp_path)
    (tmp_path / "modules.json").write_text(
        modules("Transformer", "Pooling").replace('""', '"0_BERT"')
    )
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text('{"pooling_mode": "cls"}')
    assert_answers(tmp_path, "cls")


def test_bfloat16_weights_are_read_before_any_backend_is_imported(folder, python):
    import ml_dtypes

    weights = load_file(folder / "model.safetensors")
    halved = {name: array.astype(ml_dtypes.bfloat16) for name, array in weights.items()}
    save_file(halved, folder / "model.safetensors")
    done = python(
        "-c",
        "import hilbert_tf.distilling.transformer as module, numpy, types\n"
        "module.ops = types.SimpleNamespace(convert_to_tensor=numpy.asarray)\n"
        "from hilbert_tf.distilling.teacher import load_teacher\n"
        f"print(callable(load_teacher({str(folder)!r})))",
    )
    assert done.stdout.strip() == "True", done.stderr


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
        ("1_Pooling/config.json", '{"pooling_mode": ["cls", "mean"]}', r"pooling cls\+mean"),
        ("modules.json", modules("Transformer", "Pooling", "Dense"), "module Dense"),
        ("modules.json", modules("MLMTransformer", "SpladePooling"), "module SpladePooling"),
        ("modules.json", modules("Transformer", "Dense", package="pylate"), "module pylate.Dense"),
        ("modules.json", modules("Transformer"), "modules Transformer, but"),
        ("modules.json", modules("Transformer", "Pooling"), "1_Pooling/config.json is missing"),
        ("modules.json", "[1]", "Cannot read .*modules.json"),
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
