"""TensorFlow Datasets as a corpus: tfds:NAME[/CONFIG]."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

import more_itertools

from hilbert_tf.corpus.formats.conll import Conll
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.errors import HilbertError

PREFIX = "tfds:"
EXAMPLES_A_PIECE = 256

_TEXT_FEATURES = ("text", "description", "document")
_WIKI40B_MARKER = re.compile(r"_START_(?:ARTICLE|SECTION|PARAGRAPH)_|_NEWLINE_")
_LINE_BREAK = re.compile(r"\r|<br\s*/?>")  # imdb_reviews keeps its HTML


def dataset_pieces(source: str, options: SourceOptions) -> Iterator[str | Conll]:
    features, examples = open_split(source, options.tfds_split, options.tfds_data_dir)
    if not options.tfds_feature and all(key in features for key in ("tokens", "head", "deprel")):
        return (Conll("".join(map(_as_conll, b)), source) for b in batches(source, examples))
    name = text_feature(source, features, options.tfds_feature, "--tfds_feature")
    return (as_text(source, [e[name] for e in batch]) for batch in batches(source, examples))


def dataset_texts(source: str, options: SourceOptions) -> Iterator[str]:
    features, examples = open_split(source, options.tfds_split, options.tfds_data_dir)
    name = text_feature(source, features, options.tfds_feature, "--tfds_feature")
    return (as_text(source, [e[name]])[:-1] for batch in batches(source, examples) for e in batch)


def open_split(source: str, split: str, data_dir: str | None) -> tuple[Any, Any]:
    """A data set's features, and the examples of one split."""
    builder = _prepared_builder(source, data_dir)
    try:
        if getattr(builder.info.file_format, "value", "") == "array_record":  # not for tf.data
            return builder.info.features, builder.as_data_source(split=split)
        examples = builder.as_dataset(split=split, shuffle_files=False)
        return builder.info.features, examples.as_numpy_iterator()
    except (ValueError, AssertionError, KeyError):
        raise HilbertError(
            f"{source} has no split {split!r}. Choose one of: {', '.join(builder.info.splits)}."
        ) from None


def text_feature(source: str, features: Any, chosen: str | None, flag: str) -> str:
    texts = sorted(name for name in features if _is_text(features[name]))
    name = chosen or next((name for name in _TEXT_FEATURES if name in texts), _TEXT_FEATURES[0])
    if name not in texts:
        raise HilbertError(
            f"{source} has no text feature {name!r}. Pass {flag} with one of: {', '.join(texts)}."
        )
    return name


def _prepared_builder(source: str, data_dir: str | None) -> Any:
    """A stored copy is used as it is, with no network. Otherwise TFDS downloads the data set."""
    import tensorflow_datasets as tfds
    from tensorflow_datasets.core import read_only_builder, registered

    name = source.removeprefix(PREFIX)
    try:
        return read_only_builder.builder_from_files(name, data_dir=data_dir)
    except (registered.DatasetNotFoundError, ValueError):
        pass
    catalogue = tfds.list_builders(with_community_datasets=False)
    if (family := re.split("[/:]", name)[0]) not in catalogue:
        near = difflib.get_close_matches(family, catalogue)
        raise HilbertError(
            f"{source} is neither in the TFDS catalogue nor stored in --tfds_data_dir."
            + (f" Did you mean {' or '.join(near)}?" if near else " Check the name.")
        )
    try:
        builder = tfds.builder(name, data_dir=data_dir)
        builder.download_and_prepare()
    except Exception as error:  # each data set's own code runs here, and may raise anything
        if missing := re.search(r"(?:No module named '|Failed importing )(\w+)", str(error)):
            raise HilbertError(
                f"To prepare {source}, TFDS needs the package {missing[1]}. Run: pip install "
                f"{missing[1]}. Or pass a folder that holds a prepared copy as --tfds_data_dir."
            ) from None
        raise HilbertError(
            f"TFDS could not fetch {source}. Prepare it with `tfds build`, and pass its folder "
            f"as --tfds_data_dir. TFDS says: {error}"
        ) from None
    return builder


def batches(source: str, examples: Any) -> Iterator[list[dict[str, Any]]]:
    import tensorflow as tf

    try:
        yield from more_itertools.chunked(iter(examples), EXAMPLES_A_PIECE)
    except (tf.errors.OpError, RuntimeError) as error:
        raise HilbertError(
            f"The stored files of {source} are damaged. Prepare it again. {error}"
        ) from None


def _is_text(feature: Any) -> bool:
    return getattr(feature, "shape", None) == () and feature.tf_dtype.name == "string"


def as_text(source: str, batch: list[bytes]) -> str:
    try:
        text = b"\n".join([*batch, b""]).decode().replace("\ufeff", "")
    except UnicodeDecodeError:
        raise HilbertError(
            f"{source} holds text that is not UTF-8. Check --tfds_feature."
        ) from None
    return _LINE_BREAK.sub("\n", _WIKI40B_MARKER.sub("\n", text))


def _as_conll(example: dict[str, Any]) -> str:
    """universal_dependencies gives ranges and empty nodes as rows whose head is "None"."""
    lemmas = example.get("lemmas", [b"_"] * len(example["tokens"]))
    rows = zip(example["tokens"], lemmas, example["head"], example["deprel"], strict=True)
    words = [[field.decode() for field in row] for row in rows if row[2] not in (b"None", b"_")]
    return "".join(
        f"{number}\t{form}\t{lemma}\t_\t_\t_\t{head}\t{label}\t_\t_\n"
        for number, (form, lemma, head, label) in enumerate(words, 1)
    )
