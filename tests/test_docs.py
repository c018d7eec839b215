"""Runs every `python` block of the manual, and every `hilbert` line of its `sh` blocks.

The examples of each release's manual must keep running too.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
READY = "saved_models/wiki-small"
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.S | re.M)
PAGES = [
    p
    for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(p.read_text("utf-8"))
]
RELEASED = sorted(ROOT.glob("tests/fixtures/release-*/examples/*.md"))


@pytest.mark.parametrize("page", PAGES + RELEASED, ids=lambda p: f"{p.parent.name}/{p.name}")
def test_examples_run(page, request, hilbert, story_file, model_dir, treebank):
    text = page.read_text("utf-8")
    if "--output=parses" in text:
        request.getfixturevalue("english")
    shutil.copy(story_file, "news.txt")
    shutil.copy(treebank, "treebank.conllu")
    Path("pairs.tsv").write_text("apple\tpear\t9\napple\tfox\t1\n")
    Path("dobj.tsv").write_text("eat\tapple\t9\neat\tmilk\t1\n")
    Path("tags.tsv").write_text("red\tADJ\napple\tNOUN\n\n" * 9)
    Path("reviews.csv").write_text("label,text\n" + "fruit,a red apple\nanimal,a wild fox\n" * 9)
    if "--output=saved_models/news" not in text:
        shutil.copytree(model_dir, "saved_models/news")
    if READY in text:
        shutil.copytree(ROOT / READY, READY)

    names = {}
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            if line.startswith("hilbert "):
                status, _, errors = hilbert(*shlex.split(line, comments=True)[1:])
                assert status == 0, errors


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            heads = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [head.lower().replace(" ", "-") for head in heads]
