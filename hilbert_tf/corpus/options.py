"""How a corpus is read and which of its words are kept."""

import os
from dataclasses import dataclass

from hilbert_tf.errors import HilbertError
from hilbert_tf.options import Options, option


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

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise HilbertError(
                f"--encoding={self.encoding} is not a text encoding. "
                "Try utf-8, utf-16, cp1252 or latin-1."
            ) from None

    @property
    def cores(self) -> int:
        if self.workers:
            return self.workers
        if hasattr(os, "sched_getaffinity"):  # heeds a container or taskset; Linux only
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1


@dataclass(frozen=True)
class ParseOptions(SourceOptions):
    shard_batches: int = option(
        10, "Batches of about 6,000 tokens in each stored shard.", between=(1, 10_000)
    )


@dataclass(frozen=True)
class CorpusOptions(SourceOptions):
    tokenizer: str = option("spacy", "How text is split.", choices=["spacy", "whitespace"])
    language: str = option("en", "Language code of spaCy's tokeniser.")
    lowercase: bool = option(True, "Lower-case every token.")
    lemmas: bool = option(False, "Count lemmas, not forms. Plain text is parsed to get them.")
    vocab_size: int = option(50_000, "Keep at most this many words.", between=(1, 2**31 - 1))
    min_count: int = option(5, "Drop words seen fewer times than this.", between=(1, 2**62))
