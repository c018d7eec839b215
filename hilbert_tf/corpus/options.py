"""How a corpus is read and which of its words are kept."""

import dataclasses
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Self

from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.options import Options, option
from hilbert_tf.runtime.hardware import available_cores
from hilbert_tf.runtime.memory import machine_memory, parse_size, size_text
from hilbert_tf.text.normal_form import FIRST_RULES, LATEST_RULES, TURKIC_LANGUAGES, Case, case_of
from hilbert_tf.text.splitters import SPLITTERS

# Options of the machinery, on which no result depends.
RUN_OPTIONS = ("workers", "memory", "scheduler")

VOCAB_SIZE = 50_000
MIN_COUNT = 5
DEFAULT_SUBSAMPLE = 1e-4
NEVER_THINNED = 100

PROGRAM_BYTES = 400_000_000  # Python, its libraries and the blocks of text in hand
LEAST_SPARE_BYTES = 100_000_000
PROCESS_BYTES = 600_000_000  # one more process with spaCy in it, and its share of the work

MEMORY_HELP = "Most memory to use, such as 2G. What does not fit goes to disk."


@dataclass(frozen=True)
class SourceOptions(Options):
    encoding: str = option("utf-8", "Encoding of the corpus files.")
    spacy_model: str = option("en_core_web_sm", "Name or folder of the spaCy pipeline that parses.")
    tfds_split: str = option("train", "Split of a tfds: corpus, such as train[:10%].")
    tfds_feature: str | None = option(
        None, "Text feature of a tfds: corpus. Default: text, description or document."
    )
    tfds_data_dir: str | None = option(None, "Where TFDS keeps data sets. Default: its own choice.")
    workers: int | None = option(None, "Cores to use. Default: all.", between=(1, 1024))
    text_field: str | None = option(
        None,
        "Field of a table with the text, or several with commas between them. A nested one is "
        "outer.inner. Default: text, or else the one field that holds text.",
    )
    unwrap: bool = option(False, "Join the lines of each paragraph, which a blank line ends.")
    memory: str | None = option(None, f"{MEMORY_HELP} Default: half of the machine's.")
    scheduler: str | None = option(None, "Address of a Dask scheduler, whose workers do the work.")

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise HilbertError(
                f"--encoding={self.encoding} is not a text encoding. "
                "Try utf-8, utf-16, cp1252 or latin-1."
            ) from None
        least = PROGRAM_BYTES + LEAST_SPARE_BYTES
        if self.memory and parse_size(self.memory) < least:
            raise HilbertError(
                f"--memory={self.memory} is too little: the program needs {size_text(least)}. "
                "Raise it, and give its unit, as in --memory=1G."
            )

    def stored(self) -> dict[str, Any]:
        """The options that results depend on."""
        return {**dataclasses.asdict(self), **dict.fromkeys(RUN_OPTIONS)}

    def warn_unused(self, names: Collection[str], reason: str, given: Collection[str] = ()) -> None:
        """Names those of these options that were `given`, or are not at their defaults."""
        for field in dataclasses.fields(self):
            name = field.name
            if name in names and (name in given or getattr(self, name) != field.default):
                logger.warning("--%s has no effect %s.", name, reason)

    def for_a_worker(self) -> Self:
        """On a cluster, Dask runs the tasks side by side, and each keeps to one core."""
        return dataclasses.replace(self, workers=1, scheduler=None)

    @property
    def processes(self) -> int:
        """How many may tokenise or parse. They get at most half of the memory."""
        return max(1, min(self.cores, self._room // 2 // PROCESS_BYTES))

    @property
    def spare_bytes(self) -> int:
        """What the tables and buffers of this process may take."""
        if self.processes == 1:  # this one does the work itself
            return self._room
        return self._room - self.processes * PROCESS_BYTES

    @property
    def _room(self) -> int:
        limit = parse_size(self.memory) if self.memory else machine_memory() // 2
        return max(LEAST_SPARE_BYTES, limit - PROGRAM_BYTES)

    @property
    def cores(self) -> int:
        return self.workers or available_cores()

    @property
    def has_room_for_a_thread(self) -> bool:
        """Whether a pass over the text may run beside another, and add to its memory."""
        return self.cores > 1 and self.memory is None and not self.scheduler


@dataclass(frozen=True)
class ParseOptions(SourceOptions):
    shard_batches: int = option(
        10, "Batches of about 6,000 tokens in each stored shard.", between=(1, 10_000)
    )


@dataclass(frozen=True)
class CorpusOptions(SourceOptions):
    tokenizer: str = option(
        None,
        "How text is split. Default: spacy; jieba for Chinese; whitespace for lists of tokens.",
        choices=SPLITTERS,
    )
    language: str = option(
        None, "Language code, such as de or zh. Default: recognised from the text, or else en."
    )
    token_rules: int = option(
        LATEST_RULES,
        "Version of the rules that fold and part words. Stored counts and models keep theirs.",
        between=(FIRST_RULES, LATEST_RULES),
    )
    lowercase: bool = option(True, "Lower-case every token.")
    dotless_i: bool = option(
        None, "Lower-case I to ı, and İ to i. Default: for Turkish and Azerbaijani."
    )
    lemmas: bool = option(False, "Count lemmas, not forms. Plain text is parsed to get them.")
    vocab_size: int = option(
        None,
        f"Keep at most this many words. Default: {VOCAB_SIZE}, or all of given pairs.",
        between=(1, 2**31 - 1),
    )
    min_count: int = option(
        None,
        f"Drop words seen fewer times than this. Default: {MIN_COUNT}, or 1 for given pairs.",
        between=(1, 2**62),
    )

    def __post_init__(self) -> None:
        self._fill(vocab_size=VOCAB_SIZE, min_count=MIN_COUNT)
        if self.tokenizer == "jieba":
            self._fill(language="zh")
        if self.language is not None:  # else these wait until it has been recognised
            self._fill(tokenizer="spacy", dotless_i=self.language in TURKIC_LANGUAGES)
        super().__post_init__()
        if self.language == "zh" and self.tokenizer == "spacy" and self.token_rules > FIRST_RULES:
            object.__setattr__(self, "tokenizer", "jieba")  # spaCy alone gives single characters

    @property
    def case(self) -> Case:
        """How tokens are lower-cased."""
        return case_of(vars(self))

    def _fill(self, **defaults: int | str) -> None:
        """Gives these values to the options that are None."""
        for name, value in defaults.items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)


@dataclass(frozen=True)
class TokenOptions(CorpusOptions):
    """What becomes of the tokens once they are read."""

    subsample: float | None = option(
        None,
        f"Thin out words whose share of the corpus is above this; 0 is off. Default: "
        f"{DEFAULT_SUBSAMPLE:g} for windows, sparing words seen at most {NEVER_THINNED} times; "
        "else off.",
        between=(0, 1),
    )
    phrases: bool | str | os.PathLike | Iterable[str] = option(
        None,
        'Find expressions such as "new york", and make words of them. Or give your own: a file '
        "with one a line or, in Python, a list. Default: only for Vietnamese.",
    )
    phrase_threshold: float = option(
        0.5, "The normalised PMI that a found phrase must reach.", between=(0, 1)
    )
    keep_tokens: bool = option(False, "Keep the corpus with the counts, as ranks of words.")
    seed: int = option(0, "Seed of every random choice.", between=(0, 2**31 - 1))

    def __post_init__(self) -> None:
        phrases = self.phrases
        if not isinstance(phrases, bool | str | os.PathLike | None):
            phrases = tuple(phrases) if isinstance(phrases, Iterable) else (phrases,)
            odd = [phrase for phrase in phrases if not isinstance(phrase, str)]
            if odd:
                raise HilbertError(
                    f"phrases must be true, false, a file or strings, but got {odd[0]!r:.80}."
                )
        object.__setattr__(self, "phrases", True)  # the one field that may have several types
        super().__post_init__()
        object.__setattr__(self, "phrases", phrases)

    def stored(self) -> dict[str, Any]:
        """The phrases themselves are in the vocabulary."""
        return {**super().stored(), "phrases": bool(self.phrases)}
