"""hilbert demo"""

import functools
import itertools
import shlex
from pathlib import Path

from hilbert_tf.corpus.docstrings import docstring_paragraphs
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.training.options import TrainOptions

from .command import Command
from .printing import print_table
from .query import show
from .train import train_and_save

DOCSTRING_WORDS = ["file", "raise", "matrix", "default", "training"]
DOCSTRING_BLANKS = [
    "raise a ___ if the value is negative",
    "returns the ___ of elements in the array",
    "the name of the ___ to open",
]
FILLS = 5
SMALL_MODEL = {"context": "right", "vocab_size": 6000, "min_count": 2, "dim": 100}

COMMAND = Command(
    "demo",
    "Train a small model and show its selection table, and some blanks filled.",
    "hilbert demo --corpus=my.txt",
    arguments="[WORD...]",
)
COMMAND.corpus_flag("Default: the docstrings of Python and its libraries.")
COMMAND.output_flags("Folder for the model. Default: saved_models/demo, or demo-2 and so on.")
COMMAND.option_flags(CountOptions, TrainOptions)
for name, value in SMALL_MODEL.items():
    COMMAND.flags.set_default(name, value)


def run(words: list[str]) -> None:
    corpus = COMMAND.corpus()
    output = COMMAND.flags.output or _demo_folder()
    model = train_and_save(COMMAND, corpus or docstring_paragraphs(), output)
    blanks = []
    if not words and not corpus:
        words = [word for word in DOCSTRING_WORDS if word in model]
        blanks = DOCSTRING_BLANKS
    words = words or _content_words(model.words)
    print()
    show(model, words, relation=None, as_json=False)
    folder = shlex.quote(output)
    commands = [f"hilbert query --model_dir={folder} WORD..."]
    if model.offsets:
        print()
        _show_filled(model, blanks or _blanks_beside(words))
        commands.append(f'hilbert fill --model_dir={folder} "A TEXT WITH A ___"')
    print("\nAsk it more:", *commands, sep="\n  ")


def _show_filled(model: Embeddings, texts: list[str]) -> None:
    rows = []
    for text, ranked in zip(texts, model.fill(texts, FILLS), strict=True):
        rows.append([text, "  ".join(f"{word} {chance:.2f}" for word, chance in ranked)])
    print_table(["text", "likeliest words for the blank"], rows)


def _blanks_beside(words: list[str]) -> list[str]:
    """On either side of the first two. A word that is itself a blank would make a second."""
    usable = [word for word in words if "_" not in word][:2]
    return [text for word in usable for text in (f"___ {word}", f"{word} ___")]


def _demo_folder() -> str:
    others = (f"saved_models/demo-{number}" for number in itertools.count(2))
    names = itertools.chain(["saved_models/demo"], others)
    return next(name for name in names if COMMAND.flags.overwrite or not Path(name).exists())


def _content_words(words: list[str]) -> list[str]:
    """Frequent words, past the very top of the list, where function words are."""
    rest = words[len(words) // 50 :]
    long_words = [word for word in rest if word.isalpha() and len(word) > 4]
    return (long_words or rest)[:5]


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
