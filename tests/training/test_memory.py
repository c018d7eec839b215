"""--memory bounds the process, or the run is refused at once."""

import sys

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.runtime import memory
from hilbert_tf.training import memory_check

RUNS = [
    {},
    {"model": "bilm"},
    {"objective": "cbow", "group_by": "file"},
    {"objective": "ppmi-svd"},
    {"model": "gaussian"},
]

# It takes the limit that each refusal names, until the run is let through.
AT_THE_LEAST_LIMIT = """
import re, sys
import hilbert_tf as ht
from hilbert_tf.runtime.memory import parse_size

options, limit = eval(sys.argv[1]), 300_000_000
while True:
    try:
        ht.train("counts", memory=str(limit), output="model", steps=3, **options)
        break
    except ht.HilbertError as error:
        named = parse_size(re.search(r"needs about (\\S+[MG])", str(error))[1])
        limit = max(named, limit + 20_000_000)
print(limit, 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
"""


@pytest.mark.parametrize("options", RUNS, ids=str)
def test_a_limit_below_the_program_is_refused_before_reading(options, tmp_path):
    with pytest.raises(ht.HilbertError, match="600M is too little.*TensorFlow included"):
        ht.train("no-such-file.txt", memory="600M", output=tmp_path / "model", **options)
    assert not list(tmp_path.iterdir())


def test_a_run_that_never_imports_tensorflow_is_not_charged_for_it(story_counts):
    assert ht.train(story_counts, memory="600M", objective="ppmi-svd", dim=4).dim == 4


@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read from /proc")
@pytest.mark.parametrize("options", [{"objective": "cbow"}, {"model": "bilm", "lstm_tokens": 4000}])
def test_the_least_limit_that_is_accepted_holds(python, tmp_path, options):
    random = np.random.default_rng(0)
    lines = np.char.add("w", random.integers(3000, size=(4000, 20)).astype(str)).tolist()
    ht.count(lines, group_by=[0, 1] * 2000, subsample=0).save(tmp_path / "counts")
    limit, peak = map(int, python("-c", AT_THE_LEAST_LIMIT, repr(options)).stdout.split())
    assert limit / 2 < peak <= limit


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"subwords": True, "subword_buckets": 3 * 10**6}, "--subword_buckets"),
        ({"model": "bilm", "lstm_size": 4096}, "--lstm_size"),
    ],
)
def test_a_refusal_names_the_largest_need(story, options, remedy):
    with pytest.raises(ht.HilbertError, match=f"but --memory allows 2.0G. Lower {remedy}"):
        ht.train(story, memory="2G", **options)


def test_without_a_limit_the_machine_is_one(story_counts):
    with pytest.raises(ht.HilbertError, match="but this machine has"):
        ht.train(story_counts, dim=4096, subwords=True, subword_buckets=2**31 - 1)


def test_what_the_run_takes_is_counted_and_what_its_caller_held_is_not(story_counts, monkeypatch):
    options = {"memory": "2G", "objective": "ppmi-svd", "dim": 4}
    monkeypatch.setattr(memory_check, "resident_memory", lambda: 9e9)
    ht.train(story_counts, **options)
    sizes = iter([9e9, 9e9, 11e9])
    monkeypatch.setattr(memory_check, "resident_memory", lambda: next(sizes))
    with pytest.raises(ht.HilbertError, match=r"about 2\.4G"):
        ht.train(story_counts, **options)


def test_counts_are_given_back_near_the_limit_and_give_the_same_model(
    story_counts, tmp_path, monkeypatch
):
    story_counts.save(tmp_path / "counts")
    released, real = [], ht.Counts.release
    monkeypatch.setattr(ht.Counts, "release", lambda counts: released.append(real(counts)))
    monkeypatch.setattr(memory, "resident_memory", lambda: 1.9e9)
    streamed = ht.train(tmp_path / "counts", memory="2G", dim=6, steps=20)
    assert len(released) > 20
    np.testing.assert_array_equal(streamed.vectors, ht.train(story_counts, dim=6, steps=20).vectors)
