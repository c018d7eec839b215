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
        exported = {name: getattr(module, name) for name in module.__all__}
        listed[module.__name__] = {
            name: thing for name, thing in exported.items() if thing not in seen
        }
        seen += exported.values()
    listed["Results"] = {}
    for function in filter(inspect.isfunction, seen):
        for cls in _classes_in(function.__annotations__.get("return")):
            if _is_ours(cls) and cls not in seen:
                listed["Results"][cls.__name__] = cls
    return listed


def members(cls: type) -> Iterator[tuple[str, Any]]:
    """Public methods and properties, inherited too, but for those that Keras or Python define."""
    foreign = {name for base in cls.__mro__ if not _is_ours(base) for name in vars(base)}
    for name in dir(cls):
        if name.startswith("_") or name in foreign:
            continue
        member = inspect.getattr_static(cls, name)
        if isinstance(member, classmethod | staticmethod):
            member = member.__func__
        if inspect.isfunction(member) or isinstance(member, PROPERTIES):
            yield name, member


def function_of(thing: Any) -> Callable[..., Any] | None:
    """The function whose signature stands for a class, a property or a function."""
    if isinstance(thing, property):
        return thing.fget
    if isinstance(thing, functools.cached_property):
        return thing.func
    if inspect.isclass(thing):
        constructor = thing.__new__ if issubclass(thing, tuple) else thing.__init__
        return constructor if inspect.isfunction(constructor) else None
    return thing


def docstring(cls: type | None, name: str, thing: Any) -> str:
    """A method without one has that of the method it overrides. A class must have its own."""
    if inspect.isclass(thing):
        text = vars(thing).get("__doc__") or ""
        made_by_python = text.startswith(f"{name}(")
        return "" if made_by_python else inspect.cleandoc(text)
    if cls is None:
        return inspect.cleandoc(thing.__doc__ or "")
    for base in cls.__mro__:
        if name in vars(base) and vars(base)[name].__doc__:
            return inspect.cleandoc(vars(base)[name].__doc__)
    return ""


class _Verbatim(str):
    """Text that a signature shows without quotes."""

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
        in_source = written.get(name)
        if in_source is not None:
            return _Verbatim(_qualified(module, in_source))
        if value is inspect.Signature.empty:
            return value
        whole = inspect.formatannotation(value)
        return _Verbatim(whole if module else re.sub(r"\w+\.", "", whole))

    def default(value: Any) -> Any:
        if isinstance(value, int | float | str | tuple | None) or value is inspect.Parameter.empty:
            return value
        return _Verbatim("...")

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
    line = f"{head}{signature}"
    if len(line) <= WIDTH:
        return line
    lines = [f"{head}("]
    keywords_follow = False
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not keywords_follow:
            lines.append("    *,")
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_POSITIONAL):
            keywords_follow = True
        lines.append(f"    {parameter},")
    closing = str(signature.replace(parameters=[])).removeprefix("(")
    return "\n".join([*lines, closing])


def _written_annotations(function: Callable[..., Any]) -> dict[str, ast.expr | None]:
    """By the name of the parameter, or "return"."""
    try:
        (node,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    except OSError:  # written by dataclass or NamedTuple
        return {}
    assert isinstance(node, ast.FunctionDef)
    parameters = [each for each in ast.walk(node.args) if isinstance(each, ast.arg)]
    written = {parameter.arg: _unquoted(parameter.annotation) for parameter in parameters}
    return written | {"return": _unquoted(node.returns)}


def _unquoted(annotation: ast.expr | None) -> ast.expr | None:
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        return ast.parse(annotation.value, mode="eval").body
    return annotation


def _qualified(module: str, annotation: ast.expr) -> str:
    """Its text, with `module.` before every name that is not built in."""
    if module:
        for node in ast.walk(annotation):
            if isinstance(node, ast.Name) and not hasattr(builtins, node.id):
                node.id = f"{module}.{node.id}"
    return ast.unparse(annotation)


def _classes_in(hint: Any) -> list[type]:
    if inspect.isclass(hint):
        return [hint]
    return [cls for part in typing.get_args(hint) for cls in _classes_in(part)]


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("hilbert_tf")
