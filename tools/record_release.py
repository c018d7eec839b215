"""Records what a release stores, what that gives, and its names, flags and examples.

Run it in the release's checkout, as `python -m tools.record_release tests/fixtures/release-NAME`.
The tests put the same questions to the stored files, and compare the answers.
"""

import importlib
import inspect
import json
import pickle
import re
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import hilbert_tf as ht
from tools import public

Answers = dict[str, Any]  # arrays, and lists of words

TEXTS = [
    "The red apple falls in New York.",
    "A wild fox barks, and the dogs chased cats!",
    "O’Brien doesn’t like the fox’s energy",
    "O'Brien doesn't like the fox's energy",
    "A ﬁnancial plum",
    "A financial plum",
    "Ребёнок и ёж",
    "ребенок и еж",
    "The pear was terrible.<br /><br />Awful apple",
    "A hungry volcano.[12] The oil[3] runs",
    "Zorvath blorfed the apples",
    "girls eat ripe apples",
    "qqq",
    "",
]
SENTENCES = [["The", "red", "apple", "falls"], ["A", "Zorvath", "fox", ""]]
SUBJECTS = [
    "red ripe sweet apple pear plum falls rots grows",
    "wild hungry sleepy fox dog cat runs jumped barks",
    "zeal courage patience vigour prudence spirit",
    "oil gas coal solar nuclear barrels",
]
TINY: dict[str, Any] = {"dim": 4, "steps": 60}


def counts_answers(counts: ht.Counts) -> Answers:
    answers: Answers = {
        "words": counts.words,
        "relations": counts.relations,
        "groups": counts.groups,
        "frequencies": counts.frequencies,
    }
    for relation in counts.relations:
        answers[f"matrix {relation}"] = counts.matrix(relation).toarray()
    if not counts.relations:
        answers["matrix"] = counts.matrix().toarray()
    for label in counts.groups:
        answers[f"group {label}"] = counts.group(label).frequencies
    if counts.tokens is not None:
        answers["tokens"] = np.concatenate(list(counts.tokens))
    for relation, uses in (counts.nearby or {}).items():
        answers[f"uses {relation}"] = uses
    return answers


def vectors_answers(vectors: ht.WordVectors) -> Answers:
    answers: Answers = {
        "words": vectors.words,
        "word_vectors": vectors.word_vectors,
        "looked up": vectors[vectors.words],
        "tokenize": [vectors.tokenize(text) for text in TEXTS],
    }
    if vectors.geometry is None:
        answers["encode"] = vectors.encode(TEXTS)
    if vectors.subwords:
        answers["unseen"] = vectors[["apples", "ﬁnancially", "o’briens", "ребёнка"]]
    if isinstance(vectors, ht.Embeddings):
        answers |= _model_answers(vectors)
    return answers


def _model_answers(model: ht.Embeddings) -> Answers:
    relation = model.relations[0] if model.relations else None
    words = model.words[:8]
    scores = np.array([model.score(word, words, relation) for word in words])
    if model.context == "symmetric":  # the order of a pair means nothing
        scores = (scores + scores.T) / 2
    answers: Answers = {"vectors": model.vectors, "covectors": model.covectors, "scores": scores}
    for label in model.groups:
        answers[f"group {label}"] = model.group(label).word_vectors
        answers[f"encode in group {label}"] = model.group(label).encode(TEXTS)
    if model.groups:
        answers["changes"] = [change.word for change in ht.compare_groups(model, explain=0)[:5]]
    if model.relations:
        answers["compose amod"] = model.compose("ripe", "apple", "amod")
        answers["compose dobj"] = model.compose("apple", "eat", "dobj")
    if model.language_model is not None:
        layer = ht.layers.ContextualEmbedding.from_pretrained(model, mixed=False)
        answers["states"] = np.asarray(layer(SENTENCES))
    return answers


def network_answers(folder: Path) -> Answers:
    if folder.name.endswith("classifier"):
        return {"labels": ht.apply_classifier(folder, TEXTS)}
    tagged = ht.apply_tagger(folder, TEXTS)
    return {"tags": [[f"{token}/{tag}" for token, tag in sentence] for sentence in tagged]}


def keras_answers(file: Path) -> Answers:
    import keras
    import tensorflow as tf

    importlib.import_module("hilbert_tf.layers")  # which registers them
    network = keras.saving.load_model(file)
    outputs = network([tf.constant(TEXTS), tf.constant(SENTENCES)])
    return {name: np.asarray(output) for name, output in outputs.items()}


def answers_of(path: Path) -> Answers:
    """What a stored file or folder gives. The end of its name tells its kind."""
    if path.name.endswith("counts"):
        return counts_answers(ht.load_counts(path, verify=True))
    if path.name.endswith("model"):
        return vectors_answers(ht.load(path, verify=True))
    if path.suffix == ".keras":
        return keras_answers(path)
    if path.suffix == ".pickle":
        encoder = pickle.loads(path.read_bytes())
        answers = vectors_answers(encoder.model_)
        if encoder.model_.geometry is None:
            answers["transform"] = encoder.transform(TEXTS)
        return answers
    return network_answers(path)


def _records() -> list[dict[str, Any]]:
    """Two eras. In the second, five words have moved to another subject, some more often."""
    random = np.random.default_rng(0)
    moved = {"energy": 1.0, "spirit": 0.8, "plum": 0.6, "barks": 0.45, "coal": 0.3}
    records = []
    for year in range(1900, 1940):
        lines = TEXTS[:-4].copy()
        for _ in range(12):
            number = int(random.integers(len(SUBJECTS)))
            lines.append(" ".join(random.choice(SUBJECTS[number].split(), 6)))
        for number, (word, share) in enumerate(moved.items()):
            has_moved = year >= 1920 and random.random() < share
            subject = SUBJECTS[(number + 1 if has_moved else number) % len(SUBJECTS)]
            lines += [f" {word} ".join(random.choice(subject.split(), 2)) for _ in range(2)]
        records.append({"year": year, "text": "\n".join(lines)})
    return records


def _treebank(file: Path) -> Path:
    random = np.random.default_rng(0)
    scenes = [
        ["girls/girl boys/boy", "ate/eat", "ripe/ripe sweet/sweet", "apples/apple pears/pear"],
        ["dogs/dog cats/cat", "drank/drink", "cold/cold fresh/fresh", "milk/milk water/water"],
    ]
    arcs = ["2\tnsubj", "0\troot", "4\tamod", "2\tdobj"]
    rows = []
    for scene in scenes * 40:
        for number, (choices, arc) in enumerate(zip(scene, arcs, strict=True), 1):
            form, lemma = random.choice(choices.split()).split("/")
            rows.append(f"{number}\t{form}\t{lemma}\t_\t_\t_\t{arc}\t_\t_")
        rows.append("")
    file.write_text("\n".join(rows) + "\n", encoding="utf-8")
    return file


def _store_models(stored: Path, scratch: Path) -> dict[str, ht.Embeddings]:
    records = _records()
    lines = [line for record in records for line in record["text"].splitlines()]
    eras = ht.count(records, group_by="year", group_width=20, phrases=["new york"], subsample=0)
    right = ht.count(lines, context="right", subsample=0, keep_tokens=True)
    treebank = _treebank(scratch / "treebank.conllu")
    typed = ht.count(treebank, context="typed", lemmas=True, composition=True, min_count=1)
    eras.save(stored / "grouped-counts")
    typed.save(stored / "composition-counts")
    models = {
        "grouped": ht.train(eras, **TINY),
        "subword": ht.train(right, subwords=True, subword_buckets=1000, **TINY),
        "bilm": ht.train(right, model="bilm", lstm_tokens=2000, **TINY),
        "composition": ht.train(typed, composition=True, **TINY),
        "gaussian": ht.train(right, model="gaussian", **TINY),
    }
    # As under another backend: a graph is many times the size of these tables.
    with mock.patch("hilbert_tf.model.embeddings.backend_name", return_value="jax"):
        for name, model in models.items():
            model.save(stored / f"{name}-model")
    return models


def _store_encoders(stored: Path, models: dict[str, ht.Embeddings]) -> None:
    plain = ht.WordVectors(models["grouped"].words, models["grouped"].vectors)
    for name, vectors in {**models, "plain": plain}.items():
        encoder = ht.sklearn.TextEncoder(vectors).fit(TEXTS)
        if vectors.geometry is None:  # use fills the caches, which are pickled too
            encoder.transform(TEXTS)
            vectors.induce(["a ripe ___ falls"])
        (stored / f"{name}-encoder.pickle").write_bytes(pickle.dumps(encoder))


def _store_networks(stored: Path, scratch: Path) -> None:
    tags = scratch / "tags.tsv"
    sentences = "The\tDET\nred\tADJ\napple\tNOUN\n\nA\tDET\nfox\tNOUN\nbarks\tVERB\n\n"
    tags.write_text(sentences * 9, encoding="utf-8")
    topics = scratch / "topics.csv"
    rows = "fruit,a red apple in new york\nanimal,a wild fox barks\n"
    topics.write_text("label,text\n" + rows * 9, encoding="utf-8")
    small: dict[str, Any] = {"hidden": 4, "epochs": 8, "patience": 8, "learning_rate": 0.1}
    grouped = stored / "grouped-model"
    encoder = "hf:tests/distilling/teachers/bert"
    ht.tag(grouped, tags, output=stored / "static-tagger", **small)
    ht.tag(stored / "bilm-model", tags, output=stored / "bilm-tagger", **small)
    ht.tag(encoder, tags, output=stored / "encoder-tagger", **small)
    ht.classify(grouped, topics, output=stored / "static-classifier", **small)


def _store_layers(stored: Path, models: dict[str, ht.Embeddings]) -> None:
    import keras

    layers = ht.layers
    texts = keras.Input([], dtype="string")
    tokens = keras.Input([None], dtype="string")
    outputs = {
        "pooled": layers.TextEmbedding.from_pretrained(models["grouped"])(texts),
        "unpooled": layers.TextEmbedding.from_pretrained(models["subword"], pooled=False)(texts),
        "words": layers.DualEmbedding.from_pretrained(models["subword"], mode="concat")(tokens),
        "contextual": layers.ContextualEmbedding.from_pretrained(models["bilm"])(tokens),
        "scores": layers.DualScore.from_pretrained(models["bilm"])([tokens, tokens]),
        "neighbours": layers.NeighbourScores.from_pretrained(models["bilm"], window=1)(tokens),
        "pairs": layers.PairwiseScores.from_pretrained(models["bilm"])(tokens),
    }
    keras.Model([texts, tokens], outputs).save(stored / "layers.keras")


def _names() -> dict[str, list[str] | None]:
    """The arguments of each name in the API reference, as "NAME KIND" with "=" if optional."""
    names: dict[str, list[str] | None] = {}
    for module, things in public.public_names().items():
        if module not in public.MODULES:
            continue
        for name, thing in things.items():
            names[f"{module}:{name}"] = _arguments(thing)
            if inspect.isclass(thing):
                for member_name, member in public.members(thing):
                    names[f"{module}:{name}.{member_name}"] = _arguments(member)
    return names


def _arguments(thing: Any) -> list[str] | None:
    if isinstance(thing, public.PROPERTIES) or public.function_of(thing) is None:
        return None
    arguments = []
    for argument in public.signature(thing).parameters.values():
        mark = "" if argument.default is argument.empty else "="
        arguments.append(f"{argument.name}{mark} {argument.kind.name}")
    return arguments


def _flags() -> dict[str, dict[str, str]]:
    """The type of each flag of each command."""
    commands = {}
    for file in sorted(Path("pipelines").glob("[a-z]*.py")):
        module = importlib.import_module(f"hilbert_tf.pipelines.{file.stem}")
        if hasattr(module, "COMMAND"):
            flags = module.COMMAND.flags
            commands[file.stem] = {name: flags[name].flag_type() for name in flags}
    return commands


def _store_examples(folder: Path) -> None:
    folder.mkdir()
    for page in Path("README.md"), *Path("docs").glob("*.md"):
        blocks = re.findall(r"^```(?:python|sh)\n.*?^```\n", page.read_text("utf-8"), re.S | re.M)
        if any(block.startswith("```python") or "\nhilbert " in block for block in blocks):
            (folder / page.name).write_text("\n".join(blocks), encoding="utf-8")


def _write_json(file: Path, entries: dict[str, Any]) -> None:
    """An entry a line, with numbers to the precision of float32."""

    def listed(array: np.ndarray) -> Any:
        return array.astype(float).round(6).tolist()

    lines = [
        f"{json.dumps(name)}: {json.dumps(value, default=listed, separators=(',', ':'))}"
        for name, value in entries.items()
    ]
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def record(release: Path) -> None:
    stored = release / "stored"
    stored.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        models = _store_models(stored, Path(scratch))
        _store_encoders(stored, models)
        _store_layers(stored, models)
        _store_networks(stored, Path(scratch))
    answers = {path.name: answers_of(path) for path in sorted(stored.iterdir())}
    _write_json(release / "answers.json", answers)
    _write_json(release / "names.json", _names())
    _write_json(release / "flags.json", _flags())
    _store_examples(release / "examples")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
