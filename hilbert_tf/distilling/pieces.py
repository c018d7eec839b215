"""An encoder's own tokeniser, from texts or words to the ids of their pieces.

It is set up through its JSON, the one way that tokenizers has both before and after 1.0.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hilbert_tf.distilling.encoder_files import Json

_NEVER_IN_TEXT = "\uffff"  # a noncharacter


class TextPieces:
    """Splits whole texts as sentence-transformers does, with the opening and closing marks.

    Args:
        longest: Pieces past this many are dropped.
        lowercase: Whether to lower-case before the tokeniser's own rules.
        tokenizer_config: transformers lets it overrule the case of a BERT tokeniser.
    """

    def __init__(self, file: Path, longest: int, lowercase: bool, tokenizer_config: Json) -> None:
        setup = json.loads(file.read_bytes())
        normalizers = [setup["normalizer"]] if setup.get("normalizer") else []
        for normalizer in normalizers:
            if normalizer["type"] == "BertNormalizer" and "do_lower_case" in tokenizer_config:
                normalizer["lowercase"] = tokenizer_config["do_lower_case"]
        if lowercase:
            normalizers.insert(0, {"type": "Lowercase"})
            setup["normalizer"] = {"type": "Sequence", "normalizers": normalizers}
        cut = {"max_length": longest, "strategy": "LongestFirst", "direction": "Right", "stride": 0}
        self._tokenizer = tokenizer_from(setup, truncation=cut)

    def __call__(self, texts: Sequence[str]) -> list[list[int]]:
        return [list(encoding.ids) for encoding in self._tokenizer.encode_batch(texts)]

    def prompt_length(self, prompt: str) -> int:
        """How many pieces come before a text that follows this prompt."""
        pieces = self._tokenizer.encode(prompt, add_special_tokens=False).ids
        opening, _ = _marks(self._tokenizer)
        return len(opening) + len(pieces)


class WordPieces:
    """Splits single words. "[SEP]", "</s>" and the other special tokens are ordinary text.

    Attributes:
        opening, closing: The marks that go around a sentence's pieces.
    """

    def __init__(self, file: Path) -> None:
        setup = json.loads(file.read_bytes())
        added = setup.get("added_tokens", [])
        ordinary = [token for token in added if not token.get("special")]
        _hide(setup["model"], {token["content"] for token in added if token.get("special")})
        self._tokenizer = tokenizer_from(setup | {"added_tokens": ordinary})
        # Added tokens are numbered anew when some are taken away, but the rows stay where they are.
        self._rows = {
            self._tokenizer.token_to_id(token["content"]): token["id"] for token in ordinary
        }
        self.opening, self.closing = _marks(self._tokenizer)

    def __call__(self, words: Sequence[str]) -> list[list[int]]:
        # RoBERTa knows the start of a word by the space before it.
        spaced = [f" {word}".encode(errors="replace").decode() for word in words]
        encodings = self._tokenizer.encode_batch(spaced, add_special_tokens=False)
        return [[self._rows.get(piece, piece) for piece in found.ids] for found in encodings]


def tokenizer_from(setup: Json, truncation: Json | None = None) -> Any:
    """One that does not pad. Its class depends on the version of tokenizers."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(json.dumps(setup | {"padding": None, "truncation": truncation}))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _marks(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Those before a text, and those after it."""
    marks = list(tokenizer.encode("").ids)
    return marks[:1], marks[1:]


def _hide(model: Json, special: set[str]) -> None:
    """Renames the special tokens in a model's own vocabulary, where it would find them in text."""

    def renamed(piece: str) -> str:
        is_hidden = piece in special and piece != model.get("unk_token")
        return _NEVER_IN_TEXT + piece if is_hidden else piece

    if isinstance(model["vocab"], list):  # Unigram
        model["vocab"] = [[renamed(piece), score] for piece, score in model["vocab"]]
    elif "merges" not in model:  # BPE reaches a piece only by its merges
        model["vocab"] = {renamed(piece): row for piece, row in model["vocab"].items()}
