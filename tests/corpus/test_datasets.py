"""Small data sets are stored under the catalogue's names, and read by the real TFDS loader."""

import io
import sys
import tarfile

import conllu
import pytest
import tensorflow_datasets as tfds
from tensorflow_datasets.core.dataset_builders.conll import conllu_dataset_builder

import hilbert_tf as ht

TEXT = tfds.features.Text()
ROWS = """\
1-2\tDogs'll\t_\t_\t_\t_\t_\t_\t_\t_
1\tDogs\tdog\tNOUN\t_\t_\t3\tnsubj\t_\t_
2\t'll\twill\tAUX\t_\t_\t3\taux\t_\t_
2.1\tsoon\tsoon\tADV\t_\t_\t_\t_\t_\t_
3\tbark\tbark\tVERB\t_\t_\t0\troot\t_\t_
"""


@pytest.mark.parametrize(
    ("name", "feature", "text"),
    [
        ("wikipedia/20230601.en", "text", "Red apples\n\nGreen pears"),
        ("wiki40b/en", "text", "\n_START_ARTICLE_\nRed apples_NEWLINE_Green pears"),
        ("lm1b", "text", "Red apples\nGreen pears"),
        ("ag_news_subset", "description", "Red apples\r\nGreen pears"),
        ("imdb_reviews/plain_text", "text", "Red apples<br /><br />Green pears"),
    ],
)
def test_text_sets(tfds_store, arcs, name, feature, text):
    options = tfds_store(
        name, {feature: TEXT, "title": TEXT}, train=[{feature: text, "title": "No"}] * 2
    )
    found = arcs(f"tfds:{name}", context="right", **options)
    assert found == {("apples", "red", None): 2, ("pears", "green", None): 2}


def test_split_and_feature_are_chosen_and_mistakes_named(tfds_store):
    rows = {
        split: [{"title": f"{split} title", "body": "some text"}] for split in ("train", "test")
    }
    options = tfds_store("my_notes", {"title": TEXT, "body": TEXT}, **rows)
    counts = ht.count("tfds:my_notes", tfds_split="test", tfds_feature="title", **options)
    assert counts.words == ["test", "title"]
    with pytest.raises(ht.HilbertError, match="--tfds_feature with one of: body, title"):
        ht.count("tfds:my_notes", **options)
    with pytest.raises(ht.HilbertError, match="no split 'dev'.*train"):
        ht.count("tfds:my_notes", tfds_split="dev", **options)
    with pytest.raises(ht.HilbertError, match="Did you mean wikipedia"):
        ht.count("tfds:wikipedai", **options)


def test_universal_dependencies(tfds_store, arcs):
    names = ["tokens", "text", "lemmas", "head", "deprel"]
    example = conllu_dataset_builder.get_conllu_example(conllu.parse(ROWS)[0], 0, names)
    features = {name: TEXT if name == "text" else tfds.features.Sequence(TEXT) for name in names}
    options = tfds_store("universal_dependencies/en_ewt", features, train=[example] * 3)
    found = arcs("tfds:universal_dependencies/en_ewt", lemmas=True, **options)
    assert found == {("dog", "bark", "nsubj"): 3, ("will", "bark", "aux"): 3}


def test_a_data_set_of_array_records(tfds_store, tmp_path):
    options = tfds_store("notes", {"text": TEXT}, "array_record", train=[{"text": "red fox"}] * 2)
    assert list(tmp_path.rglob("*.array_record*"))
    assert ht.count("tfds:notes", **options).frequencies.tolist() == [2, 2]


@pytest.fixture
def download(tfds_store, tmp_path, monkeypatch):
    """The one file that TFDS gets, whatever it asks for."""
    file = tmp_path / "download.tar.gz"

    def fetch(_, urls):
        return tfds.core.utils.map_nested(lambda url: file, urls)

    for method in "download", "download_and_extract":
        monkeypatch.setattr(tfds.download.DownloadManager, method, fetch)
    return file


def test_the_manuals_data_set_is_prepared_with_no_other_package(download, tmp_path, checkout):
    assert "tfds:imdb_reviews " in (checkout / "docs/corpora.md").read_text("utf-8")
    with tarfile.open(download, "w:gz") as archive:
        for name in "train/pos", "test/neg", "train/unsup":
            (member := tarfile.TarInfo(f"aclImdb/{name}/1_9.txt")).size = 9
            archive.addfile(member, io.BytesIO(b"good film"))
    counts = ht.count("tfds:imdb_reviews", tfds_data_dir=str(tmp_path), min_count=1)
    assert counts.words == ["film", "good"]


def test_a_package_that_tfds_lacks_is_named(download, tmp_path, monkeypatch):
    download.write_text(ROWS)
    monkeypatch.setitem(sys.modules, "conllu", None)
    with pytest.raises(ht.HilbertError, match="Run: pip install conllu\\. Or"):
        ht.count("tfds:universal_dependencies/en_ewt", tfds_data_dir=str(tmp_path))


def test_a_damaged_data_set_is_named(tfds_store, tmp_path):
    options = tfds_store("lm1b", {"text": TEXT}, train=[{"text": "some words"}] * 9)
    record = next(tmp_path.rglob("*.tfrecord*"))
    record.write_bytes(record.read_bytes()[:-9])
    with pytest.raises(ht.HilbertError, match="tfds:lm1b are damaged"):
        ht.count("tfds:lm1b", **options)
