"""What is counted."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from hilbert_tf.corpus.options import CorpusOptions
from hilbert_tf.counts.contexts import CONTEXTS, window
from hilbert_tf.counts.contexts.context import Context
from hilbert_tf.errors import HilbertError
from hilbert_tf.options import check_choice, option, option_fields
from hilbert_tf.text.relations import listed_names as listed_names

WINDOW_CONTEXTS = tuple(name for name in CONTEXTS if issubclass(CONTEXTS[name], window.Window))

DEFAULT_SUBSAMPLE = 1e-4
NEVER_THINNED = 100

CONTEXT_FIELDS = option_fields(*CONTEXTS.values())
_WithContextFields: Any = dataclasses.make_dataclass(
    "_WithContextFields",
    [
        (name, field.type, dataclasses.field(default=field.default, metadata=field.metadata))
        for name, field in CONTEXT_FIELDS.items()
    ],
    frozen=True,
)

# The options that mean nothing to a context, by what it reads.
_UNREAD = {
    "pairs": {"tokenizer", "language", "spacy_model", "text_field", "scheduler", "keep_tokens"},
}


@dataclass(frozen=True)
class CountOptions(_WithContextFields, CorpusOptions):
    """The options of reading, and those of every context."""

    context: str = option("symmetric", "Which words are a word's contexts.", choices=CONTEXTS)
    subsample: float | None = option(
        None,
        f"Thin out words whose share of the corpus is above this; 0 is off. Default: "
        f"{DEFAULT_SUBSAMPLE:g} for windows, sparing words seen at most {NEVER_THINNED} times; "
        "else off.",
        between=(0, 1),
    )
    keep_tokens: bool = option(False, "Keep the corpus with the counts, as ranks of words.")
    seed: int = option(0, "Seed of every random choice.", between=(0, 2**31 - 1))

    def __post_init__(self) -> None:
        check_choice("--context", self.context, list(CONTEXTS))
        if CONTEXTS[self.context].reads == "pairs":
            self._fill(vocab_size=2**31 - 1, min_count=1)  # the user chose every word
            if self.subsample or self.lemmas:
                raise HilbertError(
                    f"--context={self.context} takes its table as it is. Leave out --subsample "
                    "and --lemmas."
                )
        super().__post_init__()

    @property
    def chosen_context(self) -> Context:
        return CONTEXTS[self.context].among(vars(self))

    @property
    def unused(self) -> set[str]:
        """The options on which the chosen context does not depend."""
        context = CONTEXTS[self.context]
        unused = CONTEXT_FIELDS.keys() - option_fields(context) | _UNREAD.get(context.reads, set())
        return unused if self.lemmas or context.reads == "trees" else unused | {"spacy_model"}
