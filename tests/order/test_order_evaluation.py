import json
import math
from pathlib import Path

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.evaluation.completion_files import Question, read_completion
from hilbert_tf.evaluation.result import Result
from hilbert_tf.evaluation.substitution import gap, read_uses

CHOICES = [
    Question("The red ___ falls, then", "pear", ["fox", "pear"]),
    Question("A ___ fox", "wild", ["runs", "wild"]),
]


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return str(tmp_path / name)

    return written


@pytest.fixture
def semeval(write):
    write(
        "ls.gold", "\nred.a 1 :: ripe 3;sweet 1;dark red 2;\nred.a.n 2 :: wild 1;\nred.a 3 :: a b 1"
    )
    rows = ["red.a\t1\t1\tthe red apple", 'red.a.n\t2\t2\t" the red fox "', "red.a\t3\t0\tred"]
    return write("ls-trial.tsv", "\n".join(rows))


def test_gap_by_hand():
    votes = {"a": 3, "b": 1}
    assert gap(["a", "b", "x"], votes) == 1
    assert gap(["b", "x", "a"], votes) == pytest.approx((1 / 1 + 4 / 3) / (3 / 1 + 4 / 2))


def test_semevals_layout(semeval, write):
    first, second, _ = read_uses(semeval)
    assert (first.word, first.votes) == ("red", {"ripe": 3, "sweet": 1})
    assert (second.word, second.candidates) == ("red", ["ripe", "sweet", "wild"])
    write("ls.candidates", "red.a::zork;ripe;well-lit\n")
    assert read_uses(semeval)[0].candidates == ["ripe", "sweet", "zork"]


def test_substitutes_are_scored_in_either_layout(ordered, semeval, write):
    found = ht.evaluate(ordered, substitution=Path(semeval).parent)["substitution"]
    gaps = []
    cosine_gaps = []
    for use in read_uses(semeval)[:2]:
        ranked = ordered.substitutes(use.text, at=use.place, candidates=use.candidates)
        gaps.append(gap([word for word, _ in ranked], use.votes))
        alike = sorted(use.candidates, key=lambda word: -ordered.similarity(word, "red"))
        cosine_gaps.append(gap(alike, use.votes))
    assert found == {
        "ls-trial": Result(pytest.approx(np.mean(gaps)), 2, 3),
        "ls-trial by cosine alone": Result(pytest.approx(np.mean(cosine_gaps)), 2, 3),
    }
    rows = 'Text,Word,Substitutes\nthe red apple,red,ripe 3;sweet\n""" the red fox """,red,wild\n'
    own = ht.evaluate(ordered, substitution=write("own.csv", rows))["substitution"]
    assert own["own"].score == found["ls-trial"].score


@pytest.mark.parametrize(
    "text",
    [
        "The red ___ falls, then\tpear\tfox\nA ___ fox\twild\truns\n",
        'id,question,a),b),answer\n1,"The red ___ falls, then",fox,pear,b\n2,A ___ fox,wild,runs,A',
        "Quiz\n\nAnswer;Text;Choices\npear;The red ___ falls, then;fox\nwild;A ___ fox;wild|runs",
        "\n".join(json.dumps(question._asdict()) for question in CHOICES),
    ],
)
def test_questions_as_they_are_saved(write, text):
    assert read_completion(write("cloze.txt", text)).questions == CHOICES


def test_choices_are_scored_where_all_are_known(ordered, write):
    rows = ["The red ___ falls\tpear\tfox", "A wild ___\tthe\tfox", "A ___ fox\twild\tzork"]
    found = ht.evaluate(ordered, completion=write("cloze.tsv", "\n".join(rows)))["completion"]
    assert found["cloze"] == Result(0.5, 2, 3)
    assert found["cloze by topic alone"].covered == 2


def test_open_blanks_and_running_text_are_scored_as_fill_fills_them(ordered, write):
    words = ["The", "red", "zork", "falls"]
    texts = [" ".join([*words[:at], "___", *words[at + 1 :]]) for at in range(4)]
    ranks = []
    log_probs = []
    for at in 0, 1, 3:
        filled = dict(ordered.fill(texts[at], topn=None))
        ranks.append(list(filled).index(words[at].lower()))
        log_probs.append(math.log(filled[words[at].lower()]))
    expected = {
        "held": np.mean(np.array(ranks) == 0),
        "held in the top 10": np.mean(np.array(ranks) < 10),
        "held perplexity": math.exp(-np.mean(log_probs)),
    }
    table = "\n".join(map("\t".join, zip(texts, words, strict=True)))
    for file in write("held.tsv", table), write("held.txt", "\n" + " ".join(words)):
        assert ht.evaluate(ordered, completion=file)["completion"] == {
            name: Result(pytest.approx(score, rel=1e-4), 3, 4) for name, score in expected.items()
        }


def test_the_last_item_is_predicted(ordered, write):
    third = ordered.predict_next("the red", exclude_seen=True)[2][0]
    lines = f"the red {third}\n\nthe red zork\nalone\n"
    assert ht.evaluate(ordered, next=write("last.txt", lines))["next"] == {
        "last": Result(0.5, 2, 3),
        "last nDCG": Result(0.25, 2, 3),
    }
    found = ht.evaluate(ordered, next=write("last.txt", "apple the red apple"))["next"]
    assert (found["last"].score, found["last with repeats"].score) == (0, 1)


def test_models_without_order_stand_beside_one_with_it(model, model_dir, semeval, write, hilbert):
    ht.export_vectors(model, "plain.vec")
    text = write("held.txt", "the red apple")
    tasks = f"--substitution={semeval}", f"--completion={text}", f"--next={text}"
    status, output, errors = hilbert("evaluate", f"--model_dir=plain.vec,{model_dir}", *tasks)
    assert status == 0
    assert output.count("no score") == 2
    assert "held perplexity" in output
    assert "--noorder" in errors


@pytest.mark.parametrize(
    ("task", "text", "message"),
    [
        ("completion", "a ___\tfox\nno blank\tfox", "line 2 needs a text with one blank"),
        ("completion", "a ___\tfox\nb ___\tfox\tcat", "line 2: either every question has choices"),
        ("completion", "text\tsolution\na ___\tfox", "no column `answer`"),
        ("completion", "text\toption1\toption2\tanswer\na ___\tfox\tcat\t0", "'0' is no choice"),
        ("substitution", "red.a\t1\t9\tthe red apple", "line 1 is not a use"),
        ("substitution", "red.a\t1\t1\tthe red apple", "no .gold file"),
        ("substitution", "text\tword\tsubstitutes\na fox\tred\tripe", "line 2: its text lacks"),
    ],
)
def test_mistakes_are_named(ordered, write, task, text, message):
    with pytest.raises(ht.HilbertError, match=message):
        ht.evaluate(ordered, **{task: write("bad.tsv", text)})
