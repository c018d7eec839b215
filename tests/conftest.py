import json
import lzma
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import hilbert_tf as ht

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # as when training imports TensorFlow
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

SLOW_FIXTURES = {"browser", "english", "free_port", "python"}


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")


ADJECTIVES = {"fruit": ["red", "ripe", "sweet"], "animal": ["wild", "hungry", "sleepy"]}
NOUNS = {"fruit": ["apple", "pear", "plum"], "animal": ["fox", "dog", "cat"]}
VERBS = {"fruit": ["falls", "rots", "grows"], "animal": ["runs", "jumped", "barks"]}


@pytest.fixture(scope="session")
def story():
    """Lines such as "The red apple falls": fruit and animals never mix."""
    random = np.random.default_rng(0)
    return [
        " ".join(
            [random.choice(["The", "A"])]
            + [random.choice(s[topic]) for s in (ADJECTIVES, NOUNS, VERBS)]
        )
        for topic in random.choice(["fruit", "animal"], 1500)
    ]


@pytest.fixture(scope="session")
def story_file(story, tmp_path_factory):
    path = tmp_path_factory.mktemp("story") / "story.txt"
    path.write_text("\n".join(story), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def story_counts(story):
    return ht.count(story, context="right", subsample=0, tokenizer="whitespace")


@pytest.fixture(scope="session")
def model(story_counts):
    return ht.train(story_counts, dim=12, steps=400)


@pytest.fixture(scope="session")
def model_dir(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "story"
    model.save(folder)
    return folder


@pytest.fixture
def plain_sums(monkeypatch):
    """`induce` without its last step, which comparisons of groups leave out."""
    monkeypatch.setattr("hilbert_tf.texts.inducing.apart_from", lambda vector, _: vector)


SUBJECTS = {
    "character": "zeal courage patience vigour prudence spirit honour firmness",
    "fuel": "oil gas coal solar nuclear imports barrels prices",
    "farms": "wheat corn cattle soil harvest acres cotton barns",
    "war": "army navy troops forts ships officers cannon battle",
    "schools": "pupils teachers books lessons colleges reading classes degrees",
}


@pytest.fixture(scope="session")
def addresses():
    """A made-up address a year. "energy" is a virtue until 1960, and then a fuel."""
    random, records = np.random.default_rng(0), []
    for year in range(1840, 2000):
        subjects = {name: words.split() for name, words in SUBJECTS.items()}
        subjects["character" if year < 1960 else "fuel"].append("energy")
        chosen = random.choice(list(subjects), 20)
        lines = (f"The {' '.join(random.choice(subjects[name], 7))}." for name in chosen)
        party = str(random.choice(["Democratic", "Republican"]))
        records.append({"year": year, "party": party, "text": "\n".join(lines)})
    return records


@pytest.fixture(scope="session")
def addresses_file(addresses, tmp_path_factory):
    path = tmp_path_factory.mktemp("addresses") / "sotu.jsonl.xz"
    path.write_bytes(lzma.compress("\n".join(map(json.dumps, addresses)).encode()))
    return path


@pytest.fixture(scope="session")
def eras_dir(addresses_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "eras"
    options = {"group_by": "year", "group_width": 40, "subsample": 0, "spelling": 0}
    ht.train(addresses_file, dim=12, steps=300, subwords=False, output=folder, **options)
    return folder


@pytest.fixture(scope="session")
def random_model():
    """Makes a model of given words with random tables, without training."""
    from hilbert_tf.model.tables import Tables

    def make(words, dim=6, lowercase=True, context="right", relations=()):
        random, size, kinds = np.random.default_rng(1), len(words), len(relations) or 1

        def normal(*shape):
            return (0.5 * random.normal(size=shape)).astype(np.float32)

        def prior():
            return np.log(random.dirichlet(np.ones(size), kinds)).astype(np.float32)

        typed = {"relation_maps": normal(kinds, dim, dim), "relation_bias": normal(kinds)}
        typed["relation_log_prior"] = np.log(random.dirichlet(np.ones(kinds)))
        tables = Tables(
            *(normal(size, dim), normal(size, dim), normal(size), normal(size)),
            *(prior(), prior(), normal(dim)),
            **(typed if relations else {}),
        )
        metadata = {
            "counts": {"lowercase": lowercase, "context": context, "language": "en"},
            "word_vector": {},
        }
        return ht.Embeddings(words, tables, metadata, relations)

    return make


@pytest.fixture
def hilbert(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder. Returns (status, output, errors)."""
    from hilbert_tf.pipelines.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        try:
            main(list(map(str, arguments)))
            status = 0
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def python(tmp_path):
    """Runs a new interpreter, as a user would, and requires that it succeeds."""

    def run(*arguments, cwd=tmp_path):
        environment = {key: value for key, value in os.environ.items() if not key.startswith("TF_")}
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def library_logging():
    """A command sends the package's log to its own standard error; this undoes that."""
    from hilbert_tf.log import logger

    yield
    logger.handlers, logger.propagate = [], True


@pytest.fixture(scope="session")
def english():
    """spaCy's real English pipeline. CI sets FAIL_ON_SKIP, so that it never goes without."""
    import spacy

    if not spacy.util.is_package("en_core_web_sm"):
        stop = pytest.fail if os.environ.get("FAIL_ON_SKIP") else pytest.skip
        stop("needs spaCy's English parser. Run: python -m spacy download en_core_web_sm")
    return spacy.load("en_core_web_sm")


@pytest.fixture(scope="session")
def as_conllu():
    """Writes sentences given as "form[/lemma]:head:relation ..." as CoNLL-U."""

    def write(*sentences):
        rows = []
        for sentence in sentences:
            for number, token in enumerate(sentence.split(), 1):
                word, head, relation = token.split(":", 2)
                form, _, lemma = word.partition("/")
                rows.append(f"{number}\t{form}\t{lemma or form}\t_\t_\t_\t{head}\t{relation}\t_\t_")
            rows.append("")
        return "\n".join(rows) + "\n"

    return write


@pytest.fixture(scope="session")
def treebank(as_conllu, tmp_path_factory):
    """People eat ripe fruit, and dogs drink cold liquids."""
    random = np.random.default_rng(0)
    scenes = [
        (["girl", "boy"], ["eat"], ["ripe", "sweet"], ["apple", "pear"]),
        (["dog", "cat"], ["drink"], ["cold", "fresh"], ["milk", "water"]),
    ]
    sentences = [
        "{}:2:nsubj {}:0:root {}:4:amod {}:2:dobj .:2:punct".format(*map(random.choice, scene))
        for scene in scenes * 200
    ]
    path = tmp_path_factory.mktemp("treebank") / "treebank.conllu"
    path.write_text(as_conllu(*sentences))
    return path


@pytest.fixture(scope="session")
def typed_dir(treebank, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "typed"
    ht.train(ht.count(treebank, context="typed"), dim=12, steps=600).save(folder)
    return folder


@pytest.fixture(scope="session")
def arcs():
    """Counts a corpus, and returns {(dependent, head, relation): times}."""

    def count(corpus, **options):
        counts = ht.count(corpus, **{"context": "typed", "min_count": 1, "paths": "", **options})
        return {
            (counts.contexts[row], counts.words[column], relation): times
            for relation in counts.relations or [None]
            for (row, column), times in counts.matrix(relation).todok().items()
        }

    return count


@pytest.fixture
def tfds_store(tmp_path, monkeypatch):
    """Stores a small data set as TFDS does, and returns the options that find it."""
    import tensorflow_datasets as tfds
    from tensorflow_datasets.core.utils import gcs_utils

    monkeypatch.setattr(gcs_utils, "_is_gcs_disabled", True)

    def write(name, features, file_format=None, **splits):
        family, _, config = name.partition("/")
        builder = tfds.dataset_builders.store_as_tfds_dataset(
            name=family,
            config=config or None,
            version="1.0.0",
            features=tfds.features.FeaturesDict(features),
            split_datasets={split: list(enumerate(rows)) for split, rows in splits.items()},
            data_dir=tmp_path,
            disable_shuffling=True,
            file_format=file_format,
        )
        assert builder.is_prepared()
        return {"tfds_data_dir": str(tmp_path), "min_count": 1}

    return write


@pytest.fixture(scope="session")
def varied_corpus(as_conllu, tmp_path_factory):
    """A folder of six files of random trees, over many words of very unequal frequency."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("varied")
    for number in range(6):
        labels = ["nsubj", "dobj", "amod", "prep", "pobj", "punct"][number % 2 :]
        sentences = [
            " ".join(
                f"w{word}:{random.integers(at) + 1 if at else 0}:{random.choice(labels)}"
                for at, word in enumerate(random.zipf(1.3, 8) % 900)
            )
            for _ in range(150)
        ]
        (folder / f"{number}.conllu").write_text(as_conllu(*sentences))
    return folder


@pytest.fixture
def stored_bytes(tmp_path_factory):
    """Saves counts, and returns {file name: its bytes}."""

    def stored(counts):
        counts.save(folder := tmp_path_factory.mktemp("stored"))
        files = filter(Path.is_file, folder.rglob("*"))
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}

    return stored


@pytest.fixture(scope="session")
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as server:
            return server.getsockname()[1]

    return find


@pytest.fixture
def without_graphs(monkeypatch):
    """Models are saved as under another backend. Tracing a graph takes most of a save's time."""
    monkeypatch.setattr("hilbert_tf.model.embeddings.backend_name", lambda: "jax")
