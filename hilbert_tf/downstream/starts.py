"""What tagging and classifying share before training: opening the model that they start from."""

from hilbert_tf.distilling.word_encoder import WordEncoder
from hilbert_tf.downstream import word_states
from hilbert_tf.downstream.examples import Example
from hilbert_tf.downstream.options import NetworkOptions
from hilbert_tf.downstream.word_states import Opened
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.runtime.backend import backend_name
from hilbert_tf.text.tokenizer import Tokenizer

Start = WordVectors | PathLike | None


def opened(model_dir: Start, options: NetworkOptions) -> Opened | None:
    """None for a random start.

    Raises:
        HilbertError: If it cannot be opened, or an option does not suit it.
    """
    if backend_name() != "tensorflow":
        raise HilbertError("Taggers and classifiers take strings. Set KERAS_BACKEND=tensorflow.")
    start = word_states.open_start(None if model_dir == "random" else model_dir, options)
    if isinstance(start, WordEncoder) and (options.fine_tune or options.score_window):
        flag = "fine_tune" if options.fine_tune else "score_window"
        raise HilbertError(f"A Hugging Face encoder takes no --{flag}. Leave it out.")
    if options.mode != "word" and is_contextual(start):
        raise HilbertError("--mode chooses among static vectors. Leave it out, or use --layer.")
    return start


def is_contextual(start: Opened | None) -> bool:
    return isinstance(start, WordEncoder) or word_states.is_bilm(start)


def tokenizer_of(start: Opened | None) -> Tokenizer:
    return Tokenizer() if start is None else start.tokenizer


def with_vectors(
    data: dict[str, list[Example]], start: Opened | None, options: NetworkOptions
) -> dict[str, list[Example]]:
    """The examples as a network reads them: with their vectors, if the start is an encoder."""
    if not isinstance(start, WordEncoder):
        return data
    encoded = {}
    for split, examples in data.items():
        states = word_states.word_states(start, [example.tokens for example in examples], options)
        pairs = zip(examples, states, strict=True)
        encoded[split] = [example._replace(vectors=vectors) for example, vectors in pairs]
    return encoded
