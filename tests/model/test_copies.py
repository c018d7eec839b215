"""A copy of a model is of sound numbers, keeps each part or says so, and replaces no only copy."""

import pickle
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import hilbert_tf as ht

STORED = Path(__file__).parents[1] / "fixtures" / "release-2360dab" / "stored"
QUICK = {"dim": 4, "steps": 2}

pytestmark = pytest.mark.usefixtures("without_graphs", "in_an_empty_folder")


@pytest.fixture
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def copied(name):
    return shutil.copytree(STORED / name, Path(name))


def flip_a_bit(file):
    """The lowest of the last number, which stays finite."""
    content = bytearray(file.read_bytes())
    content[-4] ^= 1
    file.write_bytes(content)


@pytest.fixture
def unread(monkeypatch):
    """Opening a folder reads none of its arrays, as if each were large."""
    monkeypatch.setattr("hilbert_tf.io.storage.ALWAYS_CHECKED_BYTES", 0)


def labelled(name, rows):
    Path(name).write_text(rows * 9)
    return name


def started_from(model, **options):
    return ht.train(ht.load_counts(STORED / "grouped-counts"), start_from=model, **QUICK, **options)


COPIES = {
    "save": lambda model: model.save("out"),
    "pickle": pickle.dumps,
    "export": lambda model: ht.export_vectors(model, "out"),
    "transform": lambda model: ht.transform(model, centre=True),
    "with_words": lambda model: model.with_words({"mango": [1, 2, 3, 4]}),
    "group": lambda model: model.group("1900"),
    "to_gensim": lambda model: model.to_gensim(),
    "start_from": lambda model: started_from(model, output="out"),
    "encode_corpus": lambda model: ht.encode_corpus(model, ["a red apple"], "out.npy"),
    "tag": lambda model: ht.tag(model, labelled("t.tsv", "red\tA\nfox\tN\n\n"), epochs=1),
    "classify": lambda model: ht.classify(model, labelled("c.tsv", "A\tred\nN\tfox\n"), epochs=1),
    "layer": lambda model: ht.DualEmbedding.from_pretrained(model),
}


@pytest.mark.usefixtures("unread")
@pytest.mark.parametrize("way", COPIES)
def test_a_model_that_was_loaded_unread_is_verified_before_it_is_copied(way):
    folder = copied("grouped-model")
    flip_a_bit(folder / "assets.extra" / "word_vectors.npy")
    model = ht.load(folder)
    with pytest.raises(ht.HilbertError, match="word_vectors.npy .* checksum has changed"):
        COPIES[way](model)
    assert not list(Path().glob("out*"))


@pytest.mark.usefixtures("unread")
def test_a_damaged_part_is_found_by_path_and_after_its_folder_has_gone():
    folder = copied("grouped-model")
    flip_a_bit(folder / "assets.extra" / "groups" / "to_vector.npy")
    model = ht.load(folder)
    for call in started_from, lambda path: ht.load_vectors(path, limit=5):
        with pytest.raises(ht.HilbertError, match="to_vector.npy .* checksum"):
            call(folder)
    shutil.rmtree(folder)
    with pytest.raises(ht.HilbertError, match="to_vector.npy .* checksum"):
        model.save("out")


@pytest.mark.usefixtures("unread")
@pytest.mark.parametrize("file", ["shard-0000.data.npy", "tokens.npy", "groups/ends.npy"])
@pytest.mark.parametrize(
    "use",
    [lambda c: c.save("out"), pickle.dumps, lambda c: c + c, lambda c: ht.train(c, **QUICK)],
    ids=["save", "pickle", "add", "train"],
)
def test_counts_that_were_loaded_unread_are_verified_before_they_are_used(file, use):
    folder = copied("grouped-counts")
    flip_a_bit(folder / file)
    with pytest.raises(ht.HilbertError, match=f"{file} .* checksum has changed"):
        use(ht.load_counts(folder))


@pytest.mark.parametrize("number", [np.nan, np.inf])
@pytest.mark.parametrize("way", ["save", "export", "start_from", "encode_corpus"])
def test_nothing_that_is_not_finite_is_written(random_model, number, way):
    model = random_model(["red", "apple", "fox"], dim=4, context="symmetric")
    model.vectors[1, 2] = number
    with pytest.raises(ht.HilbertError, match="not finite"):
        COPIES[way](model)
    assert not list(Path().glob("out*"))


def test_groups_are_carried_through_new_words():
    model = ht.load(STORED / "grouped-model")
    model.with_words({"mango": ["a ripe mango falls"]}).save("out")
    grown = ht.load("out")
    for label in model.groups:
        np.testing.assert_allclose(grown.group(label)[model.words], model.group(label)[model.words])
        np.testing.assert_array_equal(grown.group(label)["mango"], grown["mango"])
    assert ht.compare_groups(grown, explain=0)[0].word == "energy"


@pytest.mark.parametrize("options", [{"centre": True}, {"remove_top": 1}, {"dim": 2}], ids=str)
def test_a_transform_moves_each_group_as_it_moves_the_whole(options):
    folder = copied("grouped-model")
    model = ht.load(folder)
    ht.transform(folder, **options).save(folder, overwrite=True)
    new = ht.load(folder)

    def with_ones(vectors):
        return np.pad(vectors.word_vectors, ((0, 0), (0, 1)), constant_values=1)

    affine, *_ = np.linalg.lstsq(with_ones(model), new.word_vectors, rcond=None)
    for label in model.groups:
        expected = with_ones(model.group(label)) @ affine
        assert np.abs(expected - new.word_vectors).max() > 0.05
        np.testing.assert_allclose(new.group(label).word_vectors, expected, atol=0.005)


def test_lstms_and_composition_are_carried_through_new_words():
    mango = {"mango": [1, 2, 3, 4]}
    assert ht.load(STORED / "bilm-model").with_words(mango).language_model is not None
    typed = ht.load(STORED / "composition-model")
    phrase = "ripe", "apple", "amod"
    np.testing.assert_array_equal(typed.with_words(mango).compose(*phrase), typed.compose(*phrase))


def test_subwords_are_carried_through_every_copy():
    folder = STORED / "subword-model"
    model = ht.load(folder)
    counts = ht.count(
        ["a red apple falls"] * 9, context="right", subsample=0, tokenizer="whitespace"
    )
    for copy in (
        model.with_words({"mango": [1, 2, 3, 4]}),
        ht.transform(model, dim=2),
        ht.transform(STORED / "bilm-model", model),
        ht.load_vectors(folder, limit=20),
        ht.train(counts, start_from=model, **QUICK),
    ):
        assert copy["apples"].any()


def grown(folder):
    return ht.load(folder).with_words({"mango": [1, 2, 3, 4]})


LOSSES = {
    "transform": ("bilm", "LSTMs", lambda folder: ht.transform(folder, remove_top=1)),
    "two steps": ("bilm", "LSTMs", lambda folder: ht.transform(grown(folder), remove_top=1)),
    "composition": ("composition", "composition", lambda folder: ht.transform(folder, centre=True)),
    "reduced": ("composition", "relations", lambda folder: ht.transform(folder, dim=2)),
    "geometry": ("gaussian", "geometry", ht.transform),
    "joined": ("grouped", "groups", lambda folder: ht.transform(STORED / "bilm-model", folder)),
    "limit": (
        "grouped",
        "groups",
        lambda folder: ht.transform(ht.load_vectors(folder, 9).with_words({"mango": [1, 2, 3, 4]})),
    ),
    "start_from": (
        "grouped",
        "groups",
        lambda folder: ht.train(["a red apple falls"] * 9, subsample=0, start_from=folder, **QUICK),
    ),
}


@pytest.mark.parametrize("way", LOSSES)
def test_a_copy_that_loses_something_says_so_and_does_not_replace_its_source(way, caplog):
    name, lost, make = LOSSES[way]
    folder = copied(f"{name}-model")
    make(folder).save("elsewhere")
    assert lost in caplog.text
    with pytest.raises(FileExistsError, match=f"would delete its .*{lost}"):
        ht.load("elsewhere").save(folder, overwrite=True)
    make(folder).save("elsewhere", overwrite=True)
    ht.load("elsewhere").save(copied("subword-model"), overwrite=True)


def test_commands_do_not_replace_the_only_copy_of_a_part(hilbert, monkeypatch):
    monkeypatch.setattr("hilbert_tf.training.train.trained_model", None)  # refused before training
    Path("news.txt").write_text("a red apple falls\n" * 9)
    bilm, grouped = copied("bilm-model"), copied("grouped-model")
    for command, folder in {
        f"transform --model_dir={bilm} --remove_top=1": bilm,
        f"export --model_dir={grouped} --group=1900 --format=savedmodel": grouped,
        f"train --corpus=news.txt --subsample=0 --start_from={grouped}": grouped,
    }.items():
        status, _, errors = hilbert(*command.split(), f"--output={folder}", "--overwrite")
        assert (status, "would delete its" in errors) == (1, True), errors
    assert ht.load(bilm).language_model is not None
    assert ht.load(grouped).groups == ["1900", "1920"]


def test_a_run_that_fits_the_part_anew_may_replace_its_start():
    folder = copied("grouped-model")
    started_from(folder, output=folder, overwrite=True)
    assert ht.load(folder).metadata["training"]["steps"] == 2
    assert ht.load(folder).groups == ["1900", "1920"]


def test_adding_the_graph_in_place_keeps_every_part():
    folder = copied("bilm-model")
    before = ht.load(folder).language_model.biases
    ht.export_vectors(folder, format="savedmodel")
    np.testing.assert_array_equal(ht.load(folder).language_model.biases, before)


def test_new_words_take_no_memory_for_each_old_one(random_model):
    model = random_model([f"old{number}" for number in range(10_000)], dim=4)
    model.metadata["counts"]["tokenizer"] = "whitespace"

    def peak_bytes(count):
        words = {f"new{number}": [1, 2, 3, number] for number in range(count)}
        tracemalloc.start()
        model.with_words(words)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    model.with_words({"first": [1, 2, 3, 4]})  # which fills the caches
    assert peak_bytes(400) - peak_bytes(150) < 250 * 8_000  # a whole sort is 80,000 a word
