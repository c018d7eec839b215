"""TensorFlow Datasets as a corpus: tfds:NAME[/CONFIG]."""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import more_itertools

from hilbert_tf.corpus.formats.conll import Conll
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.errors import HilbertError

if TYPE_CHECKING:
    from tensorflow_datasets.core import DatasetBuilder
    from tensorflow_datasets.features import FeatureConnector, FeaturesDict

PREFIX = "tfds:"
EXAMPLES_A_PIECE = 256

_TEXT_FEATURES = ("text", "description", "document")
_TREEBANK_FEATURES = ("tokens", "head", "deprel")
_WIKI40B_MARKER = re.compile(r"_START_(?:ARTICLE|SECTION|PARAGRAPH)_|_NEWLINE_")
_LINE_BREAK = re.compile(r"\r|<br\s*/?>")  # imdb_reviews keeps its HTML

Example = dict[str, Any]  # by feature: bytes, a number or an array


class Split(NamedTuple):
    features: "FeaturesDict"
    examples: Iterable[Example]


def dataset_pieces(source: str, options: SourceOptions) -> Iterator[str | Conll]:
    """Blocks of lines or, from a treebank, parsed sentences."""
    features, examples = open_split(source, options.tfds_split, options.tfds_data_dir)
    is_treebank = all(name in features for name in _TREEBANK_FEATURES)
    if is_treebank and not options.tfds_feature:
        for batch in batches(source, examples):
            yield Conll("".join(map(_as_conll, batch)), source)
        return
    name = text_feature(source, features, options.tfds_feature, "--tfds_feature")
    for batch in batches(source, examples):
        yield as_text(source, [example[name] for example in batch])


def dataset_texts(source: str, options: SourceOptions) -> Iterator[str]:
    """A string for each example."""
    features, examples = open_split(source, options.tfds_split, options.tfds_data_dir)
    name = text_feature(source, features, options.tfds_feature, "--tfds_feature")
    for batch in batches(source, examples):
        for example in batch:
            yield as_text(source, [example[name]]).removesuffix("\n")


def open_split(source: str, split: str, data_dir: str | None) -> Split:
    """A data set's features, and the examples of one split.

    Raises:
        HilbertError: If there is no such data set or split, or it cannot be prepared.
    """
    builder = _prepared_builder(source, data_dir)
    features = builder.info.features
    try:
        if getattr(builder.info.file_format, "value", "") == "array_record":  # not for tf.data
            return Split(features, builder.as_data_source(split=split))
        examples = builder.as_dataset(split=split, shuffle_files=False)
        return Split(features, examples.as_numpy_iterator())
    except (ValueError, AssertionError, KeyError):
        raise HilbertError(
            f"{source} has no split {split!r}. Choose one of: {', '.join(builder.info.splits)}."
        ) from None


def text_feature(source: str, features: "FeaturesDict", chosen: str | None, flag: str) -> str:
    """The name of the feature with the text. `flag` is the option by which one is `chosen`."""
    texts = sorted(name for name in features if _is_text(features[name]))
    usual = next((name for name in _TEXT_FEATURES if name in texts), "text")
    name = chosen or usual
    if name not in texts:
        raise HilbertError(
            f"{source} has no text feature {name!r}. Pass {flag} with one of: {', '.join(texts)}."
        )
    return name


def _prepared_builder(source: str, data_dir: str | None) -> "DatasetBuilder":
    """A stored copy is used as it is, with no network. Otherwise TFDS downloads the data set."""
    import tensorflow_datasets as tfds
    from tensorflow_datasets.core import read_only_builder, registered

    name = source.removeprefix(PREFIX)
    try:
        return read_only_builder.builder_from_files(name, data_dir=data_dir)
    except (registered.DatasetNotFoundError, ValueError):
        pass
    catalogue = tfds.list_builders(with_community_datasets=False)
    family = re.split("[/:]", name)[0]  # without a config or a version
    if family not in catalogue:
        near = difflib.get_close_matches(family, catalogue)
        remedy = f"Did you mean {' or '.join(near)}?" if near else "Check the name."
        raise HilbertError(
            f"{source} is neither in the TFDS catalogue nor stored in --tfds_data_dir. {remedy}"
        )
    try:
        builder = tfds.builder(name, data_dir=data_dir)
        builder.download_and_prepare()
    except Exception as error:  # each data set's own code runs here, and may raise anything
        missing = re.search(r"(?:No module named '|Failed importing )(\w+)", str(error))
        if missing:
            raise HilbertError(
                f"To prepare {source}, TFDS needs the package {missing[1]}. Run: pip install "
                f"{missing[1]}. Or pass a folder that holds a prepared copy as --tfds_data_dir."
            ) from None
        raise HilbertError(
            f"TFDS could not fetch {source}. Prepare it with `tfds build`, and pass its folder "
            f"as --tfds_data_dir. TFDS says: {error}"
        ) from None
    return builder


def batches(source: str, examples: Iterable[Example]) -> Iterator[list[Example]]:
    import tensorflow as tf

    try:
        yield from more_itertools.chunked(iter(examples), EXAMPLES_A_PIECE)
    except (tf.errors.OpError, RuntimeError) as error:
        raise HilbertError(
            f"The stored files of {source} are damaged. Prepare it again. {error}"
        ) from None


def _is_text(feature: "FeatureConnector") -> bool:
    return getattr(feature, "shape", None) == () and feature.tf_dtype.name == "string"


def as_text(source: str, batch: list[bytes]) -> str:
    """The texts, each ending a line. Markers of a line break become one."""
    try:
        text = b"\n".join([*batch, b""]).decode().replace("\ufeff", "")
    except UnicodeDecodeError:
        raise HilbertError(
            f"{source} holds text that is not UTF-8. Check --tfds_feature."
        ) from None
    return _LINE_BREAK.sub("\n", _WIKI40B_MARKER.sub("\n", text))


def _as_conll(example: Example) -> str:
    """universal_dependencies gives ranges and empty nodes as rows whose head is "None"."""
    lemmas = example.get("lemmas", [b"_"] * len(example["tokens"]))
    rows = zip(example["tokens"], lemmas, example["head"], example["deprel"], strict=True)
    lines: list[str] = []
    for row in rows:
        form, lemma, head, label = (field.decode() for field in row)
        if head not in ("None", "_"):
            lines.append(f"{len(lines) + 1}\t{form}\t{lemma}\t_\t_\t_\t{head}\t{label}\t_\t_\n")
    return "".join(lines)
