"""hilbert demo"""

import functools
import itertools
import shlex
from pathlib import Path

from hilbert_tf.corpus.docstrings import docstring_paragraphs
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.training.options import TrainOptions

from .command import Command
from .query import show
from .train import train_and_save

DOCSTRING_WORDS = ["file", "raise", "matrix", "default", "training"]
SMALL_MODEL = {"context": "right", "vocab_size": 6000, "min_count": 2, "dim": 100}

COMMAND = Command(
    "demo",
    "Train a small model and show its selection table.",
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
    if not words and not corpus:
        words = [word for word in DOCSTRING_WORDS if word in model]
    words = words or _content_words(model.words)
    print()
    show(model, words, relation=None, as_json=False)
    print(f"\nAsk it more: hilbert query --model_dir={shlex.quote(output)} WORD...")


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
