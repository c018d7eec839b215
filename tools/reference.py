"""Writes the API reference and the editors' stub. Run it as `make reference`."""

import inspect
import re
import textwrap
from pathlib import Path
from typing import Any

import hilbert_tf as ht
from tools.public import PROPERTIES, docstring, laid_out, members, public_names, signature

ROOT = Path(__file__).parent.parent
NOTICE = "Written by `make reference` from the source. Edit the source, not this file."

# The sections of a docstring whose entries are "name: what it is". Any other is prose.
LISTED_SECTIONS = ("Args", "Attributes", "Raises")


def stub() -> str:
    """The top package for editors and mypy, which see neither lazy names nor `@takes`."""
    imports: set[str] = set()
    functions: list[str] = []
    for name in dir(ht):
        thing = getattr(ht, name)
        if inspect.ismodule(thing):
            imports.add(f"from hilbert_tf import {name} as {name}")
        elif inspect.isfunction(thing) and hasattr(thing, "__signature__"):  # set by @takes
            imports.add(f"import {thing.__module__} as _{name}")
            qualified = signature(thing, f"_{name}")
            imports.update(f"import {module}" for module in _modules_in(qualified))
            text = textwrap.indent(f'r"""{thing.__doc__}\n"""', "    ")
            functions.append(f"{laid_out(f'def {name}', qualified)}:\n{text}")
        else:
            imports.add(f"from {thing.__module__} import {name} as {name}")
    return "\n\n".join([f"# {NOTICE}", "\n".join(sorted(imports)), *functions]) + "\n"


def reference() -> str:
    """The page of every public name."""
    blocks = ["# API reference", f"{NOTICE} The [glossary](glossary.md) has the terms."]
    listed = public_names()
    everything = [thing for names in listed.values() for thing in names.values()]
    classes = [thing for thing in everything if inspect.isclass(thing)]
    for module, names in listed.items():
        blocks += [f"## {module}", " · ".join(map(_link, sorted(names)))]
        for name, thing in sorted(names.items()):
            blocks += [f"### {name}", *_entry(None, name, thing)]
            if inspect.isclass(thing):
                blocks += _member_entries(name, thing, classes)
    return "\n\n".join(blocks) + "\n"


def markdown(text: str) -> list[str]:
    """The blocks of Markdown for a docstring."""
    blocks = []
    for section in re.split(r"\n\n(?=\S)", text):  # a section runs on while it is indented
        head, _, body = section.partition("\n")
        if not re.fullmatch(r"\w+:", head):
            blocks += _prose_and_examples(section)
            continue
        body = textwrap.dedent(body)
        blocks.append(head)
        if head.removesuffix(":") in LISTED_SECTIONS:
            blocks.append(_bullets(body))
        else:
            blocks += _prose_and_examples(_without_hanging_indents(body))
    return blocks


def _modules_in(qualified: inspect.Signature) -> list[str]:
    """Those that its annotations name, such as `os` in `os.PathLike`."""
    return re.findall(r"(?<=[ \[])([a-z][\w.]*)\.[A-Z]", str(qualified))


def _link(name: str) -> str:
    return f"[{name}](#{name.lower()})"


def _member_entries(class_name: str, cls: type, public_classes: list[type]) -> list[str]:
    """What it inherits from another public class is left to that one's entry."""
    bases = [base for base in cls.__mro__[1:] if base in public_classes]
    blocks = [f"It also has all of {_link(base.__name__)}." for base in bases]
    inherited = [pair for base in bases for pair in members(base)]
    for name, member in members(cls):
        if (name, member) not in inherited:
            blocks += [f"#### {class_name}.{name}", *_entry(cls, name, member)]
    return blocks


def _entry(cls: type | None, name: str, thing: Any) -> list[str]:
    if isinstance(thing, PROPERTIES):
        head = f"{name}: {signature(thing).return_annotation}"
    else:
        head = laid_out(name, signature(thing))
    return [f"```py\n{head}\n```", *markdown(docstring(cls, name, thing))]


def _bullets(body: str) -> str:
    bullets = []
    for entry in re.split(r"\n(?=\S)", body):
        line = " ".join(entry.split())
        with_name_as_code = re.sub(r"^([\w.*, ]+):", r"`\1`:", line)
        bullets.append(f"- {_escaped(with_name_as_code)}")
    return "\n".join(bullets)


def _without_hanging_indents(body: str) -> str:
    """Markdown could take an indented line of prose for code. An example keeps its own."""
    paragraphs = body.split("\n\n")
    return "\n\n".join(p if ">>>" in p else re.sub(r"\n +", "\n", p) for p in paragraphs)


def _prose_and_examples(text: str) -> list[str]:
    """An example runs from a line that starts with >>> to the next blank one."""
    blocks = []
    for piece in re.split(r"^(>>>.*(?:\n.+)*)", text, flags=re.MULTILINE):
        if piece.startswith(">>>"):
            blocks.append(f"```pycon\n{piece}\n```")
        elif piece.strip():
            blocks.append(_escaped(piece.strip("\n")))
    return blocks


def _escaped(text: str) -> str:
    """Outside code, signs such as * and < stay text."""
    code_or_sign = r"(?P<code>`[^`]*`|^ {4}.*)|(?P<sign>[*<$])"
    return re.sub(
        code_or_sign, lambda found: found["code"] or f"\\{found['sign']}", text, flags=re.MULTILINE
    )


FILES = {"hilbert_tf/__init__.pyi": stub, "docs/api.md": reference}

if __name__ == "__main__":
    for file, write in FILES.items():
        (ROOT / file).write_text(write(), encoding="utf-8")
