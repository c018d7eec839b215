"""hilbert count"""

import functools

import hilbert_tf as ht
from hilbert_tf.counts.options import CountOptions

from .command import Command

COMMAND = Command(
    "count",
    "Count a corpus once, for many trainings.",
    "hilbert count --corpus='news/*.txt.gz' --context=right --output=counts/news",
)
COMMAND.corpus_flag()
COMMAND.output_flags("Folder for the counts.")
COMMAND.option_flags(CountOptions)


def run(arguments: list[str]) -> None:
    from hilbert_tf.counts.table import COUNTS_FORMAT

    corpus, output = COMMAND.corpus(required=True), COMMAND.required("output")
    options = COMMAND.options(CountOptions)
    COUNTS_FORMAT.check_output(output, COMMAND.flags.overwrite)
    counts = ht.count(corpus, **options)
    counts.save(output, COMMAND.flags.overwrite)
    print(f"Saved counts of {len(counts.words):,} words to {output}")


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
