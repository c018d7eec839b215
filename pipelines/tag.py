"""hilbert tag"""

import functools
import json

import hilbert_tf as ht
from hilbert_tf.downstream.options import TagOptions

from .command import Command
from .downstream import define_flags, train_or_apply
from .printing import plain, print_json

COMMAND = Command(
    "tag",
    "Train a BiLSTM tagger on embeddings, or tag new text with one.",
    "hilbert tag --model_dir=saved_models/news --train=train.conllu --output=saved_models/pos",
)
define_flags(
    COMMAND,
    TagOptions,
    data="CoNLL-U, or a token and its tags a line with a blank line after each sentence.",
    new_input="a text a line, or a file like those of --train.",
)
COMMAND.flag(
    "spans", False, "With --input, print JSON Lines: each text, and its spans with their offsets."
)


def run(arguments: list[str]) -> None:
    train_or_apply(COMMAND, TagOptions, "tag", _apply, only_to_apply=["spans"])


def _apply(folder: str, file: str) -> None:
    from hilbert_tf.downstream.stored import TAGGER_FORMAT
    from hilbert_tf.downstream.tagged_files import read_sentences

    tags = TAGGER_FORMAT.read_metadata(folder, verify=False)["labels"]
    sentences = list(read_sentences(file, set(tags)))
    if COMMAND.flags.spans:
        found = ht.apply_tagger(folder, sentences, spans=True)
        for sentence, spans in zip(sentences, found, strict=True):
            text = sentence if isinstance(sentence, str) else " ".join(sentence)
            print(json.dumps({"text": text, "spans": [span._asdict() for span in spans]}))
        return
    tagged = ht.apply_tagger(folder, sentences)
    if COMMAND.flags.json:
        print_json(tagged)
        return
    for pairs in tagged:
        print("".join(f"{plain(token)}\t{plain(tag)}\n" for token, tag in pairs))


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
