"""Options declared once, as dataclass fields, for Python arguments, flags and stored metadata."""

import dataclasses
import math
import numbers
import typing
from collections.abc import Collection
from typing import Any

from hilbert_tf.errors import HilbertError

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
