"""hilbert reproduce"""

import dataclasses
import functools
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import hilbert_tf as ht
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.finding import Paths
from hilbert_tf.io.staging import digest, unfinished
from hilbert_tf.io.storage import check_writable
from hilbert_tf.log import logger
from hilbert_tf.options import Options, check_choice
from hilbert_tf.training.config import TrainConfig
from hilbert_tf.training.options import MACHINERY, TrainOptions

from .command import Command
from .printing import print_json, print_results, print_selection

# Each is a flagfile in configs/. The paper trains the last two on its parsed corpus alone.
MODELS = ("sc", "rc", "lc", "sr", "sv", "sc-naive", "scg", "dcg")
ON_PARSES = ("scg", "dcg")
PAPER_WORDS = ("company", "president", "florida", "small", "arrived")
PAPER_AMONG = 2000  # its tables rank so many frequent words, in every column

COMMAND = Command(
    "reproduce",
    "Rebuild the paper's tables on a corpus. Run it again to go on after an interruption.",
    "hilbert reproduce --corpus=wiki/ --parses=parses/wiki --similarity=similarity/ --output=paper",
    arguments="[WORD...]",
)
COMMAND.corpus_flag()
COMMAND.paths_flag("parses", "The parsed corpus of SCG and DCG. Default: --corpus.")
COMMAND.paths_flag("similarity", "Files, folders or globs of rated word pairs.")
COMMAND.paths_flag("analogy", "Files, folders or globs of analogies.")
COMMAND.flag("output", "saved_models/paper", "Folder to keep the counts and models in.")
COMMAND.flag("models", ",".join(MODELS), "Which models to train.")
COMMAND.flag("json", False, "Print JSON.")
COMMAND.option_flags(CountOptions, TrainOptions)


class Settings(NamedTuple):
    """The options of one of the paper's models, by name."""

    counting: dict[str, Any]
    training: dict[str, Any]


def run(words: list[str]) -> None:
    from hilbert_tf.evaluation.suite import Suite

    corpus = COMMAND.corpus(required=True)
    settings = {name: _settings_of(name) for name in COMMAND.flags.models.lower().split(",")}
    for flag in "context", "model", "estimator":
        if COMMAND.flags[flag].present:
            raise HilbertError(f"Each of the paper's models sets its own --{flag}. Use --models.")
    benchmarks = [COMMAND.paths(task) for task in ("similarity", "analogy")]
    suite = Suite(*benchmarks) if any(benchmarks) else None
    reports = {}
    tables = {}
    # The model that needs parses goes first, so that a missing file or parser shows at once.
    for name in sorted(settings, key=lambda name: name != "dcg"):
        if name in ON_PARSES and COMMAND.paths("parses"):
            model = _trained(name, settings[name], COMMAND.paths("parses"))
        else:
            model = _trained(name, settings[name], corpus)
        if suite:  # the paper compares raw vectors
            reports[name.upper()] = suite.run(ht.WordVectors(model.vocabulary, model.vectors))
        known = [word for word in words or PAPER_WORDS if word in model] or model.words[:5]
        missing = [word for word in words if word not in model]
        if missing:
            logger.warning("%s does not know %s.", name.upper(), ", ".join(map(repr, missing)))
        model.symmetric = False  # the paper shows what each of the two tables selects
        tables[name.upper()] = model.selection_table(known, among=PAPER_AMONG)
    if COMMAND.flags.json:
        print_json({"scores": reports, "selection": tables})
        return
    if reports:
        print_results(reports)
    for name, table in tables.items():
        print()
        print_selection(table, key=name)


def _settings_of(name: str) -> Settings:
    """The counting and training options of a flagfile, under those of the command line."""
    check_choice("--models", name, MODELS)
    flagfile = Command(name, "", "")
    flagfile.option_flags(CountOptions, TrainOptions)
    flagfile.flags([name, f"--flagfile={resources.files(__package__) / 'configs' / name}.flags"])

    def merged(cls: type[Options]) -> dict[str, Any]:
        return dataclasses.asdict(cls(**(flagfile.given(cls) | COMMAND.given(cls))))

    counting = merged(CountOptions)
    training = merged(TrainOptions)
    TrainConfig.parse(training | {"context": counting["context"]})
    unused = CountOptions(**counting).unused  # the flags serve every model
    used = {option: value for option, value in counting.items() if option not in unused}
    return Settings(used, training)


def _trained(name: str, settings: Settings, corpus: Paths) -> ht.Embeddings:
    """A folder is named after all that made it, so one that exists is finished and can be used."""
    from hilbert_tf.corpus.sources import fingerprint

    counting, training = settings
    made_of = [fingerprint(corpus), CountOptions(**counting).stored()]
    counts_dir = Path(COMMAND.flags.output, f"counts-{digest(made_of)[:8]}")
    made_of.append({option: value for option, value in training.items() if option not in MACHINERY})
    model_dir = Path(COMMAND.flags.output, f"{name}-{digest(made_of)[:8]}")
    if not model_dir.exists():
        logger.info("%s: making %s", name.upper(), model_dir)
        check_writable(model_dir)
        if not counts_dir.exists():
            with unfinished(counts_dir) as work:
                ht.count(corpus, work_dir=work, **counting).save(counts_dir)
        training |= {"resume": True, "workers": counting["workers"]}
        ht.train(counts_dir, output=model_dir, **training)
    return ht.load(model_dir)


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
