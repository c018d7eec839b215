"""hilbert parse"""

import functools

import hilbert_tf as ht
from hilbert_tf.corpus.options import ParseOptions

from .command import Command

COMMAND = Command(
    "parse",
    "Parse plain text with spaCy. Run it again to go on after an interruption.",
    "hilbert parse --corpus='news/*.txt.gz' --output=parses/news",
)
COMMAND.corpus_flag()
COMMAND.output_flags("Folder for the parses, which `count` and `train` take as a --corpus.")
COMMAND.option_flags(ParseOptions)


def run(arguments: list[str]) -> None:
    output = COMMAND.required("output")
    options = COMMAND.options(ParseOptions)
    ht.parse(COMMAND.corpus(required=True), output, COMMAND.flags.overwrite, **options)
    print(f"Saved parses to {output}")


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
