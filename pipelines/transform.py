"""hilbert transform"""

import functools

from hilbert_tf.model.folder import MODEL_FORMAT
from hilbert_tf.model.transforms import TransformOptions, transform
from hilbert_tf.runtime.backend import start_tensorflow

from .command import Command

COMMAND = Command(
    "transform",
    "Concatenate, centre or reduce models, and store the result as a new one.",
    "hilbert transform --model_dir=saved_models/news --remove_top=2 --output=saved_models/even",
)
COMMAND.paths_flag("model_dir", "Model folders, or word2vec or GloVe files, separated by commas.")
COMMAND.output_flags("Folder for the new model.")
COMMAND.option_flags(TransformOptions)


def run(arguments: list[str]) -> None:
    sources = COMMAND.paths("model_dir", required=True)
    output = COMMAND.required("output")
    MODEL_FORMAT.check_output(output, COMMAND.flags.overwrite)
    model = transform(*sources, **COMMAND.options(TransformOptions))
    start_tensorflow()
    model.save(output, COMMAND.flags.overwrite)
    print(f"Saved {len(model):,} words of {model.dim} dimensions to {output}")


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
