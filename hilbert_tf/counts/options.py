"""What is counted."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from hilbert_tf.corpus.labels import GroupOptions
from hilbert_tf.corpus.options import TokenOptions
from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.counts.contexts.context import Context
from hilbert_tf.errors import HilbertError
from hilbert_tf.options import check_choice, option, option_fields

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
    "trees": {"phrases"},
    "pairs": {"tokenizer", "language", "text_field", "scheduler", "keep_tokens", "phrases"},
}


@dataclass(frozen=True)
class CountOptions(_WithContextFields, GroupOptions, TokenOptions):
    """The options of reading, and those of every context."""

    context: str = option("symmetric", "Which words are a word's contexts.", choices=CONTEXTS)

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
        if self.composition and "composition" in self.unused:
            raise HilbertError("--composition needs --context=typed. Add that, or leave it out.")
        if self.group_by is not None and (self.lemmas or "window" in self.unused):
            raise HilbertError(
                "--group_by needs a window of words as they stand. Use --context=symmetric, left "
                "or right, without --lemmas; in Python, you can give lists of lemmas."
            )

    @property
    def chosen_context(self) -> Context:
        return CONTEXTS[self.context].among(vars(self))

    @property
    def keeps_order(self) -> bool:
        """Whether the pairs at each offset are counted too."""
        return bool(self.order) and "order" not in self.unused

    @property
    def unused(self) -> set[str]:
        """The options on which the chosen context does not depend."""
        context = CONTEXTS[self.context]
        unused = CONTEXT_FIELDS.keys() - option_fields(context) | _UNREAD.get(context.reads, set())
        if self.case == "turkic":
            unused.discard("language")
        if not (self.lemmas or context.reads == "trees"):
            unused.add("spacy_model")
        if self.group_by is None:
            unused.add("min_group_size")
        return unused if self.phrases is True else unused | {"phrase_threshold"}
