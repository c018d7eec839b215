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


def stub() -> str:
    """The top package for editors and mypy, which see neither lazy names nor `@takes`."""
    imports, functions = set(), []
    for name in dir(ht):
        if inspect.ismodule(thing := getattr(ht, name)):
            imports.add(f"from hilbert_tf import {name} as {name}")
        elif inspect.isfunction(thing) and hasattr(thing, "__signature__"):
            imports.add(f"import {thing.__module__} as _{name}")
            spelt = signature(thing, f"_{name}")
            imports |= {
                f"import {m}" for m in re.findall(r"(?<=[ \[])([a-z][\w.]*)\.[A-Z]", str(spelt))
            }
            text = textwrap.indent(f'r"""{thing.__doc__}\n"""', "    ")
            functions.append(f"{laid_out(f'def {name}', spelt)}:\n{text}")
        else:
            imports.add(f"from {thing.__module__} import {name} as {name}")
    return "\n\n".join([f"# {NOTICE}", "\n".join(sorted(imports)), *functions]) + "\n"


def reference() -> str:
    parts = ["# API reference", f"{NOTICE} The [glossary](glossary.md) has the terms."]
    listed = public_names()
    classes = [
        each for names in listed.values() for each in names.values() if inspect.isclass(each)
    ]
    for module, names in listed.items():
        links = [f"[{name}](#{name.lower()})" for name in sorted(names)]
        parts += [f"## {module}", " · ".join(links)]
        for name, thing in sorted(names.items()):
            parts += [f"### {name}", *_entry(None, name, thing)]
            if not inspect.isclass(thing):
                continue
            bases = [base for base in thing.__mro__[1:] if base in classes]
            parts += [f"It also has all of [{b.__name__}](#{b.__name__.lower()})." for b in bases]
            inherited = [member for base in bases for member in members(base)]
            for member in members(thing):
                if member not in inherited:
                    parts += [f"#### {name}.{member[0]}", *_entry(thing, *member)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _entry(cls: type | None, name: str, thing: Any) -> list[str]:
    found = signature(thing)
    is_value = isinstance(thing, PROPERTIES)
    head = f"{name}: {found.return_annotation}" if is_value else laid_out(name, found)
    return [f"```py\n{head}\n```", *map(_markdown, _sections(docstring(cls, name, thing)))]


def _sections(text: str) -> list[str]:
    """A blank line ends a section unless what follows is indented."""
    return re.split(r"\n\n(?=\S)", text)


def _markdown(section: str) -> str:
    head, _, body = section.partition("\n")
    if not re.fullmatch(r"\w+:", head):
        return f"```pycon\n{section}\n```" if head.startswith(">>>") else _escaped(section)
    body = textwrap.dedent(body)
    if head.startswith("Example"):
        return f"```pycon\n{body}\n```"
    items = (" ".join(item.split()) for item in re.split(r"\n(?=\S)", body))
    named = (re.sub(r"^([\w*, ]+):", r"`\1`:", item) for item in items)
    return "\n".join([f"{head}\n", *(f"- {_escaped(item)}" for item in named)])


def _escaped(text: str) -> str:
    """Outside code, signs such as * and < stay text."""
    return re.sub(r"(`[^`]*`|^ {4}.*)|([*<$])", lambda m: m[1] or f"\\{m[2]}", text, flags=re.M)


FILES = {"hilbert_tf/__init__.pyi": stub, "docs/api.md": reference}

if __name__ == "__main__":
    for file, write in FILES.items():
        (ROOT / file).write_text(write(), encoding="utf-8")
