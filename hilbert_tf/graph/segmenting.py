"""Finding the words of Chinese and Japanese inside a TensorFlow graph.

A graph holds no segmenter's dictionary, so it takes the longest of the model's own words that
starts at each place. A word that the model lacks falls into its characters, which have the same
identities, or into shorter words.
"""

import tensorflow as tf

from hilbert_tf.graph.lookup import WordLookup, rewritten
from hilbert_tf.graph.splitting import can_split, splitter
from hilbert_tf.graph.texts import longest_runs
from hilbert_tf.text.normal_form import FIRST_RULES
from hilbert_tf.text.ungluing import MARKUP

MATCHED_LANGUAGES = ("ja", "zh")
LONGEST_WORD = 7  # pieces

# What a word is made of: a run of katakana; one of other letters and digits; or one character.
_KATAKANA = r"[\p{Katakana}ー][\p{Katakana}ー\pM]*"
_SPELT = r"(?:[^\PL\p{Han}\p{Hiragana}\p{Katakana}]|[\d\pM])+(?:\.\d+)?%?"
_PIECE = rf"({_KATAKANA}|{_SPELT}|\S\pM*)"


def can_find_tokens(kind: str, language: str, rules: int) -> bool:
    """Whether `find_tokens` can, for a `Tokenizer` of this kind."""
    return can_split(kind, language, rules) or language in MATCHED_LANGUAGES


def find_tokens(
    texts: tf.Tensor, kind: str, language: str, rules: int, lookup: WordLookup
) -> tf.RaggedTensor:
    """Those of [n] texts, by spaCy's rules if the language has any, or else by longest match."""
    if can_split(kind, language, rules):
        return splitter(kind, language, rules)(texts)
    chunks = splitter("whitespace", language, rules)(texts)
    distinct, slots = tf.unique(chunks.values)
    if rules > FIRST_RULES:
        distinct = rewritten(distinct, MARKUP)
    pieces = tf.strings.split(tf.strings.regex_replace(lookup.forms(distinct), _PIECE, r"\1 "))
    words = longest_runs(pieces, lookup, range(2, LONGEST_WORD + 1), separator="")
    spaced = tf.gather(tf.strings.reduce_join(words, 1, separator=" "), slots)
    return tf.strings.split(tf.strings.reduce_join(chunks.with_values(spaced), 1, separator=" "))
