"""What a user asked of a run, with every check that needs no data."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from hilbert_tf.corpus.labels import GIVEN_LABELS
from hilbert_tf.corpus.options import RUN_OPTIONS
from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.scores import SCORES
from hilbert_tf.options import Options, option_fields
from hilbert_tf.training.methods import ALL_METHODS, GEOMETRIES, METHODS
from hilbert_tf.training.options import (
    STAGED_MODELS,
    STAGES,
    RunOptions,
    TrainOptions,
    methods_taking,
    option_owners,
)
from hilbert_tf.training.run import Choice, OptionValues, Stage


@dataclass(frozen=True)
class TrainConfig(Choice):
    """Options that make sense together. `defaults.resolve` fills in the rest, from the counts.

    Attributes:
        stages: Those that were asked for, in order.
        count_arguments: What `count` is to be given, if the text is yet to be counted.
        workers: The most cores to use, or None for all.
    """

    stages: tuple[type[Stage], ...]
    count_arguments: OptionValues
    workers: int | None

    @classmethod
    def parse(
        cls, options: OptionValues, counted: CountOptions | None = None, has_start: bool = False
    ) -> Self:
        """Checks the options of counting and of training.

        Args:
            options: Under the names of their flags.
            counted: The options of the counts, if they exist already.
            has_start: Whether there is a --start_from.

        Raises:
            HilbertError: An option has a bad value, or does not go with the others.
        """
        count_arguments = _options_of(CountOptions, options)
        training = TrainOptions(**_options_of(TrainOptions, options))
        if counted is None:
            counting = CountOptions(**count_arguments)
            if "phrases" in count_arguments:  # they may have come from an iterator
                count_arguments["phrases"] = counting.phrases
        else:
            counting = counted
            if count_arguments.get("order") is False:  # what was counted need not be used
                counting = dataclasses.replace(counted, order=False)  # type: ignore[call-arg]
            _check_counted_with(counting, count_arguments)
        method_name = training.model if training.model in GEOMETRIES else training.objective
        config = cls(
            model=training.model,
            method_name=method_name,
            method=ALL_METHODS[method_name],
            given=_changed_values(training),
            counting=counting,
            has_start=has_start,
            stages=(),
            count_arguments=count_arguments,
            workers=CountOptions(workers=count_arguments.get("workers")).workers,
        )
        stages = tuple(stage for stage in STAGES if stage.is_wanted(config))
        config = dataclasses.replace(config, stages=stages)
        config._check_model()
        config._check_options()
        config.check_context(counting.context)
        return config

    @property
    def score_name(self) -> str | None:
        """The score or the geometry that the tables are trained with, if the user chose one."""
        if self.model in STAGED_MODELS:
            return STAGED_MODELS[self.model]
        return self.model

    @property
    def needs_tokens(self) -> bool:
        """Whether anything in the run reads the corpus in order."""
        return self.method.reads_tokens or any(stage.needs_tokens for stage in self.stages)

    def check_context(self, context: str) -> None:
        """Raises if this run cannot fit counts of that context."""
        if not self.method.fits(CONTEXTS[context]):
            raise self._unfit_method(context)
        scores = _scores_for(context)
        if self.score_name in SCORES and self.score_name not in scores:
            kind = "asymmetric counts" if SCORES[self.score_name].symmetric else "counts"
            contexts = [name for name in CONTEXTS if self.score_name in _scores_for(name)]
            raise HilbertError(
                f"--model={self.model} cannot fit the {kind} of --context={context}. Use "
                f"--model={_any_of(scores)}, or count with --context={_any_of(contexts)}."
            )
        has_two_tables = "dual" in scores and self.score_name in (None, "dual")
        if self.given.get("context_smoothing", 1) != 1 and not has_two_tables:
            raise HilbertError("--context_smoothing needs --model=dual. Leave one of them out.")

    @property
    def _method_flag(self) -> str:
        """The flag that chose the method."""
        return "--model" if self.method_name in GEOMETRIES else "--objective"

    def _check_model(self) -> None:
        chosen = f"{self._method_flag}={self.method_name}"
        if self.method_name in GEOMETRIES and "objective" in self.given:
            suitable = METHODS[self.given["objective"]].models or SCORES
            raise HilbertError(
                f"{chosen} has a loss of its own. Leave out --objective, or use "
                f"--model={_any_of(suitable)}."
            )
        models = self.method.models or SCORES
        if self.model is not None and self.score_name not in models:
            raise HilbertError(
                f"{chosen} cannot train --model={self.model}. Use --model={_any_of(models)}."
            )

    def _check_options(self) -> None:
        chosen = f"{self._method_flag}={self.method_name}"
        owners = option_owners(self.method_name)
        taken = option_fields(RunOptions, *owners, *SCORES.values(), *STAGES)
        for name in self.given:
            if name not in taken:
                raise HilbertError(
                    f"{chosen} takes no --{name}. Leave it out, or train "
                    f"{_any_of(methods_taking(name))}."
                )
        if self.given.get("estimator") == "naive" and "temperature" not in taken:
            raise HilbertError(
                f"{chosen} needs exact counts, which --estimator=naive does not give. Use "
                "--estimator=balanced or dense."
            )

    def _unfit_method(self, context: str) -> HilbertError:
        if self.method_name in GEOMETRIES:
            others = _scores_for(context)
        else:
            others = [name for name, method in METHODS.items() if method.fits(CONTEXTS[context])]
        contexts = [name for name, kind in CONTEXTS.items() if self.method.fits(kind)]
        flag = self._method_flag
        return HilbertError(
            f"{flag}={self.method_name} cannot fit the counts of --context={context}. Use "
            f"{flag}={_any_of(others)}, or count with --context={_any_of(contexts)}."
        )


def _options_of(owner: type[Options], options: OptionValues) -> dict[str, Any]:
    fields = option_fields(owner)
    return {name: value for name, value in options.items() if name in fields}


def _changed_values(options: Options) -> dict[str, Any]:
    """Those that differ from their flags' defaults."""
    fields = option_fields(type(options))
    return {name: value for name, value in vars(options).items() if value != fields[name].default}


def _check_counted_with(counted: CountOptions, given: OptionValues) -> None:
    for name, value in given.items():
        if name == "group_by" and not isinstance(value, str | None):
            value = GIVEN_LABELS
        used = getattr(counted, name)
        if value not in (None, used) and name not in ("seed", *RUN_OPTIONS):
            raise HilbertError(
                f"The text was counted with --{name}={used}, so --{name}={value} cannot apply. "
                "Leave it out, or count again from --corpus."
            )


def _scores_for(context: str) -> list[str]:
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
