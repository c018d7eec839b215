import collections
import contextlib
import subprocess
import sys
import time

import psutil
import pytest
import spacy
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from spacy.training import Example

import hilbert_tf as ht
from hilbert_tf.corpus import parser

LINES = [
    "The hungry girl ate a red apple. Then she drank cold water.",
    "A   small boy eats \u00a0 green apples with his teeth.",
    "The dogs drank some water.",
]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_every_route_gives_spacys_own_arcs(arcs, english, tmp_path, monkeypatch):
    monkeypatch.setattr(parser, "BATCH_CHARACTERS", 10)
    docs = [english(" ".join(line.split())) for line in LINES]
    expected = collections.Counter(
        (token.lemma_.lower(), token.head.lemma_.lower(), token.dep_)
        for doc in docs
        for token in doc
        if token.dep_ not in ("ROOT", "punct")
    )
    assert expected["apple", "eat", "dobj"] == 2
    ht.parse(LINES, tmp_path / "parses", shard_batches=2)
    token_lists = [[token.text for token in doc] for doc in docs]
    for corpus in LINES, token_lists, docs, tmp_path / "parses":
        assert arcs(corpus, lemmas=True, workers=2) == expected


def test_plain_text_goes_to_a_typed_saved_model_in_one_command(english, python, tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(LINES * 5), encoding="utf-8")
    flags = ["--corpus=text.txt", "--context=typed", "--lemmas", "--dim=16", "--steps=1000"]
    python("-m", "hilbert_tf.pipelines.main", "train", *flags, "--output=typed")
    table = ht.load(tmp_path / "typed").selection_table(["eat", "drink"], 1, relation="dobj")
    assert [row["its dependents"] for row in table.values()] == [["apple"], ["water"]]
    loaded = tf.saved_model.load(str(tmp_path / "typed"))
    inputs = {"context": ["apple", "water"], "focal": ["eat"] * 2, "relation": ["dobj"] * 2}
    scores = loaded.signatures["score"](**{k: tf.constant(v) for k, v in inputs.items()})["score"]
    assert scores[0] > scores[1] + 1


def test_a_killed_parse_goes_on_from_its_shards(english, tmp_path, monkeypatch):
    text = tmp_path / "text.txt"
    text.write_text("".join(f"{LINES[0]} It took {n} days.\n" for n in range(3200)))
    flags = [f"--corpus={text}", f"--output={tmp_path / 'parses'}", "--shard_batches=1"]
    command = [sys.executable, "-m", "hilbert_tf.pipelines.main", "parse", "--workers=2", *flags]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not list(tmp_path.glob("parses.partial/[!.]*.shard")):
            assert process.poll() is None
            time.sleep(0.02)
        workers = process.children()
        process.kill()
    psutil.wait_procs(workers, timeout=5)
    for worker in workers:
        with contextlib.suppress(psutil.NoSuchProcess):
            assert worker.status() == psutil.STATUS_ZOMBIE
    assert not (tmp_path / "parses").exists()

    done, parsed, real = len(list(tmp_path.glob("parses.partial/[!.]*.shard"))), [], parser._parse
    with monkeypatch.context() as patch:
        patch.setattr(parser, "_parse", lambda *given: parsed.append(1) or real(*given))
        ht.parse(text, tmp_path / "parses", shard_batches=1, workers=1)
    ht.parse(text, tmp_path / "unbroken", shard_batches=1)
    assert contents(tmp_path / "parses") == contents(tmp_path / "unbroken")
    assert len(parsed) == len(list(tmp_path.glob("parses/*.gz"))) - done
    assert not (tmp_path / "parses.partial").exists()


def test_stored_parses_are_checked_and_guarded(arcs, english, tmp_path, treebank):
    ht.parse(LINES, tmp_path / "parses")
    with pytest.raises(FileExistsError, match="--overwrite"):
        ht.parse(LINES, tmp_path / "parses")
    with pytest.raises(ht.HilbertError, match="already parsed"):
        ht.parse(treebank, tmp_path / "again")
    next(tmp_path.glob("parses/*.gz")).unlink()
    with pytest.raises(ht.HilbertError, match="is missing"):
        arcs(tmp_path / "parses")
    (tmp_path / "mine.partial").mkdir()
    (tmp_path / "mine.partial" / "notes.txt").touch()
    with pytest.raises(FileExistsError, match="holds other files"):
        ht.parse(LINES, tmp_path / "mine")


def test_any_pipeline_with_a_parser_works(arcs, tmp_path):
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("de")
    nlp.to_disk(tmp_path / "blank")
    nlp.add_pipe("parser", config={"min_action_freq": 1})
    parse = {"heads": [1, 1, 1], "deps": ["sb", "ROOT", "oa"]}
    examples = [Example.from_dict(nlp.make_doc("Hunde mögen Knochen"), parse)]
    nlp.initialize(lambda: examples)
    for _ in range(20):
        nlp.update(examples)
    nlp.to_disk(tmp_path / "de")
    found = arcs(["Hunde mögen Knochen"], spacy_model=str(tmp_path / "de"))
    assert found == {("hunde", "mögen", "sb"): 1, ("knochen", "mögen", "oa"): 1}
    with pytest.raises(ht.HilbertError, match="has no parser"):
        arcs(LINES, spacy_model=str(tmp_path / "blank"))
    with pytest.raises(ht.HilbertError, match="--language=fr, but"):
        arcs(LINES, spacy_model=str(tmp_path / "de"), language="fr")


def test_a_missing_model_gives_the_command_that_installs_it(arcs):
    with pytest.raises(ht.HilbertError, match="python -m spacy download xx_absent_sm"):
        arcs(LINES, spacy_model="xx_absent_sm")


@given(st.text("ab. \n", max_size=80), st.integers(1, 30))
def test_long_lines_are_cut_the_same_however_they_arrive(monkeypatch, text, block):
    monkeypatch.setattr(parser, "LONGEST_TEXT", 9)
    text += "\n"
    whole = sum(parser.batches([text.encode()]), [])
    assert (
        sum(parser.batches(text[at : at + block].encode() for at in range(0, len(text), block)), [])
        == whole
    )
    assert all(0 < len(piece) <= 9 for piece in whole)
    assert "".join("".join(whole).split()) == "".join(text.split())


def test_long_token_lists_are_cut_too():
    assert [len(tokens) for batch in parser.batches([[["a"] * 4500]]) for tokens in batch] == [
        2000,
        2000,
        500,
    ]


def test_white_space_tokens_are_kept_and_a_mixed_corpus_is_noted(
    arcs, english, treebank, tmp_path, caplog
):
    (tmp_path / "text.txt").write_text("She ate a well-known apple")
    found = arcs([treebank, tmp_path / "text.txt"], tokenizer="whitespace")
    assert "well-known" in {dependent for dependent, _, _ in found}
    assert "mixes parsed files with plain text" in caplog.text
