"""hilbert encode"""

import functools

from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.texts.encoded_corpus import encode_corpus

from .command import Command

COMMAND = Command(
    "encode",
    "Write a vector for each line or record of a corpus.",
    "hilbert encode --model_dir=saved_models/news --corpus=news.txt --output=news.npy",
)
COMMAND.flag("model_dir", None, "A model folder, or a word2vec or GloVe file.", str)
COMMAND.corpus_flag()
COMMAND.output_flags("The .npy or .parquet file to write.")
COMMAND.flag(
    "id_field", None, "Field of a table to keep: in the .parquet file, or in NAME.ids.csv.", str
)
COMMAND.option_flags(SourceOptions)


def run(arguments: list[str]) -> None:
    model = COMMAND.required("model_dir")
    output = COMMAND.required("output")
    corpus = COMMAND.corpus(required=True)
    options = COMMAND.options(SourceOptions)
    flags = COMMAND.flags
    texts, empty = encode_corpus(model, corpus, output, flags.overwrite, flags.id_field, **options)
    print(f"Saved {texts:,} vectors to {output}; {empty:,} are zero, for want of a word.")


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
