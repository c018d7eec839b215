"""hilbert distil"""

import functools

import hilbert_tf as ht
from hilbert_tf.distilling.options import DistilOptions
from hilbert_tf.model.folder import MODEL_FORMAT
from hilbert_tf.runtime.backend import backend_name, start_tensorflow

from .command import Command

COMMAND = Command(
    "distil",
    "Make a static model of a corpus's words that imitates a transformer.",
    "hilbert distil --teacher=sentence-transformers/all-MiniLM-L6-v2 --corpus=news.txt "
    "--output=saved_models/distilled",
)
COMMAND.flag("teacher", None, "An encoder's name on the Hugging Face hub, or its folder.", str)
COMMAND.corpus_flag()
COMMAND.output_flags("Folder for the model.")
COMMAND.option_flags(DistilOptions)


def run(arguments: list[str]) -> None:
    teacher, output = COMMAND.required("teacher"), COMMAND.required("output")
    corpus, options = COMMAND.corpus(required=True), COMMAND.options(DistilOptions)
    MODEL_FORMAT.check_output(output, COMMAND.flags.overwrite)
    if backend_name() == "tensorflow":
        start_tensorflow(threads=1)  # the teacher gives each core a batch of its own
    model = ht.distil(teacher, corpus, **options)
    model.save(output, COMMAND.flags.overwrite)
    print(f"Saved {len(model):,} words of {model.dim} dimensions to {output}")


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
