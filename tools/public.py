"""What is public, and its signatures as they are written."""

import ast
import builtins
import functools
import importlib
import inspect
import re
import textwrap
import typing
from collections.abc import Callable, Iterator
from typing import Any

MODULES = ("hilbert_tf", "hilbert_tf.layers", "hilbert_tf.sklearn", "hilbert_tf.analysis")
PROPERTIES = property | functools.cached_property
WIDTH = 100


def public_names() -> dict[str, dict[str, Any]]:
    """{module: {name: function or class}}, each once. "Results" has the classes they return."""
    listed: dict[str, dict[str, Any]] = {}
    seen: list[Any] = []
    for module in map(importlib.import_module, MODULES):
        found = {name: getattr(module, name) for name in module.__all__}
        listed[module.__name__] = {n: each for n, each in found.items() if each not in seen}
        seen += found.values()
    returned = [each.__annotations__.get("return") for each in seen if inspect.isfunction(each)]
    results = {c for hint in returned for c in _classes_in(hint) if _ours(c) and c not in seen}
    return listed | {"Results": {cls.__name__: cls for cls in results}}


def members(cls: type) -> Iterator[tuple[str, Any]]:
    """Public methods and properties, inherited too, but for those that Keras or Python define."""
    theirs = {name for base in cls.__mro__ if not _ours(base) for name in vars(base)}
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        member = getattr(member, "__func__", member)
        wanted = inspect.isfunction(member) or isinstance(member, PROPERTIES)
        if wanted and not name.startswith("_") and name not in theirs:
            yield name, member


def function_of(thing: Any) -> Callable[..., Any] | None:
    """The function whose signature stands for a class, a property or a function."""
    if isinstance(thing, PROPERTIES):
        return getattr(thing, "fget", None) or thing.func  # type: ignore[union-attr]
    if inspect.isclass(thing):
        made = thing.__new__ if issubclass(thing, tuple) else thing.__init__
        return made if inspect.isfunction(made) else None
    return thing


def docstring(cls: type | None, name: str, thing: Any) -> str:
    """A method without one has that of the method it overrides. A class must have its own."""
    if inspect.isclass(thing):
        text = vars(thing).get("__doc__") or ""
        return "" if text.startswith(f"{name}(") else inspect.cleandoc(text)  # made by Python
    versions = [vars(base)[name] for base in cls.__mro__ if name in vars(base)] if cls else [thing]
    return inspect.cleandoc(next((each.__doc__ for each in versions if each.__doc__), ""))


class _Verbatim(str):
    __repr__ = str.__str__


def signature(thing: Any, module: str = "") -> inspect.Signature:
    """With the source's own annotations, such as `PathLike`, in place of what they expand to.

    Args:
        module: A stub's name for the thing's module. With it, every name in them is qualified.
    """
    function = function_of(thing)
    if function is None:
        return inspect.Signature()
    written = _written_annotations(function)

    def annotation(name: str, value: Any) -> Any:
        if written.get(name):
            return _Verbatim(_qualified(module, written[name]))
        if value is inspect.Signature.empty:
            return value
        whole = inspect.formatannotation(value)
        return _Verbatim(whole if module else re.sub(r"\w+\.", "", whole))

    def default(value: Any) -> Any:
        plain = isinstance(value, int | float | str | tuple | None)
        return value if plain or value is inspect.Parameter.empty else _Verbatim("...")

    found = inspect.signature(function)
    parameters = [
        p.replace(annotation=annotation(p.name, p.annotation), default=default(p.default))
        for p in found.parameters.values()
        if p.name not in ("self", "cls", "_cls")
    ]
    if inspect.isclass(thing):
        return inspect.Signature(parameters)
    result = annotation("return", found.return_annotation)
    return inspect.Signature(parameters, return_annotation=result)


def laid_out(head: str, signature: inspect.Signature) -> str:
    """On one line if it fits, and else a parameter a line."""
    if len(line := f"{head}{signature}") <= WIDTH:
        return line
    for parameter in map(str, signature.parameters.values()):
        line = re.sub(rf"(\(|, )(\*, )?({re.escape(parameter)})(?=[,)])", _on_a_line, line, count=1)
    result = str(signature.replace(parameters=[])).removeprefix("(")
    return f"{line.removesuffix(result)},\n{result}"


def _on_a_line(match: re.Match) -> str:
    return "\n    ".join([match[1].strip(), *(["*,"] if match[2] else []), match[3]])


def _written_annotations(function: Callable[..., Any]) -> dict[str, Any]:
    try:
        (node,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    except OSError:  # written by dataclass or NamedTuple
        return {}
    assert isinstance(node, ast.FunctionDef)
    found = {a.arg: a.annotation for a in ast.walk(node.args) if isinstance(a, ast.arg)}
    return {
        name: ast.parse(hint.value, mode="eval").body
        if isinstance(hint, ast.Constant) and isinstance(hint.value, str)
        else hint
        for name, hint in (found | {"return": node.returns}).items()
    }


def _qualified(module: str, annotation: ast.expr) -> str:
    for node in ast.walk(annotation):
        if module and isinstance(node, ast.Name) and not hasattr(builtins, node.id):
            node.id = f"{module}.{node.id}"
    return ast.unparse(annotation)


def _classes_in(hint: Any) -> list[type]:
    within = [cls for part in typing.get_args(hint) for cls in _classes_in(part)]
    return [hint] if inspect.isclass(hint) else within


def _ours(cls: type) -> bool:
    return cls.__module__.startswith("hilbert_tf")
