"""From the options that a user gave, to the parts of a run with all of theirs filled in."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from hilbert_tf.bilm.options import BILM, BiLM
from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.counts.contexts.window import Window
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model.pooling import WORDS_A_DIMENSION
from hilbert_tf.model.scores import SCORES, Score
from hilbert_tf.options import option_fields
from hilbert_tf.training.method import Method, Trainer
from hilbert_tf.training.methods import GEOMETRIES, METHODS, trainer_of
from hilbert_tf.training.options import TOLERATED, RunOptions, TrainOptions, parts_of, takers
from hilbert_tf.training.tiles.objectives import OBJECTIVES, Objective
from hilbert_tf.training.word_vector.recipe import NEED_MANY_WORDS, WordVectorOptions

# Typed counts are far sparser than the others, and overfit sooner.
UNTYPED_DEFAULTS, TYPED_DEFAULTS = {"model": "dual", "dim": 300}, {"model": "typed", "dim": 128}
MACHINERY = ("memory", "checkpoint_seconds", "resume")  # no result depends on these


class Recipe(NamedTuple):
    """A geometry has no `score` and no `word_vector`: its points mean what they are."""

    run: RunOptions
    method: Method
    trainer: Trainer
    score: Score | None
    word_vector: WordVectorOptions | None
    lstms: BiLM | None = None

    def stored(self) -> dict[str, Any]:
        """The options that the model depends on."""
        values = {name: value for part in self if part for name, value in vars(part).items()}
        return {name: value for name, value in values.items() if name not in MACHINERY}


class Request:
    """The options that a user gave. It raises at once if they make no sense together."""

    def __init__(self, **options: Any) -> None:
        checked, fields = TrainOptions(**options), option_fields(TrainOptions)
        self.given = {n: value for n, value in vars(checked).items() if value != fields[n].default}
        self.has_lstms = checked.model == BILM
        self.model = "dual" if self.has_lstms else checked.model
        self.given |= {"model": self.model} if self.has_lstms else {}
        is_geometry = self.model in GEOMETRIES
        self.name = self.model if is_geometry else checked.objective
        self.method = {**METHODS, **GEOMETRIES}[self.name]
        chosen = f"--{'model' if is_geometry else 'objective'}={self.name}"
        if is_geometry and "objective" in self.given:
            raise HilbertError(
                f"{chosen} has a loss of its own. Leave out --objective, or use "
                f"--model={_any_of(METHODS[checked.objective].models or SCORES)}."
            )
        if self.model and self.model not in (models := self.method.models or SCORES):
            raise HilbertError(
                f"{chosen} cannot train --model={self.model}. Use --model={_any_of(models)}."
            )
        for name in () if self.has_lstms else self.given.keys() & option_fields(BiLM):
            raise HilbertError(f"--{name} needs --model={BILM}. Add that, or leave it out.")
        if self.has_lstms and not issubclass(self.method, Objective):
            raise HilbertError(
                f"{chosen} cannot train --model={BILM}. Use --objective={_any_of(OBJECTIVES)}."
            )
        self.reads_tokens = self.has_lstms or self.method.reads_tokens
        own = option_fields(RunOptions, *parts_of(self.name), *SCORES.values(), BiLM)
        for name in self.given.keys() - own.keys() - {*TOLERATED}:
            raise HilbertError(
                f"{chosen} takes no --{name}. Leave it out, or train {_any_of(takers(name))}."
            )
        if self.given.get("estimator") == "naive" and "temperature" not in own:
            raise HilbertError(
                f"{chosen} needs exact counts, which --estimator=naive does not give. Use "
                "--estimator=balanced or dense."
            )

    def adding(self, options: dict[str, Any]) -> "Request":
        return Request(**self.given | options | ({"model": BILM} if self.has_lstms else {}))

    def check_context(self, context: str) -> None:
        """Raises if this run cannot fit counts of that context. Call it before counting."""
        if self.has_lstms and not issubclass(CONTEXTS[context], Window):
            windows = (name for name, kind in CONTEXTS.items() if issubclass(kind, Window))
            raise HilbertError(
                f"--model={BILM} cannot fit the counts of --context={context}. Count with "
                f"--context={_any_of(windows)}."
            )
        if not self.method.fits(CONTEXTS[context]):
            fitting = (name for name, method in METHODS.items() if method.fits(CONTEXTS[context]))
            counted = (name for name, kind in CONTEXTS.items() if self.method.fits(kind))
            flag, others = (
                ("model", _scores(context)) if self.model in GEOMETRIES else ("objective", fitting)
            )
            raise HilbertError(
                f"--{flag}={self.name} cannot fit the counts of --context={context}. Use "
                f"--{flag}={_any_of(others)}, or count with --context={_any_of(counted)}."
            )
        if self.model in SCORES and self.model not in _scores(context):
            kind = "asymmetric counts" if SCORES[self.model].symmetric else "counts"
            raise HilbertError(
                f"--model={self.model} cannot fit the {kind} of --context={context}. Use "
                f"--model={_any_of(_scores(context))}, or count with "
                f"--context={_any_of(name for name in CONTEXTS if self.model in _scores(name))}."
            )
        two_tables = "dual" in _scores(context) and self.model in (None, "dual")
        if self.given.get("context_smoothing", 1) != 1 and not two_tables:
            raise HilbertError("--context_smoothing needs --model=dual. Leave one of them out.")

    def recipe(self, counts: Counts, replicas: int = 1) -> Recipe:
        """What the user left out is chosen to suit the counts."""
        self.check_context(counts.options.context)
        if counts.relations:  # only counting shows whether given pairs have them
            self.check_context("typed")
        if self.reads_tokens and not counts.tokens:
            raise HilbertError(
                f"{BILM if self.has_lstms else self.name} reads the text in order, but these "
                "counts did not keep it. Count again with --keep_tokens, or give the corpus."
            )
        values: dict[str, Any] = TYPED_DEFAULTS if counts.relations else UNTYPED_DEFAULTS
        values = values | self.method.defaults(counts) | self.given
        score, trainer = SCORES.get(values["model"]), trainer_of(self.method)
        if score and score.typed and not counts.relations:
            raise HilbertError(
                "--model=typed needs relations, but the pairs have none. Add a fourth column, or "
                "leave --model out."
            )
        if values["model"] != "dual":
            values["context_smoothing"] = 1.0  # only a bias of the contexts' own can undo it
        values = trainer.defaults(counts, score, values, replicas) | values
        values = WordVectorOptions.defaults(counts) | values
        recipe = Recipe(
            RunOptions.among(values),
            self.method.among(values),
            trainer.among(values),
            score.among(values) if score else None,
            WordVectorOptions.among(values) if score else None,
            BiLM.among(BiLM.defaults(counts, values) | values) if self.has_lstms else None,
        )
        if recipe.word_vector:
            recipe.word_vector.check(counts)
            if len(counts.words) < WORDS_A_DIMENSION * recipe.run.dim:
                for name in filter(self.given.get, NEED_MANY_WORDS):
                    message = "--%s does nothing with fewer than %d words a dimension. Lower --dim."
                    logger.warning(message, name, WORDS_A_DIMENSION)
        if "subword_buckets" in self.given and "subwords" not in self.given:
            logger.warning("--subword_buckets does nothing without --subwords.")
        for name in self.given.keys() - {name for part in recipe if part for name in vars(part)}:
            message = f"--{name} does nothing for {self.name} with --model={values['model']}."
            if name not in TOLERATED:
                raise HilbertError(f"{message} Leave it out.")
            logger.warning(message)
        return recipe


def _scores(context: str) -> list[str]:
    """The scores that can fit a context's counts."""
    kind = CONTEXTS[context]
    return [
        name
        for name, score in SCORES.items()
        if kind.sliced in (None, score.typed)
        and (kind.symmetric or not score.symmetric)
        and (kind.of_words or not score.shares_words)
    ]


def _any_of(names: Iterable[str]) -> str:
    return " or ".join(names)
