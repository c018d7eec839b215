import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import hilbert_tf as ht
from hilbert_tf.sklearn import TextEncoder


@pytest.mark.parametrize(
    "check",  # the others feed a matrix of numbers
    [
        "estimator_cloneable",
        "estimator_repr",
        "estimator_tags_renamed",
        "valid_tag_types",
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "do_not_raise_errors_in_init_or_set_params",
        "get_params_invariance",
        "set_params",
        "mixin_order",
        "transformers_unfitted",
    ],
)
def test_scikit_learns_checks(model_dir, check):
    getattr(estimator_checks, f"check_{check}")("TextEncoder", TextEncoder(str(model_dir)))


def test_it_is_encode_and_its_pickle_needs_no_folder(model, model_dir, story, tmp_path):
    encoder = TextEncoder(shutil.copytree(model_dir, tmp_path / "copy"))
    with pytest.raises(NotFittedError):
        encoder.transform(story)
    np.testing.assert_allclose(encoder.fit_transform(iter(story)), model.encode(story), atol=1e-6)
    stored = pickle.dumps(encoder)
    shutil.rmtree(tmp_path / "copy")
    found = pickle.loads(stored).transform(np.array(story[:3]))
    np.testing.assert_allclose(found, model.encode(story[:3]), atol=1e-6)
    assert len(encoder.get_feature_names_out()) == model.dim
    with pytest.raises(ht.HilbertError, match="dim is for training"):
        TextEncoder(model, dim=3).fit(story)


@pytest.mark.slow
def test_a_grid_search_trains_on_its_own_texts(story):
    labels = [any(word in line for word in ("fox", "dog", "cat")) for line in story]
    options = {"tokenizer": "whitespace", "subsample": 0, "objective": "ppmi-svd"}
    pipeline = make_pipeline(TextEncoder(options=options), LogisticRegression())
    grid = GridSearchCV(pipeline, {"textencoder__dim": [4, 6]}, cv=2, error_score="raise")
    assert grid.fit(story, labels).best_score_ > 0.95
    assert grid.best_estimator_[0].model_.dim == grid.best_params_["textencoder__dim"]


def test_a_frame_keeps_the_index_of_the_texts():
    encoder = TextEncoder(ht.WordVectors(["a", "b"], np.eye(2))).set_output(transform="pandas")
    texts = pd.Series(["a", "b"], [7, 3])
    for given in texts, texts.to_frame():
        assert encoder.fit_transform(given).index.tolist() == [7, 3]
