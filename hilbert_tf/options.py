"""Options declared once, as dataclass fields, for Python arguments, flags and stored metadata."""

import dataclasses
import difflib
import functools
import inspect
import math
import numbers
import re
import textwrap
import typing
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple, Self, TypeVar

from hilbert_tf.errors import HilbertError, UnknownOptionError

Function = TypeVar("Function", bound=Callable[..., Any])

# For each of gensim's arguments, the option of ours that does its job.
GENSIM_NAMES = {
    "alpha": "learning_rate",
    "bucket": "subword_buckets",
    "epochs": "preset",
    "hs": "objective",
    "iter": "preset",
    "max_final_vocab": "vocab_size",
    "max_n": "subwords",
    "max_vocab_size": "vocab_size",
    "min_n": "subwords",
    "negative": "negatives",
    "ns_exponent": "context_smoothing",
    "sample": "subsample",
    "sg": "objective",
    "size": "dim",
    "vector_size": "dim",
}


class _Kind(NamedTuple):
    """What values an option of some type accepts, and what a message calls them."""

    accepted: type
    described: str


_KINDS = {
    bool: _Kind(bool, "true or false"),
    int: _Kind(numbers.Integral, "a whole number"),
    float: _Kind(numbers.Real, "a number"),
    str: _Kind(str, "a string"),
}

# In a docstring: "Args:", and all up to the last indented line before the next section.
_ARGS_SECTION = re.compile(r"^Args:(\n+ .*)*", re.MULTILINE)
_LATER_SECTION = re.compile(r"\n\n(?=\w+:$|>>>)|\Z", re.MULTILINE)


def option(
    default: Any,
    help: str,
    *,
    choices: Collection[str] = (),
    between: tuple[float, float] = (-math.inf, math.inf),
) -> Any:
    """A dataclass field with its help text and its allowed values (bounds are inclusive)."""
    metadata = {"help": help, "choices": tuple(choices), "between": between}
    return dataclasses.field(default=default, metadata=metadata)


def option_type(field: dataclasses.Field) -> type:
    """`int` for a field annotated `int` or `int | None`, and so on."""
    alternatives = typing.get_args(field.type)
    return alternatives[0] if alternatives else typing.cast(type, field.type)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raises a HilbertError that lists the choices, unless `value` is one of them."""
    if value not in choices:
        raise HilbertError(f"{name} must be one of {', '.join(choices)}, but got {value!r}.")


@dataclasses.dataclass(frozen=True)
class Options:
    """Checks every field against its declaration. A default of None means "follow the data"."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is None and field.default is None:
                continue
            object.__setattr__(self, field.name, _checked(field, value))

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Self:
        """Made from those of `options` that are its fields."""
        return cls(**{name: options[name] for name in option_fields(cls) if name in options})


def option_fields(*classes: type[Options]) -> dict[str, dataclasses.Field]:
    """Where two classes have one field, it is one option."""
    return {field.name: field for cls in classes for field in dataclasses.fields(cls)}


def option_help(field: dataclasses.Field) -> str:
    """Its help text, after its choices if it has any."""
    text: str = field.metadata["help"]
    if field.metadata["choices"]:
        return f"One of {', '.join(field.metadata['choices'])}. {text}"
    return text


def takes(*classes: type[Options]) -> Callable[[Function], Function]:
    """Spells out a function's `**options` as the fields of these classes.

    They appear in its signature, and at the end of its docstring's `Args`. Any other keyword
    raises an UnknownOptionError.
    """
    fields = option_fields(*classes).values()

    def decorate(function: Function) -> Function:
        signature = _signature_with(function, fields)

        @functools.wraps(function)
        def checked(*arguments: Any, **options: Any) -> Any:
            for name in options:
                if name not in signature.parameters:
                    remedy = _remedy_for_unknown(name, signature.parameters)
                    raise UnknownOptionError(f"{function.__name__} takes no {name}. {remedy}")
            return function(*arguments, **options)

        checked.__doc__ = _docstring_with(function, fields)
        checked.__signature__ = signature  # type: ignore[attr-defined]
        return typing.cast(Function, checked)

    return decorate


def _signature_with(function: Callable, fields: Collection[dataclasses.Field]) -> inspect.Signature:
    signature = inspect.signature(function)
    parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    for field in fields:
        annotation = field.type
        if field.default is None:
            annotation = annotation | None  # type: ignore[operator]
        parameter = inspect.Parameter(
            field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation
        )
        parameters.append(parameter)
    return signature.replace(parameters=parameters)


def _docstring_with(function: Callable, fields: Collection[dataclasses.Field]) -> str:
    entries = ""
    for field in fields:
        entry = f"{field.name}: {option_help(field)}"
        entries += "\n" + textwrap.fill(
            entry, 92, initial_indent=" " * 4, subsequent_indent=" " * 8
        )
    text = inspect.getdoc(function) or ""
    if _ARGS_SECTION.search(text):
        return _ARGS_SECTION.sub(lambda section: section[0] + entries, text, count=1)
    return _LATER_SECTION.sub(lambda gap: f"\n\nArgs:{entries}{gap[0]}", text, count=1)


def _remedy_for_unknown(name: str, known: Collection[str]) -> str:
    if GENSIM_NAMES.get(name) in known:
        return f"That is gensim's name: see {GENSIM_NAMES[name]}, and docs/gensim.md."
    close = difflib.get_close_matches(name, list(known), n=1)
    if close:
        return f"Did you mean {close[0]}?"
    return "help() lists those that it takes."


def _checked(field: dataclasses.Field, value: Any) -> bool | int | float | str:
    """The value as Python's own type, since JSON cannot store a NumPy scalar."""
    flag = f"--{field.name}"
    python_type = option_type(field)
    kind = _KINDS[python_type]
    if not isinstance(value, kind.accepted):
        raise HilbertError(f"{flag} must be {kind.described}, but got {value!r}.")
    if field.metadata["choices"]:
        check_choice(flag, value, field.metadata["choices"])
    checked = python_type(value)
    if python_type in (int, float):
        low, high = field.metadata["between"]
        if abs(checked) == math.inf or not low <= checked <= high:
            rule = f"at least {low}" if high == math.inf else f"between {low} and {high}"
            raise HilbertError(f"{flag} must be {rule}, but got {value!r}.")
    return checked
