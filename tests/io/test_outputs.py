"""Where an output may go, what a failed write says, and what opening a folder reads."""

import contextlib
import errno
import os
import resource
import socket
import zlib
from pathlib import Path

import numpy as np
import pytest

import hilbert_tf as ht

URL = "cloud://bucket/out"  # a scheme that no library would follow


@pytest.fixture
def offline(monkeypatch, tmp_path):
    def refuse(*arguments, **options):
        pytest.fail("an output reached for the network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "count --corpus=absent",
        "train --corpus=absent",
        "parse --corpus=absent",
        "export --model_dir=absent",
        "export --model_dir=absent --format=spacy",
        "transform --model_dir=absent",
        "report --model_dir=absent",
        "encode --model_dir=absent --corpus=absent",
        "classify --model_dir=absent --train=absent",
        "tag --model_dir=absent --train=absent",
        "distil --teacher=./absent --corpus=absent",
        "demo --corpus=absent",
    ],
)
def test_a_url_is_refused_as_an_output_before_any_work(hilbert, offline, tmp_path, command):
    status, _, errors = hilbert(*command.split(), f"--output={URL}.npy")
    assert (status, "is a URL" in errors) == (1, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("url", [URL, Path(URL)], ids=str)
def test_a_url_is_no_folder_in_python(offline, tmp_path, story_counts, url):
    for call in (
        lambda: story_counts.save(url),
        lambda: ht.count(["a b"] * 9, work_dir=url),
        lambda: ht.train(story_counts, work_dir=url),
        lambda: ht.load(url),
    ):
        with pytest.raises(ht.HilbertError, match="is a URL"):
            call()
    assert not list(tmp_path.iterdir())


@contextlib.contextmanager
def files_limited_to(size):
    """As `ulimit -f` does."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_a_failed_write_while_counting_is_one_line(hilbert, story_file, tmp_path):
    flags = f"--corpus={story_file}", "--tokenizer=whitespace"
    assert hilbert("count", *flags, "--output=whole")[0] == 0
    with files_limited_to(10_000):
        status, _, errors = hilbert("count", *flags, "--output=out")
    (line,) = errors.splitlines()
    assert status == 1
    assert f"Cannot write {tmp_path / 'out'}" in line
    assert os.strerror(errno.EFBIG) in line


@pytest.mark.parametrize("limit", [2000, 20_000], ids=["in a small array", "in the graph"])
def test_a_failed_save_names_the_folder_and_the_cause(random_model, tmp_path, limit):
    model = random_model([f"w{number}" for number in range(100)])
    with files_limited_to(limit), pytest.raises(OSError) as failure:
        model.save(tmp_path / "m")
    assert str(failure.value).startswith(f"Cannot write {tmp_path / 'm'}: File too large.")
    assert failure.value.errno == errno.EFBIG
    assert not list(tmp_path.iterdir())


def test_opening_reads_no_large_array_unless_asked(random_model, tmp_path, monkeypatch):
    monkeypatch.setattr("hilbert_tf.model.embeddings.backend_name", lambda: "jax")  # no graph
    model = random_model([f"w{number}" for number in range(4000)], dim=100)
    model.save(folder := tmp_path / "m")
    read, crc32 = [], zlib.crc32
    monkeypatch.setattr(
        zlib, "crc32", lambda data, so_far: read.append(len(data)) or crc32(data, so_far)
    )
    np.testing.assert_array_equal(ht.load(folder)["w7"], model["w7"])
    assert sum(read) < model.vectors.nbytes / 4

    whole = (file := folder / "assets.extra" / "vectors.npy").read_bytes()
    file.write_bytes(whole[:-1])
    with pytest.raises(ht.HilbertError, match="vectors.npy is truncated"):
        ht.load(folder)
    file.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    for call in (
        lambda: ht.load(folder, verify=True),
        lambda: ht.export_vectors(folder, tmp_path / "v.txt"),
        lambda: ht.transform(folder),
    ):
        with pytest.raises(ht.HilbertError, match="vectors.npy .* checksum"):
            call()
