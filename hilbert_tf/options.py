"""Options declared once, as dataclass fields, for Python arguments, flags and stored metadata."""

import dataclasses
import difflib
import functools
import inspect
import math
import numbers
import textwrap
import typing
from collections.abc import Callable, Collection, Mapping
from typing import Any, Self, TypeVar

from hilbert_tf.errors import HilbertError, UnknownOptionError

Function = TypeVar("Function", bound=Callable[..., Any])

GENSIM_NAMES = {
    **dict.fromkeys(["vector_size", "size"], "dim"),
    **dict.fromkeys(["epochs", "iter"], "preset"),
    **dict.fromkeys(["sg", "hs"], "objective"),
    **dict.fromkeys(["max_final_vocab", "max_vocab_size"], "vocab_size"),
    **dict.fromkeys(["min_n", "max_n"], "subwords"),
    "alpha": "learning_rate",
    "bucket": "subword_buckets",
    "negative": "negatives",
    "ns_exponent": "context_smoothing",
    "sample": "subsample",
}

_KINDS: dict[type, tuple[type, str]] = {
    bool: (bool, "true or false"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    str: (str, "a string"),
}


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
    return (typing.get_args(field.type) or (field.type,))[0]


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise HilbertError(f"{name} must be one of {', '.join(choices)}, but got {value!r}.")


@dataclasses.dataclass(frozen=True)
class Options:
    """Checks every field against its declaration. A default of None means "follow the data"."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                # The cast turns NumPy scalars into values that JSON can store.
                object.__setattr__(self, field.name, _checked(field, value))

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Self:
        """Made from those of `options` that are its fields."""
        return cls(**{name: options[name] for name in option_fields(cls) if name in options})


def option_fields(*classes: type[Options]) -> dict[str, dataclasses.Field]:
    """Where two classes have one field, it is one option."""
    return {field.name: field for cls in classes for field in dataclasses.fields(cls)}


def option_help(field: dataclasses.Field) -> str:
    choices = ", ".join(field.metadata["choices"])
    return (f"One of {choices}. " if choices else "") + str(field.metadata["help"])


def takes(*classes: type[Options]) -> Callable[[Function], Function]:
    """Spells out a function's `**options` as these classes' fields, in its signature and its
    docstring, which must end with its `Args`. Any other keyword is refused.
    """

    def decorate(function: Function) -> Function:
        signature, fields = inspect.signature(function), option_fields(*classes)
        *own, _ = signature.parameters.values()
        keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
        added = [
            keyword(n, default=f.default, annotation=_annotation(f)) for n, f in fields.items()
        ]
        signature = signature.replace(parameters=[*own, *added])

        @functools.wraps(function)
        def checked(*arguments: Any, **options: Any) -> Any:
            for name in options.keys() - signature.parameters.keys():
                near = difflib.get_close_matches(name, list(signature.parameters), 1)
                remedy = f"Did you mean {near[0]}?" if near else "help() lists those that it takes."
                if (ours := GENSIM_NAMES.get(name)) in signature.parameters:
                    remedy = f"That is gensim's name: see {ours}, and docs/gensim.md."
                raise UnknownOptionError(f"{function.__name__} takes no {name}. {remedy}")
            return function(*arguments, **options)

        indents: dict[str, Any] = {"initial_indent": " " * 4, "subsequent_indent": " " * 8}
        helps = (textwrap.fill(f"{n}: {option_help(f)}", 92, **indents) for n, f in fields.items())
        checked.__doc__ = "\n".join([inspect.getdoc(function) or "", *helps])
        checked.__signature__ = signature  # type: ignore[attr-defined]
        return typing.cast(Function, checked)

    return decorate


def _annotation(field: dataclasses.Field) -> Any:
    return field.type | None if field.default is None else field.type  # type: ignore[operator]


def _checked(field: dataclasses.Field, value: Any) -> Any:
    flag, kind = f"--{field.name}", option_type(field)
    accepted, described = _KINDS[kind]
    if not isinstance(value, accepted):
        raise HilbertError(f"{flag} must be {described}, but got {value!r}.")
    if field.metadata["choices"]:
        check_choice(flag, value, field.metadata["choices"])
    checked = kind(value)
    if kind in (int, float):
        low, high = field.metadata["between"]
        if not (low <= checked <= high and abs(checked) != math.inf):
            rule = f"at least {low}" if high == math.inf else f"between {low} and {high}"
            raise HilbertError(f"{flag} must be {rule}, but got {value!r}.")
    return checked
