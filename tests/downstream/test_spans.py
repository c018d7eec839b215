"""Tagging schemes, their scores, and the decoding that obeys them."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from seqeval.scheme import BILOU, IOB1, IOB2, IOBES, IOE2, Entities

from hilbert_tf.downstream.decoding import Decoder, best_paths
from hilbert_tf.downstream.examples import Example
from hilbert_tf.downstream.metrics import tagging_scores
from hilbert_tf.downstream.schemes import Scheme, scheme_of

# One sentence in each scheme. Two spans of one label touch.
SPANS = [(0, 3, "a"), (3, 4, "a"), (5, 6, "b")]
WRITTEN = {
    "B-a I-a I-a B-a O B-b": "IOB2",
    "I-a I-a I-a B-a O I-b": "IOB1",
    "I-a I-a E-a E-a O E-b": "IOE2",
    "I-a I-a E-a I-a O I-b": "IOE1",
    "B-a I-a E-a S-a O S-b": "BIOES",
    "B-a I-a L-a U-a O U-b": "BIOES",
    "B-a M-a E-a S-a O S-b": "BIOES",
    "B_a I_a I_a B_a O B_b": "IOB2",
    "a-B a-I a-I a-B O b-B": "IOB2",
}


def scheme(*sentences):
    return scheme_of([Example([], tags.split(), "here") for tags in sentences])


@pytest.mark.parametrize("tags", WRITTEN)
def test_each_scheme_is_recognised_and_gives_the_same_spans(tags):
    assert scheme(tags).name == WRITTEN[tags]
    assert scheme(tags).spans(tags.split()) == SPANS


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("I-a I-a O I-b", [(0, 2, "a"), (3, 4, "b")]),
        ("B I O B", [(0, 2, "span"), (3, 4, "span")]),
        ("PER PER O O O O LOC", [(0, 2, "PER"), (6, 7, "LOC")]),
        ("N N O V", [(0, 1, "N"), (1, 2, "N"), (2, 3, "O"), (3, 4, "V")]),
        ("B I S V", [(0, 1, "B"), (1, 2, "I"), (2, 3, "S"), (3, 4, "V")]),
    ],
)
def test_tags_with_fewer_marks(tags, spans):
    assert scheme(tags).spans(tags.split()) == spans


def test_a_few_stray_tags_do_not_change_the_scheme():
    assert scheme(*["B-a I-a O"] * 3, "O I-a").name == "IOB2"


TAG = st.sampled_from(["O", *(f"{role}-{label}" for role in "BIES" for label in "ab")])


@given(st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=8), max_size=4))
def test_any_tags_are_scored_as_seqeval_scores_them(sentences):
    truth = [["B-a"], *([tag for tag, _ in pairs] for pairs in sentences)]
    found = [["O"], *([tag for _, tag in pairs] for pairs in sentences)]
    report = classification_report(truth, found, output_dict=True, zero_division=0)
    scores = tagging_scores(truth, found, Scheme("BIOES"))
    assert scores.by_label.keys() == {label for label in report if "avg" not in label}
    for label, figures in scores.by_label.items():
        assert list(figures.values()) == pytest.approx(list(report[label].values()))
    whole = [scores.overall[name] for name in ("precision", "recall", "span_f1")]
    assert whole == pytest.approx(list(report["micro avg"].values())[:3])


@pytest.mark.parametrize(
    ("name", "roles", "strict"),
    [
        ("IOB1", "BI", IOB1),
        ("IOB2", "BI", IOB2),
        ("IOE2", "IE", IOE2),
        ("BIOES", "BIES", IOBES),
        ("BIOES", "BILU", BILOU),
    ],
)
def test_whatever_the_logits_strict_seqeval_accepts_every_tag(name, roles, strict):
    labels = ["O", *(f"{role}-{label}" for role in roles for label in "ab")]
    random = np.random.default_rng(0)
    logits = [random.normal(size=(1 + n % 9, len(labels))).astype("float32") for n in range(60)]
    decoded = Decoder(labels, Scheme(name)).tags(logits)
    assert list(map(len, decoded)) == list(map(len, logits))
    for tags, entities in zip(decoded, Entities(decoded, strict).entities, strict=True):
        assert sum(entity.end - entity.start for entity in entities) == len(tags) - tags.count("O")


def test_the_path_is_the_best_of_all_that_are_allowed_wherever_the_padding_is():
    allowed = Scheme("BIOES").allowed(["O", "B", "I", "E", "S"])
    random = np.random.default_rng(0)
    scores = random.normal(size=(20, 4, 5)).astype("float32")
    mask = random.random((20, 4)) < 0.8
    for own, is_token, path in zip(scores, mask, best_paths(scores, mask, allowed), strict=True):
        totals = {
            tags: own[is_token][range(len(tags)), tags].sum()
            for tags in itertools.product(range(5), repeat=is_token.sum())
            if all(allowed[pair] for pair in itertools.pairwise([-1, *tags, -1]))
        }
        assert tuple(path.numpy()[is_token]) == max(totals, key=totals.get)
