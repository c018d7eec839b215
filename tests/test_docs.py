"""Runs every `python` block of the manual, every `hilbert` line of its `sh` blocks, and every
example in a docstring. The examples of each release's manual must keep running too.
"""

import doctest
import importlib
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import hilbert_tf as ht

ROOT = Path(__file__).parent.parent
READY = "saved_models/wiki-small"
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.S | re.M)
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RELEASED = sorted(ROOT.glob("tests/fixtures/release-*/examples/*.md"))
QUICK_PAGES = {"README.md", "corpora.md", "evaluation.md", "deploying.md", "keras.md", "queries.md"}

# What a released example must change, as the changelog says.
UPGRADES = {'"zzz"])': '""])'}


def examples(page):
    """A block of Python is one example, and so is a command."""
    found = []
    text = page.read_text("utf-8")
    if page in RELEASED:
        for old, new in UPGRADES.items():
            text = text.replace(old, new)
    for language, code in BLOCK.findall(text):
        lines = code.replace("\\\n", "").splitlines()
        found += [code] if language == "python" else [s for s in lines if s.startswith("hilbert ")]
    return found


def pages():
    """A released page runs only if it has an example that the manual no longer has."""
    current = {example for page in MANUAL for example in examples(page)}
    changed = [old for old in RELEASED if not current.issuperset(examples(old))]
    for page in filter(examples, [*MANUAL, *changed]):
        marks = () if page in MANUAL and page.name in QUICK_PAGES else pytest.mark.slow
        if page not in MANUAL or page.name not in ("tutorial.md", "groups.md"):
            yield pytest.param(page, id=f"{page.parent.name}/{page.name}", marks=marks)


@pytest.fixture
def run_page(request, hilbert, story_file, model_dir, treebank, addresses_file):
    """Runs a page among the files that the manual speaks of, and returns the names it made."""
    shutil.copy(story_file, "news.txt")
    shutil.copy(addresses_file, "sotu.jsonl.xz")
    shutil.copy(treebank, "treebank.conllu")
    Path("pairs.tsv").write_text("apple\tpear\t9\napple\tfox\t1\n")
    Path("dobj.tsv").write_text("eat\tapple\t9\neat\tmilk\t1\n")
    Path("tags.tsv").write_text("red\tADJ\napple\tNOUN\n\n" * 9)
    Path("reviews.csv").write_text("label,text\n" + "fruit,a red apple\nanimal,a wild fox\n" * 9)

    def run(page):
        text, names = page.read_text("utf-8"), {}
        if "--output=parses" in text:
            request.getfixturevalue("english")
        if "--output=saved_models/news" not in text:
            shutil.copytree(model_dir, "saved_models/news")
        if READY in text:
            shutil.copytree(ROOT / READY, READY)
        for example in examples(page):
            if example.startswith("hilbert "):
                status, _, errors = hilbert(*shlex.split(example, comments=True)[1:])
                assert status == 0, errors
            else:
                exec(compile(example, page.name, "exec"), names)
        return names

    return run


@pytest.mark.parametrize("page", list(pages()))
def test_examples_run(page, run_page, recwarn):
    run_page(page)
    if page in MANUAL:
        assert [str(w.message) for w in recwarn if "support masking" in str(w.message)] == []


@pytest.mark.slow
def test_the_tutorial_tags_words_that_were_not_labelled(run_page):
    assert run_page(ROOT / "docs" / "tutorial.md")["predicted"] == ["DET", "ADJ", "NOUN", "VERB"]


@pytest.mark.slow
def test_the_tutorial_on_groups_finds_the_word_that_changed_and_reports_it(run_page):
    assert run_page(ROOT / "docs" / "groups.md")["changes"][0].word == "energy"
    page = Path("eras.html").read_text("utf-8")
    groups = json.loads(re.search(r'<script id="data".*?>(.*?)</script>', page, re.S)[1])["groups"]
    assert groups["asked"] and groups["paths"] and groups["examples"]


def test_the_readme_shows_what_its_commands_print(hilbert):
    shutil.copytree(ROOT / READY, READY)
    (session,) = re.findall(r"^```text\n(.*?)^```", MANUAL[0].read_text("utf-8"), re.S | re.M)
    for step in re.split(r"^\$ ", session, flags=re.M)[1:]:
        command, _, shown = step.partition("\n")
        program, *arguments = shlex.split(command)
        if program == "printf":  # '%s\n' LINE... > FILE
            Path(arguments[-1]).write_text("\n".join(arguments[1:-2]))
        else:
            printed = hilbert(*arguments)[1]
            assert printed.replace("─", "").split() == shown.replace("─", "").split(), printed


def test_examples_in_docstrings_print_what_they_say(model_dir, tmp_path, monkeypatch):
    import keras

    monkeypatch.chdir(tmp_path)
    shutil.copytree(model_dir, "saved_models/news")
    files = [f for f in sorted(ROOT.glob("hilbert_tf/**/*.py")) if ">>> " in f.read_text("utf-8")]
    layers = {name: getattr(ht.layers, name) for name in ht.layers.__all__}
    assert files
    for file in files:
        module = importlib.import_module(".".join(file.relative_to(ROOT).with_suffix("").parts))
        names = {"ht": ht, "keras": keras, "np": np, **layers}
        failed, tried = doctest.testmod(module, extraglobs=names, verbose=False)
        assert (failed, tried) == (0, file.read_text("utf-8").count(">>> ")), file


@pytest.mark.parametrize("page", [*MANUAL, ROOT / "saved_models/README.md"], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            heads = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in heads]


def test_the_readme_lists_every_page():
    readme = MANUAL[0].read_text("utf-8")
    assert [page.name for page in MANUAL[1:] if f"](docs/{page.name})" not in readme] == []
