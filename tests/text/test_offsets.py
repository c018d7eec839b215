"""Each token's place in its raw text, in Python and in the graph."""

import functools

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from hilbert_tf.graph import offsets as graph_offsets
from hilbert_tf.text.offsets import located_tokens
from hilbert_tf.text.tokenizer import Tokenizer

CASED = Tokenizer(lowercase=False)
RAW_TOKENS = {
    "  Zoë\tdoesn’t\n\nknow O’Brien. ": ["Zoë", "does", "n’t", "know", "O’Brien", "."],
    "Awful.<br /><br />Acme &amp; Co&#39;s <b>Lind</b>!": (
        ["Awful", ".", "Acme", "&amp;", "Co", "&#39;s", "Lind", "!"]
    ),
    "\ufeff(ﬁnan\xadcial) Rene\u0301,\u200b 😀\xa0❤\ufe0f": (
        ["(", "ﬁnan\xadcial", ")", "Rene\u0301", ",", "😀", "❤\ufe0f"]
    ),
    "volcano.[12] ребёнок, 한국": ["volcano", ".", "[", "12", "]", "ребёнок", ",", "한국"],
    "": [],
    "\u200b <br>": [],
}


@functools.cache
def traced():
    def locate(texts):
        return graph_offsets.located_tokens(texts, CASED.kind, CASED.language, CASED.rules)

    return tf.function(locate, input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)


def in_the_graph(texts):
    found = traced()(tf.constant(texts, tf.string))
    pairs = zip(found.starts.to_list(), found.ends.to_list(), strict=True)
    return [list(zip(*pair, strict=True)) for pair in pairs]


def in_python(texts, tokenizer=CASED):
    return [[token[1:] for token in own] for own in located_tokens(tokenizer, texts)]


@pytest.mark.parametrize("locate", [in_python, in_the_graph])
def test_offsets_count_characters_of_the_raw_text(locate):
    assert locate([]) == []
    for text, places in zip(RAW_TOKENS, locate(list(RAW_TOKENS)), strict=True):
        assert [text[start:end] for start, end in places] == RAW_TOKENS[text]


@pytest.mark.parametrize(
    ("tokenizer", "text", "tokens"),
    [
        (Tokenizer("spacy", "es", False), "En EE. UU., sí", ["En", "EE. UU.", ",", "sí"]),
        (Tokenizer("jieba", "zh", False), "北京有２０人。", ["北京", "有", "２０", "人", "。"]),
        (Tokenizer("whitespace", "en", False), "a<br>\xadb c", ["a<br>\xadb", "c"]),
    ],
)
def test_other_tokenisers(tokenizer, text, tokens):
    assert [text[start:end] for start, end in in_python([text], tokenizer)[0]] == tokens


PARTS = ["a", "Bc", "é", "ﬁ", "😀", " ", "\n", ",", "(", "’", "\xad", "\u200d", "<br />", "&quot;"]


@given(st.lists(st.sampled_from(PARTS), max_size=12).map("".join))
def test_a_token_s_slice_holds_just_that_token(text):
    (tokens,) = located_tokens(CASED, [text])
    assert [token.text for token in tokens] == CASED(text)
    for places in [token[1:] for token in tokens], in_the_graph([text])[0]:
        letters = ["".join(CASED(text[start:end])) for start, end in places]
        assert "".join(letters).replace("\u200d", "") == "".join(CASED(text)).replace("\u200d", "")
    for token in tokens:
        assert "".join(CASED(text[token.start : token.end])).strip("\u200d") == token.text.strip(
            "\u200d"
        )
