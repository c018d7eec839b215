"""What a program written against a release relies on: its documented names, arguments and flags.

`tools/record_release.py` recorded them in that release's checkout. They are never rewritten.
"""

import functools
import importlib
import inspect
import json
from pathlib import Path

import pytest

from tools import public

RELEASE = Path(__file__).parent / "fixtures" / "release-2360dab"
NAMES = json.loads((RELEASE / "names.json").read_bytes())
FLAGS = json.loads((RELEASE / "flags.json").read_bytes())

# What the changelog says is gone, as "module:name", "module:name(argument)" or "command --flag".
REMOVED = {"count --resume"}


@pytest.mark.parametrize("name", [name for name in NAMES if name not in REMOVED])
def test_a_name_takes_the_arguments_that_it_took(name):
    module, _, path = name.partition(":")
    found = functools.reduce(getattr, path.split("."), importlib.import_module(module))
    if NAMES[name] is None:  # a property
        return
    now = public.signature(getattr(found, "__func__", found)).parameters
    released = set()
    for place, argument in enumerate(NAMES[name]):
        spelt, kind = argument.split()
        called = spelt.removesuffix("=")
        released.add(called)
        if f"{name}({called})" in REMOVED:
            continue
        if kind.startswith("VAR_"):
            assert kind in [each.kind.name for each in now.values()]
            continue
        assert called in now
        if kind != "KEYWORD_ONLY":
            assert (list(now)[place], now[called].kind.name) == (called, kind)
        if spelt.endswith("="):
            assert now[called].default is not inspect.Parameter.empty, called
    for added in (now[called] for called in now.keys() - released):
        assert added.default is not added.empty or added.kind.name.startswith("VAR_"), added


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_takes_the_flags_that_it_took(command):
    flags = importlib.import_module(f"hilbert_tf.pipelines.{command}").COMMAND.flags
    for name, kind in FLAGS[command].items():
        if f"{command} --{name}" not in REMOVED:
            assert flags[name].flag_type() == kind, name
