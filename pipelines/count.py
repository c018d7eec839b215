"""hilbert count"""

import functools

import hilbert_tf as ht
from hilbert_tf.corpus.options import RUN_OPTIONS
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.staging import unfinished

from .command import Command

# What is counted, as against where the text comes from.
INHERITED = (
    *("context", "window", "subsample", "lowercase", "lemmas", "tokenizer", "language"),
    *("drop_relations", "paths", "min_relation_share"),
)

COMMAND = Command(
    "count",
    "Count a corpus once, for many trainings. Run it again to go on after an interruption.",
    "hilbert count --corpus='news/*.txt.gz' --context=right --output=counts/news",
)
COMMAND.corpus_flag()
COMMAND.output_flags("Folder for the counts.")
COMMAND.flag("vocabulary", None, "Stored counts, whose words to count and no others.", str)
COMMAND.paths_flag("counts", "Stored counts to add to those of --corpus, or to each other.")
COMMAND.flag("resume", False, "Has no effect: counting always goes on from its finished shards.")
COMMAND.option_flags(CountOptions)


def run(arguments: list[str]) -> None:
    from hilbert_tf.counts.table import COUNTS_FORMAT

    earlier, output = COMMAND.paths("counts"), COMMAND.required("output")
    corpus = COMMAND.corpus(required=not earlier)
    options = COMMAND.options(CountOptions)
    COUNTS_FORMAT.check_output(output, COMMAND.flags.overwrite)
    terms = list(map(ht.load_counts, earlier))
    if terms:  # the new corpus is counted as they were
        given = {name: value for name, value in options.items() if COMMAND.flags[name].present}
        settled = {"vocab_size", "min_count"} if corpus else set(options) - {*RUN_OPTIONS}
        if idle := settled & set(given):
            raise HilbertError(
                f"--{min(idle)} cannot apply: the counts of --counts have settled it. Leave it "
                "out, or count all the text again."
            )
        options = {
            **options,
            **{name: getattr(terms[0].options, name) for name in INHERITED},
            **given,
        }
    with unfinished(output) as work:
        if corpus:
            vocabulary = COMMAND.flags.vocabulary or next(iter(terms), None)
            terms.append(ht.count(corpus, vocabulary=vocabulary, work_dir=work, **options))
        counts = ht.add_counts(*terms, memory=options["memory"]) if earlier else terms[0]
        counts.save(output, COMMAND.flags.overwrite)
    print(f"Saved counts of {len(counts.words):,} words to {output}")


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
