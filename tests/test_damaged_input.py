"""Every reader, given a damaged file, returns a result or raises a message: nothing else."""

import contextlib
import gzip
import io
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hilbert_tf as ht
from hilbert_tf.downstream.labelled_texts import read_table
from hilbert_tf.downstream.options import ClassifyOptions
from hilbert_tf.downstream.tagged_files import read_tagged
from hilbert_tf.evaluation.analogy_files import read_analogies
from hilbert_tf.evaluation.entailment import read_entailments
from hilbert_tf.evaluation.rated_pairs import read_rated_pairs

TEXT = b"red apples fall\nwild dogs run\n"
CONLL = (
    b"# a\n1\tdogs\tdog\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\trun\trun\tVERB\t_\t_\t0\troot\t_\t_\n\n" * 2
)
PIECES = [
    b"",
    b"\0",
    b"\xff",
    b"\n",
    b"\r",
    b"\t",
    b" ",
    b'"',
    b",",
    b"-",
    b"9" * 12,
    b"1e999",
    b"{",
    b"/",
]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 1, 3, 999]), st.sampled_from(PIECES)),
    min_size=1,
    max_size=3,
)


def zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.txt"), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def counter(**options):
    settings = {"tokenizer": "whitespace", "min_count": 1, "workers": 1, **options}
    return lambda file: ht.count(file, **settings).matrix(*["nsubj"][: "lemmas" in options]).sum()


READERS = {
    "a.txt": (TEXT, counter()),
    "a.txt.gz": (gzip.compress(TEXT, mtime=0), counter()),
    "a.zip": (zipped(TEXT), counter()),
    "a.jsonl": (b'{"text": "red apples"}\n{"text": "wild dogs"}\n', counter()),
    "a.csv": (b'id,text\n1,"red, apples"\n2,wild dogs\n', counter(text_field="text")),
    "a.conllu": (CONLL, counter(context="typed", lemmas=True)),
    "pairs.csv": (b"cue,response,count\nred,apple,3\nwild,dog,0.5\n", counter(context="pairs")),
    "vectors.txt": (b"2 2\nred 0.5 1\ndog -1 2e-1\n", ht.load_vectors),
    "vectors.bin": (b"1 2\nred " + np.float32([0.5, 1]).tobytes() + b"\n", ht.load_vectors),
    "rated.tsv": (b"red\tapple\t9.5\nwild\tdog\t1\n", read_rated_pairs),
    "wide.csv": (b",a,b,score,sd\n0,red,apple,9.5,1\n1,wild,dog,1,2\n", read_rated_pairs),
    "sts.tsv": (b'A "red" one.\tAn apple\t4\n', lambda file: read_rated_pairs(file, True)),
    "google.txt": (b": colours\nred apple wild dog\na b c d\n", read_analogies),
    "bats.txt": (b"red\tapple/pear\nwild\tdog\n", read_analogies),
    "bless.tsv": (b"dog\tanimal\thyper\ndog\tcat\tcoord\n", read_entailments),
    "tags.tsv": (b"red\tADJ\napple\tNOUN\n\ndog\tNOUN\n", lambda file: read_tagged(file, "upos")),
    "tags.conllu": (CONLL, lambda file: read_tagged(file, "upos")),
    "texts.csv": (
        b'label,text\nfruit,"a, pear"\nbeast,a dog\n',
        lambda file: read_table(file, ClassifyOptions()),
    ),
}


def damaged(data, edits):
    for share, length, piece in edits:
        at = int(share * len(data))
        data = data[:at] + piece + data[at + length :]
    return data


@pytest.mark.parametrize("name", READERS)
def test_a_reader_gives_a_result_or_a_message(tmp_path, name):
    (data, read), file = READERS[name], tmp_path / name
    file.write_bytes(data)
    whole = read(str(file))

    @given(EDITS)
    def check(edits):
        file.write_bytes(changed := damaged(data, edits))
        with contextlib.suppress(ht.HilbertError):
            result = read(str(file))
            if name.endswith((".gz", ".zip")):  # their checksums leave no excuse
                assert result == whole
            if name == "a.txt" and changed.isascii():
                lines = [line.split() for line in changed.decode().splitlines()]
                assert result == read(iter(lines))

    assert whole
    check()


@pytest.mark.parametrize("kind", ["counts", "model"])
def test_any_changed_byte_of_a_stored_folder_is_named(tmp_path, story_counts, model_dir, kind):
    folder, random = tmp_path / "stored", np.random.default_rng(0)
    story_counts.save(folder) if kind == "counts" else shutil.copytree(model_dir, folder)
    for file in [path for path in folder.rglob("*") if path.is_file()]:
        whole = file.read_bytes()
        for at in random.integers(len(whole), size=40 if file.name == "metadata.json" else 3):
            file.write_bytes(whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :])
            with pytest.raises(ht.HilbertError, match=f"{file.name}|is not a hilbert_tf"):
                (ht.load_counts if kind == "counts" else ht.load)(folder)
        file.write_bytes(whole)
