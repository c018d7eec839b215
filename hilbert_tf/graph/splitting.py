"""Texts to tokens inside a TensorFlow graph, as nearly as possible as `Tokenizer` splits them.

spaCy peels marks off both ends of a chunk and then cuts what is left, unless that is a special case
or an address. Its patterns look behind and ahead, which TensorFlow's cannot, so these do the same
in several passes. A chunk becomes "prefixes TAB core TAB suffixes", and spaces part its tokens.
"""

import functools
from collections.abc import Callable

import tensorflow as tf

from hilbert_tf.graph.lookup import STRINGS, rewritten
from hilbert_tf.text.normal_form import AFTER_SPLITTING, BEFORE_SPLITTING, Rules
from hilbert_tf.text.splitters import LONGEST_SPLIT_CHUNK

HYPHEN_KEEPERS = {"ca", "da", "de", "el", "es", "fi", "hu", "nb", "nl", "pt", "ro", "sv"}
ELIDERS = {"fr", "it", "ca"}
SEGMENTED = {"ja", "ko", "th", "vi", "zh"}  # by other libraries, with dictionaries of their own

_LETTER, _SMALL, _CAPITAL = r"\pL\pM", r"\p{Ll}\p{Lo}\pM", r"\p{Lu}\p{Lo}"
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


def _either_case(words: str) -> str:
    """A pattern for each word, with a capital or without."""
    return "|".join(f"[{word[0].upper()}{word[0]}]{word[1:]}" for word in words.split())


_MODALS = "could might must should would"
_AUXILIARIES = "do does did had ai is are was were has have"
_ASKING = "who what when where why how there that this these those"
# Each is the two tokens of one English word.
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


def can_split(kind: str, language: str) -> bool:
    return kind == "whitespace" or (kind == "spacy" and language not in SEGMENTED)


@functools.cache
def splitter(kind: str, language: str) -> Callable[[tf.Tensor], tf.RaggedTensor]:
    """A traced function from [n] texts to their tokens, which keep their case."""

    def split(texts: tf.Tensor) -> tf.RaggedTensor:
        valid = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")
        chunks = tf.strings.split(rewritten(valid, [(r"[\x1c-\x1f\x85\pZ]", " ")]))
        distinct, slots = tf.unique(chunks.values)
        cut = rewritten(distinct, BEFORE_SPLITTING)
        if kind != "whitespace":
            parts = tf.strings.split(cut)
            short = tf.strings.length(parts.values, unit="UTF8_CHAR") <= LONGEST_SPLIT_CHUNK
            cut = tf.where(short, _cut(tf.where(short, parts.values, ""), language), parts.values)
            cut = tf.strings.reduce_join(parts.with_values(cut), 1, separator=" ")
            cut = rewritten(cut, AFTER_SPLITTING)
        texts = tf.strings.reduce_join(chunks.with_values(tf.gather(cut, slots)), 1, separator=" ")
        return tf.strings.split(texts)

    return tf.function(split, input_signature=[STRINGS], autograph=False)


def _cut(chunks: tf.Tensor, language: str) -> tf.Tensor:
    whole = f"{_WHOLE}|{_WHOLE_IN_ENGLISH}" if language == "en" else _WHOLE
    peeled = rewritten(chunks, _peeling(whole))
    before, core, after = (
        tf.strings.regex_replace(peeled, r"^(\S*)\t(\S*)\t(.*)$", part)
        for part in (r"\1", r"\2", r"\3")
    )
    kept = tf.strings.regex_full_match(core, f"{whole}|{_ADDRESS}")
    core = tf.where(kept, core, rewritten(core, _infixes(language)))
    marks = [(rf"(\.\.+|['’][sS]|''|’’|……|(?:US|[AC])\$|{_FACE}|\pL\S*|\S)", r"\1 ")]
    parts = [rewritten(before, marks), core, rewritten(after, marks)]
    timed = [(r"(^| )(1[0-2]|[1-9])([ap]m|[ap]\.m\.) ", r"\1\2 \3 ")] if language == "en" else []
    return rewritten(tf.strings.join(parts, " "), timed)


def _peeling(whole: str) -> Rules:
    suffixes = rf"(?:{_SUFFIX}|\.)*"
    return [
        (rf"^({_PREFIX}*?)({whole})((?:{_SUFFIX}{suffixes})?)$", "\\1\t\\2\t\\3"),
        (rf"^({_PREFIX}*)([^\t]*?)({suffixes})$", "\\1\t\\2\t\\3"),
        (r"\+\t(\d)", "\t+\\1"),
        # A full stop stays after an initial, and after a sign that does not end sentences.
        (rf"([^{_CAPITAL}]\p{{Lu}}|[/@=$~^\\])\t\.([^.]|$)", "\\1.\t\\2"),
        (rf"(\d)({_UNIT}|[%+\p{{Sc}}])\t([^\t]*)$", "\\1\t\\2 \\3"),
    ]


def _infixes(language: str) -> Rules:
    hyphens = "--+" if language in HYPHEN_KEEPERS else "---?|——|[-–—~]"
    between = [
        (r"\d", r"[-+*^]", r"\d-"),
        (_SMALL + _QUOTE, r"\.", _CAPITAL + _QUOTE),
        (_LETTER, ",", _LETTER),
        (_LETTER + r"\d" * (language == "en"), hyphens, _LETTER),
        (_LETTER + r"\d", "[:<>=/]", _LETTER),
    ]
    # Twice, because neighbouring matches can overlap.
    rules = [(f"([{left}])({mark})([{right}])", r"\1 \2 \3") for left, mark, right in between] * 2
    if language == "en":
        pairs = ((_either_case(first), second) for first, second in _CONTRACTIONS)
        rules = [(f"^({first})({second})$", r"\1 \2") for first, second in pairs] + rules
    if language in ELIDERS:
        rules += [(rf"([{_LETTER}]['’])([{_LETTER}])", r"\1 \2")]
    return [(r"(\.\.+|…|\p{So})", r" \1 "), *rules]
