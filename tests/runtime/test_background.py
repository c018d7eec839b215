import threading

import pytest

import hilbert_tf as ht
from hilbert_tf.corpus import token_store
from hilbert_tf.runtime.background import offering, start_offered_work


def test_offered_work_runs_once_and_only_if_it_is_started():
    done = []
    with offering(lambda: done.append("unasked")):
        pass
    with offering(lambda: done.append("asked")):
        start_offered_work()
        start_offered_work()
    start_offered_work()
    assert done == ["asked"]
    with pytest.raises(ZeroDivisionError), offering(lambda: 1 / 0):
        start_offered_work()


@pytest.mark.parametrize(
    ("options", "is_early"), [({}, True), ({"memory": "2G"}, False), ({"workers": 1}, False)]
)
def test_tensorflow_starts_while_text_is_read_unless_that_would_pass_a_limit(
    story, monkeypatch, tmp_path, options, is_early
):
    threads = []
    monkeypatch.setattr(token_store, "SOME_TOKENS", 1)
    monkeypatch.setattr("hilbert_tf.training.memory_check.machine_memory", lambda: 8 * 10**9)
    monkeypatch.setattr(
        "hilbert_tf.training.train.start_tensorflow",
        lambda workers: threads.append(threading.current_thread()),
    )
    monkeypatch.setattr(ht.Embeddings, "save", lambda *arguments: None)
    ht.train(story, objective="ppmi-svd", dim=4, output=tmp_path / "model", **options)
    assert len(threads) == (1 if is_early else 0)
    assert threading.current_thread() not in threads
