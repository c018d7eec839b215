"""The forward pass of BERT and its relatives, in `keras.ops`, from Hugging Face's weights."""

import re
from collections.abc import Iterator, Mapping, Sequence, Sized
from typing import Any

import more_itertools
import numpy as np

from hilbert_tf.runtime.backend import ops

# Each `model_type`, with the row of its table of positions that a text starts at.
FIRST_POSITION = {"bert": 0, "distilbert": 0, "mpnet": 2, "roberta": 2, "xlm-roberta": 2}
TOKENS_A_BATCH = 1024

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
    """Takes texts of one length at a time, so it needs no padding and no mask."""

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, np.ndarray]) -> None:
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._heads = config.get("num_attention_heads") or config["n_heads"]
        self.depth = config.get("num_hidden_layers") or config["n_layers"]
        self._weights = {_renamed(name): a.astype(np.float32) for name, a in weights.items()}
        positions = self._weights["position_embeddings"][FIRST_POSITION[config["model_type"]] :]
        self._positions = positions + self._weights.get("token_type_embeddings", [0])[0]
        self.longest, self.dim = self._positions.shape
        self._tensors = {
            name: ops.convert_to_tensor(self._weights.pop(name).T)
            for name in list(self._weights)
            if name[0].isdigit() or name.startswith("LayerNorm")
        }

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        """Token ids [texts, time] to the last layer's states, [texts, time, dim]."""
        return self.layers(ids, [self.depth])[:, :, 0]

    def layers(self, ids: np.ndarray, wanted: Sequence[int]) -> np.ndarray:
        """The same for some layers, [texts, time, layers, dim]. The embeddings are layer 0."""
        start = self._weights["word_embeddings"][ids] + self._positions[: ids.shape[1]]
        states = self._normalised("LayerNorm", ops.convert_to_tensor(start.reshape(-1, self.dim)))
        found = [states]
        for layer in range(max(wanted)):
            heard = self._dense(f"{layer}.merge", self._attend(layer, states, ids.shape[1]))
            states = self._normalised(f"{layer}.merge_norm", states + heard)
            wide = ops.gelu(self._dense(f"{layer}.widen", states), approximate=False)
            states = states + self._dense(f"{layer}.narrow", wide)
            found.append(states := self._normalised(f"{layer}.narrow_norm", states))
        return np.stack([ops.convert_to_numpy(found[at]).reshape(start.shape) for at in wanted], 2)

    def _attend(self, layer: int, states: Any, time: int) -> Any:
        size = self.dim // self._heads
        query, key, value = (
            ops.transpose(ops.reshape(part, (-1, time, self._heads, size)), (0, 2, 1, 3))
            for part in (self._dense(f"{layer}.{name}", states) for name in "qkv")
        )
        scores = ops.matmul(query, ops.swapaxes(key, 2, 3)) * size**-0.5
        if (biases := self._weights.get("relative_attention_bias")) is not None:
            scores += biases[_distance_buckets(time)].transpose(2, 0, 1)
        mixed = ops.matmul(ops.softmax(scores), value)
        return ops.reshape(ops.swapaxes(mixed, 1, 2), (-1, self.dim))

    def _dense(self, name: str, states: Any) -> Any:
        return ops.matmul(states, self._tensors[name]) + self._tensors[f"{name}.bias"]

    def _normalised(self, name: str, states: Any) -> Any:
        centred = states - ops.mean(states, axis=-1, keepdims=True)
        scale = ops.rsqrt(ops.mean(centred * centred, axis=-1, keepdims=True) + self._epsilon)
        return centred * scale * self._tensors[name] + self._tensors[f"{name}.bias"]


def batches_of_one_length(texts: Sequence[Sized]) -> Iterator[list[int]]:
    by_length = more_itertools.map_reduce(range(len(texts)), lambda row: len(texts[row]))
    for length, rows in by_length.items():
        yield from more_itertools.chunked(rows, max(1, TOKENS_A_BATCH // max(1, length)))


def _renamed(name: str) -> str:
    for pattern, replacement in _RENAMED.items():
        name = re.sub(pattern, replacement, name)
    return name


def _distance_buckets(time: int) -> np.ndarray:
    """MPNet's, [query, key]: 16 for each direction, exact below 8 and logarithmic up to 128."""
    ahead = np.arange(time) - np.arange(time)[:, None]
    far = np.minimum(15, 2 + 2 * np.log2(np.maximum(abs(ahead), 1))).astype(int)
    return 16 * (ahead > 0) + np.where(abs(ahead) < 8, abs(ahead), far)
