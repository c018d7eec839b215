"""Texts to tokens inside a TensorFlow graph, as nearly as possible as `Tokenizer` splits them.

spaCy peels marks off both ends of a chunk and then cuts what is left, unless that is a special case
or an address. Its patterns look behind and ahead, which TensorFlow's cannot, so these do the same
in several passes. A chunk becomes "prefixes TAB core TAB suffixes", and spaces part its tokens.
"""

import functools
from collections.abc import Callable

import tensorflow as tf

from hilbert_tf.graph.lookup import STRINGS, rewritten
from hilbert_tf.text.elision import ELIDERS
from hilbert_tf.text.normal_form import (
    AFTER_SPLITTING,
    BEFORE_SPLITTING,
    FIRST_RULES,
    LATEST_RULES,
    PLAIN_MARKS,
    UNVOWELLED,
)
from hilbert_tf.text.rewriting import Rewrite, twice
from hilbert_tf.text.splitters import LONGEST_SPLIT_CHUNK, SEGMENTED, splitting_language
from hilbert_tf.text.ungluing import GLUED, MARKUP, WEB_ADDRESS

HYPHEN_KEEPERS = {"ca", "da", "de", "el", "es", "fi", "hu", "nb", "nl", "pt", "ro", "sv"}

_LETTER = r"\pL\pM"
_SMALL = r"\p{Ll}\p{Lo}\pM"
_CAPITAL = r"\p{Lu}\p{Lo}"
_QUOTE = "'\"”“`‘´’‚,„»«「」『』（）〔〕【】《》〈〉⟦⟧"
_MARK = _QUOTE + r"…:;!?¿؟¡()\[\]{}<>_#*&。？！，、；：～·।،۔؛٪"
_PREFIX = rf"(?:[{_MARK}§%=—–+\p{{Sc}}\p{{So}}]|\.\.+|(?:US|[AC])\$)"
_SUFFIX = rf"(?:[{_MARK}—–\p{{So}}]|['’][sS])"
_UNIT = r"[kcdm]?m[²³]?|[µn]m|[kmµ]?g|[kmgt]b|[KMGT]B?|ha|yd|in|f?t|lb|oz|m/s|km/?h|mph|h?Pa|mbar"
_FACE = r":-?(?:\){1,3}|\({1,3}|[]/|*>}DPpOoXx03])|;-?[)D]|=[)(\]D/|]|\(-?[:;]|\(=|\)-?:|<3|8-?\)"
_ADDRESS = (
    r"(?:[\w+.-]{2,}://)?(?:\S+@)?(?:(?:\d{1,3}\.){3}\d{1,3}|"
    rf"(?:[{_LETTER}\d](?:[{_LETTER}\d_-]*[{_LETTER}\d])?\.)+[{_SMALL}]{{2,}})"
    r"(?::\d{2,5})?(?:[/?#]\S*)?"
)
_WHOLE = rf"[a-zäöü]\.|C\+\+|\^_+\^|-_+-|{_FACE}"
_ABBREVIATIONS = """Mr Mrs Ms Messrs Dr Prof Jr St Mt Adm Gen Gov Rep Rev Sen Bros Co co Corp Inc
    Ltd Ph.D vs v.s [Ee].g [Ii].e (?:1[0-2]|[1-9])?[ap].m Jan Feb Mar Apr Jun Jul Aug Sept? Oct Nov
    Dec Ak Ala Ariz Ark Calif Colo Conn Del Fla Ga Ia Id Ill Ind Kans? Ky La Mass Md Mich Minn Miss
    Mo Mont Nebr? Nev Okla Ore Pa Tenn Va Wash Wis"""
_WHOLE_IN_ENGLISH = (
    rf"(?:{'|'.join(_ABBREVIATIONS.replace('.', '[.]').split())})\.|"
    r"and/or|w/o|['’](?:[sSd]|re|ll|em|bout|[Cc]ause|[Cc]o[sz]|[Cc]uz)|"
    r"(?:[Dd]oin|[Gg]oin|[Hh]avin|[Ll]ovin|[Nn][ou]thin|[Ss]omethin|[Oo]l)['’]"
)

_MODALS = "could might must should would"
_AUXILIARIES = "do does did had ai is are was were has have"
_ASKING = "who what when where why how there that this these those"
# English words of two tokens: the words that can come first, and a pattern for the second.
_CONTRACTIONS = [
    (f"{_MODALS} {_AUXILIARIES} ca may need ought sha wo dare", "n['’]?t"),
    (f"{_MODALS} i you we they not {_ASKING}", "['’]?ve"),
    (f"i you he she it we they {_ASKING}", "['’](?:ll|d|re)"),
    (f"you it they {_ASKING}", "ll|d"),
    ("i he we", "d"),
    ("you they what there", "re"),
    ("he she who what when where why how there that", "s"),
    ("i", "['’]?m"),
    ("can", "not"),
    ("gon", "na"),
    ("got", "ta"),
    ("y['’]?", "all"),
]

_OTHER_SPACES = [Rewrite(r"[\x1c-\x1f\x85\pZ]", " ")]
_PLAIN_MARKS = [*(Rewrite(mark, plain) for mark, plain in PLAIN_MARKS.items()), *UNVOWELLED]
_PEELED = r"^(\S*)\t(\S*)\t(.*)$"
_EACH_AFFIX = [Rewrite(rf"(\.\.+|['’][sS]|''|’’|……|(?:US|[AC])\$|{_FACE}|\pL\S*|\S)", r"\1 ")]
_TIMES_OF_DAY = [Rewrite(r"(^| )(1[0-2]|[1-9])([ap]m|[ap]\.m\.) ", r"\1\2 \3 ")]


def can_split(kind: str, language: str, rules: int = LATEST_RULES) -> bool:
    """Whether a graph can find the tokens. It holds no dictionary of Chinese or the like."""
    if kind == "spacy":
        return splitting_language(language, rules) not in SEGMENTED
    return kind == "whitespace"


@functools.cache
def splitter(
    kind: str, language: str, rules: int = LATEST_RULES
) -> Callable[[tf.Tensor], tf.RaggedTensor]:
    """A traced function from [n] texts to their tokens, which keep their case."""

    def spaced(chunks: tf.Tensor) -> tf.Tensor:
        if rules > FIRST_RULES:
            chunks = rewritten(chunks, _PLAIN_MARKS)
        chunks = rewritten(chunks, BEFORE_SPLITTING)
        if kind == "whitespace":
            return chunks
        if rules > FIRST_RULES:
            chunks = _unglued(chunks)
        parts = tf.strings.split(chunks)
        is_short = tf.strings.length(parts.values, unit="UTF8_CHAR") <= LONGEST_SPLIT_CHUNK
        cut = _cut(tf.where(is_short, parts.values, ""), language)
        parts = parts.with_values(tf.where(is_short, cut, parts.values))
        return rewritten(_joined(parts), AFTER_SPLITTING)

    def split(texts: tf.Tensor) -> tf.RaggedTensor:
        valid = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")
        chunks = tf.strings.split(rewritten(valid, _OTHER_SPACES))
        distinct, slots = tf.unique(chunks.values)
        chunks = chunks.with_values(tf.gather(spaced(distinct), slots))
        return tf.strings.split(_joined(chunks))

    return tf.function(split, input_signature=[STRINGS], autograph=False)


def _joined(strings: tf.RaggedTensor) -> tf.Tensor:
    return tf.strings.reduce_join(strings, 1, separator=" ")


def _unglued(chunks: tf.Tensor) -> tf.Tensor:
    """As `ungluing.unglued`."""
    chunks = rewritten(chunks, MARKUP)
    is_address = tf.strings.regex_full_match(chunks, f".*(?:{WEB_ADDRESS}).*")
    return tf.where(is_address, chunks, rewritten(chunks, GLUED))


def _cut(chunks: tf.Tensor, language: str) -> tf.Tensor:
    whole = f"{_WHOLE}|{_WHOLE_IN_ENGLISH}" if language == "en" else _WHOLE
    peeled = rewritten(chunks, _peeling(whole))
    prefixes = tf.strings.regex_replace(peeled, _PEELED, r"\1")
    core = tf.strings.regex_replace(peeled, _PEELED, r"\2")
    suffixes = tf.strings.regex_replace(peeled, _PEELED, r"\3")

    stays_whole = tf.strings.regex_full_match(core, f"{whole}|{_ADDRESS}")
    core = tf.where(stays_whole, core, rewritten(core, _infixes(language)))
    parts = [rewritten(prefixes, _EACH_AFFIX), core, rewritten(suffixes, _EACH_AFFIX)]
    cut = tf.strings.join(parts, " ")
    return rewritten(cut, _TIMES_OF_DAY) if language == "en" else cut


def _peeling(whole: str) -> list[Rewrite]:
    suffixes = rf"(?:{_SUFFIX}|\.)*"
    return [
        Rewrite(rf"^({_PREFIX}*?)({whole})((?:{_SUFFIX}{suffixes})?)$", "\\1\t\\2\t\\3"),
        Rewrite(rf"^({_PREFIX}*)([^\t]*?)({suffixes})$", "\\1\t\\2\t\\3"),
        Rewrite(r"\+\t(\d)", "\t+\\1"),
        # A full stop stays after an initial, and after a sign that does not end sentences.
        Rewrite(rf"([^{_CAPITAL}]\p{{Lu}}|[/@=$~^\\])\t\.([^.]|$)", "\\1.\t\\2"),
        Rewrite(rf"(\d)({_UNIT}|[%+\p{{Sc}}])\t([^\t]*)$", "\\1\t\\2 \\3"),
    ]


def _infixes(language: str) -> list[Rewrite]:
    hyphens = "--+" if language in HYPHEN_KEEPERS else "---?|——|[-–—~]"
    before_a_hyphen = _LETTER + r"\d" if language == "en" else _LETTER
    rewrites = [Rewrite(r"(\.\.+|…|\p{So})", r" \1 ")]
    if language == "en":
        for firsts, second in _CONTRACTIONS:
            rewrites.append(Rewrite(f"^({_either_case(firsts)})({second})$", r"\1 \2"))
    rewrites += twice(
        [
            _infix(r"[-+*^]", after=r"\d", before=r"\d-"),
            _infix(r"\.", after=_SMALL + _QUOTE, before=_CAPITAL + _QUOTE),
            _infix(",", after=_LETTER, before=_LETTER),
            _infix(hyphens, after=before_a_hyphen, before=_LETTER),
            _infix("[:<>=/]", after=_LETTER + r"\d", before=_LETTER),
        ]
    )
    if language in ELIDERS:
        rewrites.append(Rewrite(rf"([{_LETTER}]['’])([{_LETTER}])", r"\1 \2"))
    return rewrites


def _infix(mark: str, after: str, before: str) -> Rewrite:
    """Makes a token of a mark that stands between characters of two classes."""
    return Rewrite(f"([{after}])({mark})([{before}])", r"\1 \2 \3")


def _either_case(words: str) -> str:
    """A pattern for each word, with a capital or without."""
    return "|".join(f"[{word[0].upper()}{word[0]}]{word[1:]}" for word in words.split())
