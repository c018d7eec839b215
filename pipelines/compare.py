"""hilbert compare"""

import functools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hilbert_tf.corpus.labels import GroupOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model.queries.ranking import check_ranking
from hilbert_tf.options import option_fields, option_help, option_type

from .command import Command
from .printing import plain, print_json, print_table

if TYPE_CHECKING:
    from hilbert_tf.analysis.tidy import Record, Value

Row = dict[str, "Value"]

COMMAND = Command(
    "compare",
    "Rank the words that groups use differently, test chosen words, or place them on an axis.",
    "hilbert compare --model_dir=saved_models/eras --groups=1880,1960",
    arguments="[WORD...]",
)
COMMAND.flag("model_dir", None, "A model folder or, with --corpus, a vector file too.", str)
COMMAND.list_flag("groups", "Two groups. Default: the first and the last; for an axis, all.")
COMMAND.corpus_flag("With words, they are tested in it. Without, it gives example sentences.")
READING = ("group_by", "group_width", "text_field", "encoding")
for name in READING:
    field = option_fields(GroupOptions)[name]
    COMMAND.flag(name, None, option_help(field), option_type(field))
COMMAND.flag("topn", None, "Words to rank and explain. Default: 20, and all in JSON or CSV.", int)
COMMAND.flag("min_count", None, "Rank words that each group uses so often. Default: 10.", int)
COMMAND.flag("permutations", None, "Of the documents, in a test. Default: 1999.", int)
COMMAND.flag("seed", None, "Seed of those permutations. Default: 0.", int)
COMMAND.list_flag("positive", "The poles at one end of an axis, such as rich,wealthy.")
COMMAND.list_flag("negative", "The poles at the other end.")
COMMAND.list_flag("against", "Words to set against the given ones on that axis, by WEAT.")
COMMAND.output_flags("A CSV file to write as well.")
COMMAND.flag("json", False, "Print JSON.")

SHOWN = 20
ALWAYS_USED = ("model_dir", "output", "overwrite", "json")


def run(words: list[str]) -> None:
    from hilbert_tf.analysis import tidy

    flags = COMMAND.flags
    model = COMMAND.required("model_dir")
    if flags.output:
        tidy.check_csv_output(flags.output, flags.overwrite)
    has_axis = flags.positive or flags.negative or flags.against
    if has_axis:
        records = _on_axis(model, words)
    elif words:
        records = _of_words(model, words)
    else:
        records = _ranking(model)
    if flags.output:
        tidy.write_csv(records, flags.output, flags.overwrite)
    rows = [vars(record) for record in records]
    if flags.json:
        print_json([_without_nan(row) for row in rows])
    elif has_axis or words:
        _print(rows)
    else:
        _print_ranking(rows[: flags.topn or SHOWN])


def _ranking(model: str) -> Sequence["Record"]:
    from hilbert_tf.groups import changes

    used = ["groups", "corpus", "topn", "min_count"]
    if COMMAND.flags.corpus:
        used.append("group_by")
    options = _given("a ranking", used)
    groups = options.pop("groups", ())
    if len(groups) not in (0, 2):
        raise HilbertError(f"--groups must be two groups. Example: {COMMAND.example}")
    topn = options.pop("topn", None)
    check_ranking(topn, None)
    found = changes.compare_groups(model, *groups, explain=topn or SHOWN, **options)
    logger.info(changes.verdict(found))
    return found[:topn]


def _on_axis(model: str, words: list[str]) -> Sequence["Record"]:
    from hilbert_tf import analysis

    COMMAND.required("positive")
    COMMAND.required("negative")
    used = ["positive", "negative", "groups"]
    if COMMAND.flags.against:
        options = _given("WEAT", [*used, "against"])
        against = options.pop("against")
        return analysis.weat(model, words, against, **options)
    if COMMAND.flags.corpus:
        used += ["corpus", *READING]
    return analysis.semantic_axis(model, words, **_given("an axis", used))


def _of_words(model: str, words: list[str]) -> Sequence["Record"]:
    from hilbert_tf import analysis

    if COMMAND.flags.corpus:
        options = _given("a test", ["groups", "permutations", "seed", "corpus", *READING])
        return analysis.compare_usage(model, words=words, **options)
    return analysis.word_paths(model, words, **_given("a word's path", ["groups"]))


def _given(job: str, used: Sequence[str]) -> dict[str, Any]:
    """The values of those of these flags that are given. Any other is named in a warning."""
    flags = COMMAND.flags
    present = {name for name in flags if flags[name].present}
    for name in sorted(present - {*used, *ALWAYS_USED}):
        logger.warning("--%s has no effect on %s with these flags.", name, job)
    values = {name: flags[name].value for name in used if name in present}
    if "corpus" in values:
        values["corpus"] = COMMAND.corpus()
    return values


def _print_ranking(rows: Sequence[Row]) -> None:
    """A table of the figures, and then each word's evidence."""
    figures = [name for name, value in rows[0].items() if not isinstance(value, tuple)]
    figures.remove("p_value")
    _print([{name: row[name] for name in figures} for row in rows])
    for row in rows:
        print(f"\n{plain(str(row['word']))}")
        for name, value in row.items():
            if not isinstance(value, tuple) or not value:
                continue
            lines = value if name.endswith("examples") else [", ".join(value)]
            for line in lines:
                print(f"  {name.replace('_', ' '):<19}{plain(line)}")


def _print(rows: Sequence[Row]) -> None:
    heads = [name.replace("_", " ") for name in rows[0]]
    print_table(heads, ([_shown(value) for value in row.values()] for row in rows))


def _shown(value: "Value") -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.4f}"
    return ", ".join(value) if isinstance(value, tuple) else str(value)


def _without_nan(row: Row) -> dict[str, "Value | None"]:
    """JSON has null for it."""
    return {
        name: None if isinstance(value, float) and math.isnan(value) else value
        for name, value in row.items()
    }


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
