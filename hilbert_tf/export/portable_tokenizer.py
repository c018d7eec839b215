"""A tokeniser for Hugging Face's tokenizers, which finds a model's words without spaCy.

A text is folded, and each run of letters and digits is put between marks: "And carpets." becomes
"▁and▁▁carpets▁▁". A unigram model then covers that with the fewest tokens. A known word is one
token, and any other is made of long known words and short pieces: "▁and▁", "▁", "carpet", "s▁".
"""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping

from hilbert_tf.text.normal_form import EMOJI
from hilbert_tf.text.rewriting import Rewrite, rewritten
from hilbert_tf.text.splitters import SEGMENTED
from hilbert_tf.text.tokenizer import Tokenizer

MARK = "▁"
GAP = MARK + MARK
UNKNOWN = "<unk>"
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]  # spell a character that no token has

LONGEST_PIECE = 4  # letters; a word that is no longer is found only where it stands alone
TOKEN_COST = 100.0  # far above any surprisal, so that one token always beats two

Json = dict[str, object]

_EMOJI = re.compile(f"[{EMOJI}]")
_TURKIC_CAPITALS = [Rewrite("I", "ı"), Rewrite("İ", "i")]
_FOLDED = [
    # Invisible characters, Cyrillic stress, and the optional vowels of Hebrew and Arabic.
    Rewrite(
        "[\xad\u200c-\u200f\u2060\ufe00-\ufe0f\ufeff\u0301\u05b0-\u05bd\u0640\u064b-\u0652]", ""
    ),
    Rewrite("ё", "е"),
    Rewrite("Ё", "Е"),
    Rewrite("ς", "σ"),  # tokenizers lower-cases each letter on its own
    Rewrite("[’‘\u02bc]", "'"),
]
_ENGLISH_NEGATION = Rewrite("n't", " n't")


class PortableTokenizer:
    """The rules, both as tokenizers runs them on texts and as they apply to the model's words."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._lowercase = bool(tokenizer.lowercase)
        self._splits_at_punctuation = tokenizer.kind != "whitespace"
        self._has_spaces = not (
            self._splits_at_punctuation and tokenizer.language in SEGMENTED - {"ko", "vi"}
        )
        self._before_lowering = _TURKIC_CAPITALS if tokenizer.lowercase == "turkic" else []
        self._after_lowering = list(_FOLDED)
        if self._splits_at_punctuation and tokenizer.language == "en":
            self._after_lowering.append(_ENGLISH_NEGATION)

    def runs(self, word: str) -> list[str]:
        """What a word is in a folded text. Punctuation leaves none, and a phrase several."""
        word = rewritten(unicodedata.normalize("NFKC", word), self._before_lowering)
        if self._lowercase:
            word = word.lower()
        if not (word.isascii() and word.isalnum()):
            word = rewritten(word, self._after_lowering)
        if word.isalnum() or not self._splits_at_punctuation:
            return word.split()
        grouped = itertools.groupby(word, _is_in_words)
        return ["".join(letters) for is_run, letters in grouped if is_run]

    def token(self, runs: list[str]) -> str:
        """That of a word. Without marks, it is also found inside other words."""
        joined = GAP.join(runs)
        is_distinctive = len(joined) > LONGEST_PIECE or _EMOJI.search(joined)
        if len(runs) == 1 and (is_distinctive or not self._has_spaces):
            return joined
        return f"{MARK}{joined}{MARK}"

    def pieces(self, token: str) -> list[str]:
        """Each piece that a word's token holds, once."""
        pieces: list[str] = []
        for run in token.strip(MARK).split(GAP):
            # Where no spaces part the words, a longer piece could straddle two of them.
            pieces.extend(_short_pieces(run) if self._has_spaces or run.isascii() else run)
        return list(dict.fromkeys(pieces))

    def as_json(self, surprisals: Mapping[str, float]) -> Json:
        """The content of tokenizer.json.

        Args:
            surprisals: The tokens in the order of their rows, from UNKNOWN. Of two ways to split a
                text into as many tokens, the less surprising wins.
        """
        vocabulary = [
            [token, 0 if token in (MARK, GAP) else -round(TOKEN_COST + surprisal)]
            for token, surprisal in surprisals.items()
        ]
        return {
            "version": "1.0",
            "truncation": None,
            "padding": None,
            "added_tokens": [],
            "normalizer": {"type": "Sequence", "normalizers": self._normalizers()},
            "pre_tokenizer": None,
            "post_processor": None,
            "decoder": None,
            "model": {"type": "Unigram", "unk_id": 0, "vocab": vocabulary, "byte_fallback": True},
        }

    def _normalizers(self) -> list[Json]:
        steps: list[Json] = [{"type": "NFKC"}]
        steps += map(_replacing, self._before_lowering)
        if self._lowercase:
            steps.append({"type": "Lowercase"})
        steps += map(_replacing, self._after_lowering)
        between_runs = r"\s+"
        if self._splits_at_punctuation:
            between_runs = rf"[^\p{{L}}\p{{N}}\p{{M}}{EMOJI}]+"
        steps.append(_replacing(Rewrite(between_runs, GAP)))
        steps.append({"type": "Prepend", "prepend": MARK})
        steps.append(_replacing(Rewrite("$", MARK)))
        return steps


def _short_pieces(run: str) -> Iterator[str]:
    """One at either end comes both with its mark and without."""
    for length in range(1, min(LONGEST_PIECE, len(run)) + 1):
        for start in range(len(run) - length + 1):
            yield run[start : start + length]
        if length < len(run):
            yield MARK + run[:length]
            yield run[-length:] + MARK


def _is_in_words(character: str) -> bool:
    return unicodedata.category(character)[0] in "LNM" or bool(_EMOJI.match(character))


def _replacing(rewrite: Rewrite) -> Json:
    return {
        "type": "Replace",
        "pattern": {"Regex": rewrite.pattern},
        "content": rewrite.replacement,
    }
