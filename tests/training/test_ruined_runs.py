import re

import pytest

import hilbert_tf as ht
from hilbert_tf.training.spectral import svd


@pytest.mark.parametrize("model", ["gaussian", "poincare"])
def test_a_ruined_geometry_is_not_saved(story_counts, tmp_path, model):
    with pytest.raises(ht.HilbertError, match="diverged.*--learning_rate"):
        ht.train(story_counts, model=model, learning_rate=1e6, steps=10)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"l2": 10, "steps": 300}, "--l2"),
        ({"learning_rate": 1e-9, "steps": 10}, "--learning_rate"),
        ({"learning_rate": 1e-9, "steps": 10, "model": "poincare"}, "--learning_rate"),
        ({"steps": 300}, None),
        ({"steps": 10, "model": "gaussian"}, None),
    ],
)
def test_a_run_that_learns_nothing_says_so(story_counts, caplog, options, remedy):
    ht.train(story_counts, dim=8, **options)
    assert ("learnt nothing" in caplog.text) == bool(remedy)
    assert (remedy or "") in caplog.text


def test_text_with_nothing_to_learn_is_refused_under_the_defaults(tmp_path):
    every_pair = [[one, other] for one in "abc" for other in "abc"] * 200
    with pytest.raises(ht.HilbertError, match="learnt nothing.*Give more text"):
        ht.train(every_pair, subsample=0, output=tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_advice_on_memory_can_be_followed(hilbert, story_counts, monkeypatch):
    def exhausted(*arguments):
        raise MemoryError

    story_counts.save("counts")
    command = "train", "--counts=counts", "--objective=ppmi-svd"
    with monkeypatch.context() as patch:
        patch.setattr(svd, "truncated_svd", exhausted)
        advised = re.findall(r"--\w+", hilbert(*command)[2].partition("Out of memory")[2])
    assert "--dim" in advised
    assert hilbert(*command, *(f"{flag}=2" for flag in advised))[0] == 0
