import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from hilbert_tf.graph.lookup import WordLookup
from hilbert_tf.graph.splitting import splitter
from hilbert_tf.graph.texts import join_phrases
from hilbert_tf.text.tokenizer import Tokenizer

TEXTS = {
    "en": [
        "I can't top-up my card, and it won’t work!! Why?",
        '"Mr. Smith\'s (U.S.) firm," e.g. Acme Inc., paid $5.50 -- or 20% -- at 5pm...',
        "See https://example.org/a?b=c, or mail a.b@example.org; it's 3-4 km/h and/or 10km :)",
        "We're gonna see.They'd cannot dont Im well its were I. A.B. OK. x-y-z a/b +1 +a",
        "no\u00a0break\u2003\ufeffcafe\u0301s—naïve…end 😀ok \x1c",
        "co\xadop\u200e, \u200e ❤\ufe0f! a👨\u200d👩\u200d👧.",
        "🧑🏽\u200d🤝\u200d🧑🏽 ខ្ញុំ\u200b(ចង់) می\u200cخواهم.",
        "ok👍🏽 👍 🏽 (🇫🇷🇩🇪) 👍🏽👍🏽!",
        "go🏴\U000e0067\U000e007f🏴\U000e0062\U000e007fon \U000e0067 (🏴\U000e0067)",
        "(" * 1001,
        "",
    ],
    "de": ["Die E-Mail kam (leider) zu spät, sagte sie."],
    "fr": ["L'homme qu'il a vu, c'est lui !"],
}


def decoded(ragged):
    return [[token.decode() for token in tokens] for tokens in ragged.to_list()]


@pytest.mark.parametrize("language", TEXTS)
def test_the_graph_splits_as_spacy_does(language):
    found = decoded(splitter("spacy", language)(tf.constant(TEXTS[language])))
    as_words = Tokenizer("whitespace", lowercase=False)
    expected = Tokenizer("spacy", language, lowercase=False).split(TEXTS[language])
    assert as_words.split(map(" ".join, found)) == expected
    assert list(map(len, found)) == list(map(len, expected))


@given(st.lists(st.text(" \t\n\v\x1f\x85\u2028aZ1.,'s\"()$%+-/:…é😀"), max_size=4))
def test_no_character_is_lost_and_white_space_is_pythons(texts):
    given_texts = tf.constant(texts, tf.string)
    assert decoded(splitter("whitespace", "en")(given_texts)) == [text.split() for text in texts]
    found = decoded(splitter("spacy", "en")(given_texts))
    assert list(map("".join, found)) == ["".join(text.split()) for text in texts]


def test_bytes_that_are_not_text_spoil_only_their_own_token():
    (tokens,) = decoded(splitter("spacy", "en")(tf.constant([b"a\xff red, apple"])))
    assert tokens[-3:] == ["red", ",", "apple"]


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.sampled_from("abC"), max_size=12), max_size=3),
    st.sets(st.lists(st.sampled_from("abc"), min_size=2, max_size=4).map(" ".join), min_size=1),
)
def test_phrases_are_joined_as_in_python(texts, phrases):
    tokens = splitter("whitespace", "en")(tf.constant(list(map(" ".join, texts)), tf.string))
    found = join_phrases(tokens, WordLookup([*"abc", *phrases], lowercase=True))
    assert decoded(found) == Tokenizer("whitespace", phrases=phrases).split(map(" ".join, texts))
