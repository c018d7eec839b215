"""Recognising the language of a corpus or of a vocabulary, from a sample of it."""

import importlib
import re
from collections.abc import Sequence

from hilbert_tf.text.normal_form import TURKIC_LANGUAGES, normalise

# Its rules also serve a text whose language is in doubt, or that is in none, such as item ids.
USUAL_LANGUAGE = "en"

LEAST_WORDS = 100  # fewer do not tell a language that is written with spaces
COMMONEST_WORDS = 300  # of a vocabulary; these hold the stop words of its language
LEAST_ENGLISH_SHARE = 0.1  # of the words, for the few below; English prose has about twice that
LEAST_STOP_WORD_SHARE = 0.1
LEAST_DISTINCT_STOP_WORDS = 8
LEAST_SCRIPT_SHARE = 0.2  # of the letters
LEAST_KANA_SHARE = 0.1  # of Japanese text; Chinese only quotes some
# The mean length of a run of the script, past which spaces cannot already part its words.
LONGEST_SPACED_HAN = 3
LONGEST_SPACED_THAI = 8

_ENGLISH = frozenset("the of and that with you for this it from are not be".split())  # noqa: SIM905
_LETTER = re.compile(r"[^\W\d_]")
_KANA = re.compile("[\u3041-\u30ff]")
_HAN_OR_KANA_RUN = re.compile("[\u3041-\u30ff\u3400-\u9fff]+")
_THAI_RUN = re.compile("[\u0e01-\u0e4e]+")
_SPACY_CODES = {"no": "nb"}
# Their tokenisers need other packages, and the text has proved to have spaces between its words.
_ALREADY_SPLIT = ("ja", "ko", "th", "zh")


def recognise_language(sample: str) -> str:
    """The code of spaCy's rules for a text.

    The script tells the languages that are written without spaces. For the others, a classifier
    proposes a language, and that language's stop words must bear it out.
    """
    unspaced = _unspaced_language(sample)
    if unspaced is not None:
        return unspaced
    words = [word.strip(".,;:!?\"'()«»„“”") for word in sample.split()]
    words = [word for word in words if _LETTER.search(word)]
    if len(words) < LEAST_WORDS or _is_plainly_english(words):
        return USUAL_LANGUAGE

    import py3langid  # takes most of a second, which English is spared

    proposed, _ = py3langid.classify(sample)
    language: str = _SPACY_CODES.get(proposed, proposed)
    if language in (USUAL_LANGUAGE, *_ALREADY_SPLIT) or not _has_stop_words_of(language, words):
        return USUAL_LANGUAGE
    return language


def language_of_vocabulary(words: Sequence[str]) -> str:
    """The code of the rules that split texts into these words, which come most frequent first."""
    commonest = words[:COMMONEST_WORDS]
    english = _ENGLISH.intersection(commonest)
    if len(english) > len(_ENGLISH) / 2:
        return USUAL_LANGUAGE
    return _unspaced_language("".join(commonest)) or recognise_language(" ".join(commonest))


def _unspaced_language(sample: str) -> str | None:
    if sample.isascii():
        return None
    letters = len(_LETTER.findall(sample))
    runs = _HAN_OR_KANA_RUN.findall(sample)
    if _is_unspaced(runs, letters, LONGEST_SPACED_HAN):
        kana_share = len(_KANA.findall(sample)) / sum(map(len, runs))
        return "ja" if kana_share >= LEAST_KANA_SHARE else "zh"
    if _is_unspaced(_THAI_RUN.findall(sample), letters, LONGEST_SPACED_THAI):
        return "th"
    return None


def _is_unspaced(runs: list[str], letters: int, longest_spaced: int) -> bool:
    length = sum(map(len, runs))
    return length >= LEAST_SCRIPT_SHARE * letters and length > longest_spaced * len(runs)


def _is_plainly_english(words: list[str]) -> bool:
    english = [word for word in words if word.lower() in _ENGLISH]
    return len(english) >= LEAST_ENGLISH_SHARE * len(words)


def _has_stop_words_of(language: str, words: list[str]) -> bool:
    try:
        listed = importlib.import_module(f"spacy.lang.{language}.stop_words").STOP_WORDS
    except ImportError:
        return False
    stop_words = {normalise(word, True) for word in listed}
    forms = [normalise(word, "turkic" if language in TURKIC_LANGUAGES else True) for word in words]
    found = [form for form in forms if form in stop_words]
    is_varied = len(set(found)) >= LEAST_DISTINCT_STOP_WORDS
    return is_varied and len(found) >= LEAST_STOP_WORD_SHARE * len(words)
