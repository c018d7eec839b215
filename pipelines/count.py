"""hilbert count"""

import functools

import hilbert_tf as ht
from hilbert_tf.counts.options import CountOptions

from .command import Command

COMMAND = Command(
    "count",
    "Count a corpus once, for many trainings. Run it again to go on after an interruption.",
    "hilbert count --corpus='news/*.txt.gz' --context=right --output=counts/news",
)
COMMAND.corpus_flag()
COMMAND.output_flags("Folder for the counts.")
COMMAND.flag("vocabulary", None, "Stored counts, whose words to count and no others.", str)
COMMAND.paths_flag("counts", "Stored counts to add to those of --corpus, or to each other.")
COMMAND.option_flags(CountOptions)


def run(arguments: list[str]) -> None:
    flags = COMMAND.flags
    earlier = COMMAND.paths("counts")
    output = COMMAND.required("output")
    corpus = COMMAND.corpus(required=not earlier) or None
    given = COMMAND.given(CountOptions)
    counts = ht.count_to_folder(
        corpus,
        output,
        flags.overwrite,
        add_to=earlier,
        vocabulary=flags.vocabulary or None,
        **given,
    )
    print(f"Saved counts of {len(counts.words):,} words to {output}")


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
