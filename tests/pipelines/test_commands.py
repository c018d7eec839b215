import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from hilbert_tf.pipelines.main import COMMANDS
from scipy import spatial, stats

import hilbert_tf as ht

QUICK = ["--dim=8", "--steps=200"]


def test_the_main_job_in_a_new_process_is_quiet(python, story_file, tmp_path, checkout):
    flags = [f"--corpus={story_file}", f"--output={tmp_path / 'm'}", *QUICK]
    done = python("-m", "pipelines.train", *flags, cwd=checkout)
    assert done.stdout == f"Saved 20 words of 8 dimensions to {tmp_path / 'm'}\n"
    stages = {line.partition(":")[0] for line in done.stderr.splitlines()}
    brief = {"Counting order", "Starting", "Vectors", "Scores", "Texts", "Saving"}
    assert stages - brief == {"Reading", "Counting", "Training"}
    assert "loss" in done.stderr


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("main(['query', '--model_dir', sys.argv[1], 'red'])", "tensorflow numba scipy spacy"),
        ("main(['count', '--corpus', sys.argv[2], '--output=c'])", "tensorflow"),
        ("main(['--help'])", "tensorflow numba spacy"),
    ],
)
def test_light_commands_import_nothing_heavy(python, model_dir, story_file, code, unwanted):
    script = f"import sys; from hilbert_tf.pipelines.main import main; {code}; print(*sys.modules)"
    modules = python("-c", script, model_dir, story_file).stdout.splitlines()[-1].split()
    assert "hilbert_tf" in modules
    assert not set(unwanted.split()) & set(modules)


def test_stored_counts_train_as_the_corpus_does(hilbert, story_file):
    Path("job.flags").write_text(f"--corpus={story_file}\n# a comment\n--context=left\n")
    assert hilbert("count", "--flagfile=job.flags", "--output=counts")[0] == 0
    assert hilbert("train", "--counts=counts", "--output=a", *QUICK)[0] == 0
    assert hilbert("train", "--flagfile=job.flags", "--output=b", *QUICK)[0] == 0
    assert ht.load("a").context == "left"
    np.testing.assert_array_equal(ht.load("a").vectors, ht.load("b").vectors)
    status, _, errors = hilbert("train", "--counts=counts", "--window=2")
    assert status == 1
    assert "counted with --window=5" in errors


def test_query_prints_the_selection_table(hilbert, model, model_dir):
    _, table, _ = hilbert("query", f"--model_dir={model_dir}", "apple", "--topn=2")
    heads, _, row = table.splitlines()
    expected = model.selection_table(["apple"], topn=2)
    assert heads.split() == ["word", "comes", "after", "comes", "before", "similar"]
    assert row.replace(",", "").split() == ["apple", *sum(expected["apple"].values(), [])]
    _, text, _ = hilbert("query", f"--model_dir={model_dir}", "--json", "--topn=2", "apple")
    assert json.loads(text) == expected


def test_words_stay_text_in_a_table(hilbert, random_model):
    random_model(["[bold]x[/]", "[/oops]", ":smile:", "\x1b[2j"]).save("m")
    _, table, _ = hilbert("query", "--model_dir=m", "[/oops]")
    assert all(word in table for word in ["[bold]x[/]", "[/oops]", ":smile:", r"\x1b[2j"])


def test_an_export_evaluates_as_its_model_does(hilbert, random_model):
    (model := random_model(list("abcdefghij"))).save(model_dir := "m")
    pairs = list(itertools.combinations(model.words, 2))
    ratings = np.random.default_rng(0).permutation(len(pairs))
    rows = [f"{a}\t{b}\t{rating}" for (a, b), rating in zip(pairs, ratings, strict=True)]
    Path("sim.tsv").write_text("\n".join([*rows, *(f"zebra\tw{n}\t5" for n in range(5))]))
    cosines = [1 - spatial.distance.cosine(model[a], model[b]) for a, b in pairs]
    score = stats.spearmanr(cosines, ratings).statistic
    hilbert("export", f"--model_dir={model_dir}", "--format=word2vec-binary", "--output=v.bin")
    flags = [f"--model_dir={model_dir},v.bin", "--similarity=*.tsv"]
    assert hilbert("evaluate", *flags)[1].count(f"{score:.3f} (coverage 90%)") == 2
    result = json.loads(hilbert("evaluate", *flags, "--json")[1])["v.bin"]["similarity"]["sim"]
    assert result == pytest.approx({"score": score, "covered": 45, "total": 50, "coverage": 0.9})


def test_the_demo_takes_a_corpus_and_never_replaces_an_earlier_one(hilbert, story_file):
    for folder in "demo", "demo-2":
        status, output, _ = hilbert("demo", f"--corpus={story_file}", *QUICK)
        assert status == 0
        assert "comes after" in output
        assert output.count("___") == 5  # four blanks, and the command that fills more
        assert ht.load(f"saved_models/{folder}").dim == 8


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_a_commands_own_flags(hilbert, command):
    status, output, _ = hilbert(command, "--help")
    assert status == 0
    assert f"Example: hilbert {command}" in output
    assert ("--window" in output) == (command in ("count", "train", "demo", "reproduce"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trian", "Unknown command 'trian'"),
        ("train", "either --corpus or --counts"),
        ("train --corpus=absent", "No such file or folder: absent"),
        ("train --corpus=empty.txt", "corpus is empty"),
        ("train --corpus=latin.txt", "latin.txt, line 1"),
        # Flags and the output are checked first: reading latin.txt would give another message.
        ("train --corpus=latin.txt --dim=0", "--dim must be between"),
        ("train --corpus=latin.txt --dim=big", "--dim=big"),
        ("train --corpus=latin.txt --dims=3", "Unknown command line flag 'dims'"),
        ("train --corpus=latin.txt --flagfile=absent", "absent"),
        ("train --corpus=latin.txt --context=left --model=vector", "cannot fit"),
        ("train --corpus=latin.txt --output=MODEL", "--overwrite"),
        ("train --corpus=latin.txt --output=. --overwrite", "never replaced"),
        ("train --corpus=latin.txt --output=empty.txt/m", "Cannot write"),
        ("train --corpus latin.txt empty.txt", "put a glob in quotes"),
        ("train --corpus=STORY --learning_rate=99 --steps=50", "diverged"),
        ("count --corpus=latin.txt", "--output is required"),
        ("query --model_dir=MODEL", "at least one word"),
        ("query --model_dir=MODEL --topn=0 red", "--topn must be at least 1"),
        ("query --model_dir=. red", "not a hilbert_tf model folder"),
        ("evaluate --model_dir=MODEL", "nothing to evaluate"),
        ("export --model_dir=MODEL --output=v --format=pdf", "--format must be one of"),
    ],
)
def test_a_mistake_gives_a_message_and_leaves_nothing(
    hilbert, tmp_path, model_dir, story_file, arguments, message
):
    Path("empty.txt").touch()
    Path("latin.txt").write_bytes(b"caf\xe9")
    words = arguments.split()
    words = [w.replace("MODEL", str(model_dir)).replace("STORY", str(story_file)) for w in words]
    status, output, errors = hilbert(*words)
    assert (status, output) == (1, "")
    assert message in errors.partition("hilbert: error: ")[2]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty.txt", "latin.txt"]


def test_a_query_says_that_a_word_is_only_guessed(hilbert, model_dir):
    status, table, errors = hilbert("query", f"--model_dir={model_dir}", "--json", "aple")
    assert status == 0 and "Did you mean 'apple'" in errors
    assert "apple" in json.loads(table)["aple"]["similar"]
