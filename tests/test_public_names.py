"""Everything public is typed and described, and the reference and the stub say what is so."""

import ast
import dataclasses
import inspect

import pytest

import hilbert_tf as ht
from hilbert_tf.options import Options, option, takes
from tools import public, reference


def everything_public():
    for names in public.public_names().values():
        for name, thing in names.items():
            yield name, None, name, thing
            for member in public.members(thing) if inspect.isclass(thing) else ():
                yield f"{name}.{member[0]}", thing, *member


def test_everything_public_has_a_docstring():
    assert [path for path, *found in everything_public() if not public.docstring(*found)] == []


def test_everything_public_has_annotations_and_names_its_options():
    lacking = []
    for path, _, _, thing in everything_public():
        found = public.signature(thing)
        lacking += [f"{path}({n})" for n, p in found.parameters.items() if p.annotation is p.empty]
        if not inspect.isclass(thing) and found.return_annotation is found.empty:
            lacking.append(f"{path} ->")
        if "options" in found.parameters and "**options" in str(found):
            lacking.append(f"{path}(**options) needs @takes")
    assert lacking == []


@pytest.mark.parametrize("file", reference.FILES)
def test_a_generated_file_is_current(file, checkout):
    is_current = (checkout / file).read_text("utf-8") == reference.FILES[file]()
    assert is_current, "Run: make reference"


def test_the_stub_has_the_arguments_and_defaults_that_the_functions_have():
    nodes = [n for n in ast.parse(reference.stub()).body if isinstance(n, ast.FunctionDef)]
    assert {"count", "train"} <= {node.name for node in nodes}
    for node in nodes:
        parameters = inspect.signature(getattr(ht, node.name)).parameters.values()
        keywords = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
        assert {a.arg: ast.literal_eval(default) for a, default in keywords if default} == {
            p.name: p.default
            for p in parameters
            if p.kind is p.KEYWORD_ONLY and p.default is not p.empty
        }


@dataclasses.dataclass(frozen=True)
class Sized(Options):
    size: int = option(3, "How large.")


ARGS = "Args:\n    name: What it is\n        called."
RETURNS = "Returns:\n    A size."
SIZE = "\n    size: How large."


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ([ARGS, RETURNS], [ARGS + SIZE, RETURNS]),
        ([RETURNS, ARGS], [RETURNS, ARGS + SIZE]),
        ([RETURNS], ["Args:" + SIZE, RETURNS]),
        ([], ["Args:" + SIZE]),
    ],
)
def test_options_are_described_under_args_wherever_that_stands(written, shown):
    def measure(name, **options): ...

    measure.__doc__ = "\n\n".join(["Measures.", "Then stops.", *written])
    assert takes(Sized)(measure).__doc__ == "\n\n".join(["Measures.", "Then stops.", *shown])


def test_the_sections_of_a_docstring_become_markdown():
    text = """Sums a < b.

    Returns:
        One thing: the sum, in a sentence
        of two lines.

    Raises:
        ValueError: If it
            is odd.

    Example:
        >>> for n in [1]:
        ...     print(n * 2)
        2

        Or else:

        >>> 3
        3
    """
    assert reference.markdown(inspect.cleandoc(text)) == [
        r"Sums a \< b.",
        "Returns:",
        "One thing: the sum, in a sentence\nof two lines.",
        "Raises:",
        "- `ValueError`: If it is odd.",
        "Example:",
        "```pycon\n>>> for n in [1]:\n...     print(n * 2)\n2\n```",
        "Or else:",
        "```pycon\n>>> 3\n3\n```",
    ]
