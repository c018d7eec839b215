"""hilbert export"""

import functools

from hilbert_tf.export.formats import FORMATS, export_vectors
from hilbert_tf.export.model2vec_folder import DTYPES
from hilbert_tf.model.stored import load
from hilbert_tf.model.word_vectors import MODES

from .command import Command

COMMAND = Command(
    "export",
    "Write a model's vectors in another tool's format, or add its SavedModel.",
    "hilbert export --model_dir=saved_models/news --format=word2vec --output=news.txt",
)
COMMAND.flag("model_dir", None, "A model folder.", str)
COMMAND.flag("group", None, "For a model with groups: the one to write. Default: the whole.", str)
COMMAND.output_flags(
    "File to write, which .gz compresses; a folder for spacy, projector, model2vec and savedmodel. "
    "Without it, savedmodel adds the graph to --model_dir."
)
COMMAND.flag("format", "word2vec", f"One of {', '.join(FORMATS)}.")
COMMAND.flag("mode", "word", f"One of {', '.join(MODES)}. Which vector stands for a word.")
COMMAND.flag("dim", None, "For model2vec: dimensions to keep. Default: all.", int)
COMMAND.flag(
    "dtype",
    "float32",
    f"For model2vec: one of {', '.join(DTYPES)}. For savedmodel: int8, to make it smaller.",
)


def run(arguments: list[str]) -> None:
    flags = COMMAND.flags
    model_dir = COMMAND.required("model_dir")
    model = load(model_dir).group(flags.group) if flags.group else model_dir
    export_vectors(
        model,
        flags.output or None,
        format=flags.format,
        mode=flags.mode,
        overwrite=flags.overwrite,
        dim=flags.dim,
        dtype=flags.dtype,
    )
    print(f"Saved {flags.format} vectors to {flags.output or model_dir}")


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
