"""How many of spaCy's tokens the graph's tokeniser does not give, on the texts of a treebank."""

import collections
import difflib

import tensorflow as tf
from absl import app, flags

from benchmarks.measure import print_markdown
from hilbert_tf.graph.splitting import splitter
from hilbert_tf.io.files import read_lines
from hilbert_tf.text.tokenizer import Tokenizer

_FILES = flags.DEFINE_list("treebanks", None, "CoNLL-U files with `# text`.", required=True)
_LANGUAGE = flags.DEFINE_string("language", "en", "Their language.")
_SHOWN = flags.DEFINE_integer("show", 0, "Print this many of the commonest differences.")
PREFIX = "# text = "


def main(argv: list[str]) -> None:
    rows = []
    for file in _FILES.value:
        texts = [line[len(PREFIX) :] for _, line in read_lines(file) if line.startswith(PREFIX)]
        wanted = Tokenizer("spacy", _LANGUAGE.value, lowercase=False).split(texts)
        found = splitter("spacy", _LANGUAGE.value)(tf.constant(texts)).to_list()
        differences: collections.Counter = collections.Counter()
        for theirs, encoded in zip(wanted, found, strict=True):
            ours = [token.decode() for token in encoded]
            edits = difflib.SequenceMatcher(None, theirs, ours, autojunk=False).get_opcodes()
            for kind, start, end, first, last in edits:
                if kind != "equal":
                    differences[tuple(theirs[start:end]), tuple(ours[first:last])] += 1
        # Each difference counts as the longer of its two sides.
        wrong = sum(max(map(len, sides)) * times for sides, times in differences.items())
        total = sum(map(len, wanted))
        rows.append([file, str(total), str(wrong), f"{wrong / total:.3%}"])
        for (spacy, graph), times in differences.most_common(_SHOWN.value):
            print(times, " ".join(spacy), "|", " ".join(graph))
    print_markdown(["treebank", "spaCy's tokens", "differing", "share"], rows)


if __name__ == "__main__":
    app.run(main)
