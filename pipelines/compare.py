"""hilbert compare"""

import functools
import math
from collections.abc import Sequence
from typing import Any

from hilbert_tf.corpus.labels import GroupOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model.queries.ranking import check_ranking
from hilbert_tf.options import option_fields, option_help, option_type

from .command import Command
from .printing import plain, print_json, print_table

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
COMMAND.flag("permutations", None, "Deals of the documents in a test. Default: 1999.", int)
COMMAND.flag("seed", None, "Seed of those deals. Default: 0.", int)
COMMAND.list_flag("positive", "The poles at one end of an axis, such as rich,wealthy.")
COMMAND.list_flag("negative", "The poles at the other end.")
COMMAND.list_flag("against", "Words to set against the given ones on that axis, by WEAT.")
COMMAND.output_flags("A CSV file to write as well.")
COMMAND.flag("json", False, "Print JSON.")

SHOWN = 20


def run(words: list[str]) -> None:
    from hilbert_tf.analysis import tidy

    flags, model = COMMAND.flags, COMMAND.required("model_dir")
    if flags.output:
        tidy.check_csv_output(flags.output, flags.overwrite)
    is_ranking = not (words or flags.positive or flags.negative or flags.against)
    records = _ranking(model) if is_ranking else _of_words(model, words)
    if flags.output:
        tidy.write_csv(records, flags.output, flags.overwrite)
    rows = [vars(record) for record in records]
    if flags.json:
        print_json([{name: None if _is_nan(v) else v for name, v in r.items()} for r in rows])
    elif is_ranking:
        _print_ranking(rows[: flags.topn or SHOWN])
    else:
        _print(rows)


def _ranking(model: str) -> list[Any]:
    from hilbert_tf.groups import changes
    from hilbert_tf.report import group_sections

    flags = COMMAND.flags
    options = _only(
        "a ranking", "groups", "corpus", "topn", "min_count", *["group_by"] * bool(flags.corpus)
    )
    if len(groups := options.pop("groups", ())) not in (0, 2):
        raise HilbertError(f"--groups must be two groups. Example: {COMMAND.example}")
    check_ranking(topn := options.pop("topn", None), None)
    found = changes.compare_groups(model, *groups, explain=topn or SHOWN, **options)
    logger.info(group_sections.verdict(found))
    return found[:topn]


def _of_words(model: str, words: list[str]) -> list[Any]:
    from hilbert_tf import analysis

    flags = COMMAND.flags
    in_text = ("corpus", *READING) * bool(flags.corpus)
    if flags.positive or flags.negative or flags.against:
        poles = COMMAND.required("positive"), COMMAND.required("negative")
        axis = "positive", "negative", "groups"
        if flags.against:
            groups = _only("WEAT", "against", *axis).get("groups", ())
            return analysis.weat(model, words, flags.against, *poles, groups=groups)
        return analysis.semantic_axis(model, words, **_only("an axis", *axis, *in_text))
    if in_text:
        options = _only("a test", "groups", "permutations", "seed", *in_text)
        return analysis.compare_usage(model, words=words, **options)
    groups = _only("a word's path", "groups").get("groups", ())
    return analysis.word_paths(model, words, groups)


def _only(job: str, *names: str) -> dict[str, Any]:
    """Those of these flags that are given. Any other is named in a warning."""
    flags, always = COMMAND.flags, ("model_dir", "output", "overwrite", "json")
    given = {name: flags[name].value for name in flags if flags[name].present}
    for name in sorted(given.keys() - {*names, *always}):
        logger.warning("--%s has no effect on %s with these flags.", name, job)
    given |= {"corpus": COMMAND.corpus()} if "corpus" in given else {}
    return {name: given[name] for name in names if name in given}


def _print_ranking(rows: list[dict[str, Any]]) -> None:
    figures = [name for name, value in rows[0].items() if not isinstance(value, tuple)]
    _print([{name: row[name] for name in figures if name != "p_value"} for row in rows])
    for row in rows:
        print(f"\n{plain(row['word'])}")
        for name in [name for name in row if name not in figures and row[name]]:
            for line in row[name] if name.endswith("examples") else [", ".join(row[name])]:
                print(f"  {name.replace('_', ' '):<19}{plain(line)}")


def _print(rows: Sequence[dict[str, Any]]) -> None:
    def shown(value: Any) -> str:
        if isinstance(value, float):
            return "" if _is_nan(value) else f"{value:.4f}"
        return ", ".join(value) if isinstance(value, tuple) else str(value)

    heads = [name.replace("_", " ") for name in rows[0]]
    print_table(heads, (list(map(shown, row.values())) for row in rows))


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
