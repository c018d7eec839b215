"""The forward pass of BERT and its relatives, in `keras.ops`, from Hugging Face's weights."""

import re
from collections.abc import Iterator, Mapping, Sequence, Sized
from typing import Any

import more_itertools
import numpy as np

from hilbert_tf.runtime.backend import ops

FAMILIES = ("bert", "distilbert", "mpnet", "roberta", "xlm-roberta")  # by `model_type`
TOKENS_A_BATCH = 1024

Tensor = Any  # of whichever backend Keras has

_DECODER_FAMILIES = ("bert", "roberta", "xlm-roberta")  # the others ignore `is_decoder`

_RENAMED = {  # the families differ in little but their names
    r"^(\w*bert\w*\.|mpnet\.)?(encoder\.|transformer\.|embeddings\.)(layer\.)?": "",
    r"attention\.(?:self\.|attn\.)?([qkv])(uery|ey|alue|_lin)?\.": r"\1.",
    r"attention\.(output\.dense|attn\.o|out_lin)": "merge",
    r"attention\.(output\.)?LayerNorm|sa_layer_norm": "merge_norm",
    r"intermediate\.dense|ffn\.lin1": "widen",
    r"output\.dense|ffn\.lin2": "narrow",
    r"output\.LayerNorm|output_layer_norm": "narrow_norm",
    r"\.(weight|gamma)$": "",
    r"\.beta$": ".bias",
}


class Transformer:
    """Takes texts of one length at a time, so it needs no padding.

    Attributes:
        depth: The number of the last layer. The embeddings are layer 0.
        longest: The most pieces that it has positions for.
    """

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, np.ndarray]) -> None:
        self.depth: int = config.get("num_hidden_layers") or config["n_layers"]
        self._heads = config.get("num_attention_heads") or config["n_heads"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._is_causal = config["model_type"] in _DECODER_FAMILIES and config.get("is_decoder")
        self._padding_id = _padding_id(config)

        arrays = {_renamed(name): array.astype(np.float32) for name, array in weights.items()}
        self._words = arrays["word_embeddings"]
        self._positions = arrays["position_embeddings"]
        if "token_type_embeddings" in arrays:
            self._positions += arrays["token_type_embeddings"][0]
        self._distance_biases = arrays.get("relative_attention_bias")
        self._tensors = {
            name: ops.convert_to_tensor(arrays.pop(name).T)
            for name in list(arrays)
            if name[0].isdigit() or name.startswith("LayerNorm")
        }

        self.dim: int = self._words.shape[1]
        self.longest = len(self._positions)
        if self._padding_id is not None:
            self.longest -= self._padding_id + 1

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        """Token ids [texts, time] to the last layer's states, [texts, time, dim]."""
        return self.layers(ids, [self.depth])[:, :, 0]

    def layers(self, ids: np.ndarray, wanted: Sequence[int]) -> np.ndarray:
        """The same for some layers, [texts, time, layers, dim]."""
        embedded = self._words[ids] + self._positions[self._position_ids(ids)]
        states = ops.convert_to_tensor(embedded.reshape(-1, self.dim))
        outputs = [self._normalised("LayerNorm", states)]
        for layer in range(max(wanted)):
            outputs.append(self._block(layer, outputs[-1], time=ids.shape[1]))
        chosen = [ops.convert_to_numpy(outputs[layer]).reshape(embedded.shape) for layer in wanted]
        return np.stack(chosen, axis=2)

    def _position_ids(self, ids: np.ndarray) -> np.ndarray:
        if self._padding_id is None:
            return np.arange(ids.shape[1])
        is_text = ids != self._padding_id
        return self._padding_id + np.where(is_text, np.cumsum(is_text, axis=1), 0)

    def _block(self, layer: int, states: Tensor, time: int) -> Tensor:
        """Self-attention and a feed-forward network, on states [texts * time, dim]."""
        attended = self._dense(f"{layer}.merge", self._attend(layer, states, time))
        states = self._normalised(f"{layer}.merge_norm", states + attended)
        wide = ops.gelu(self._dense(f"{layer}.widen", states), approximate=False)
        narrow = self._dense(f"{layer}.narrow", wide)
        return self._normalised(f"{layer}.narrow_norm", states + narrow)

    def _attend(self, layer: int, states: Tensor, time: int) -> Tensor:
        size = self.dim // self._heads

        def by_head(name: str) -> Tensor:
            """[texts, heads, time, size]"""
            projected = self._dense(f"{layer}.{name}", states)
            return ops.swapaxes(ops.reshape(projected, (-1, time, self._heads, size)), 1, 2)

        scores = ops.matmul(by_head("q"), ops.swapaxes(by_head("k"), 2, 3)) * size**-0.5
        if self._distance_biases is not None:
            scores += self._distance_biases[_distance_buckets(time)].transpose(2, 0, 1)
        if self._is_causal:
            scores += np.triu(np.full((time, time), -np.inf, np.float32), k=1)
        mixed = ops.matmul(ops.softmax(scores), by_head("v"))
        return ops.reshape(ops.swapaxes(mixed, 1, 2), (-1, self.dim))

    def _dense(self, name: str, states: Tensor) -> Tensor:
        return ops.matmul(states, self._tensors[name]) + self._tensors[f"{name}.bias"]

    def _normalised(self, name: str, states: Tensor) -> Tensor:
        centred = states - ops.mean(states, axis=-1, keepdims=True)
        scale = ops.rsqrt(ops.mean(centred * centred, axis=-1, keepdims=True) + self._epsilon)
        return centred * scale * self._tensors[name] + self._tensors[f"{name}.bias"]


def batches_of_one_length(texts: Sequence[Sized]) -> Iterator[list[int]]:
    """The rows of each batch."""
    by_length = more_itertools.map_reduce(range(len(texts)), lambda row: len(texts[row]))
    for length, rows in by_length.items():
        batch_size = max(1, TOKENS_A_BATCH // max(1, length))
        yield from more_itertools.chunked(rows, batch_size)


def _padding_id(config: Mapping[str, Any]) -> int | None:
    """In the families whose positions count on from it."""
    if config["model_type"] == "mpnet":
        return 1  # whatever its config says
    if config["model_type"] in ("roberta", "xlm-roberta"):
        return int(config.get("pad_token_id", 1))
    return None


def _renamed(name: str) -> str:
    for pattern, replacement in _RENAMED.items():
        name = re.sub(pattern, replacement, name)
    return name


def _distance_buckets(time: int) -> np.ndarray:
    """MPNet's, [query, key]: 16 for each direction, exact below 8 and logarithmic up to 128."""
    ahead = np.arange(time) - np.arange(time)[:, None]
    gaps = abs(ahead)
    logarithmic = np.minimum(15, 2 + 2 * np.log2(np.maximum(gaps, 1))).astype(int)
    buckets = np.where(gaps < 8, gaps, logarithmic)
    return np.where(ahead > 0, 16 + buckets, buckets)
