"""How sentence-transformers makes a text's vector with an encoder, as that encoder's files say."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hilbert_tf.distilling.encoder_files import CONFIG, EncoderFiles, Json, read, read_json

MODULES = "modules.json"
MODEL_SETTINGS = "config_sentence_transformers.json"
TOKENIZER_SETTINGS = "tokenizer_config.json"
USUAL_POOLING_FOLDER = "1_Pooling"

# From states [texts, time, dim] to vectors [texts, dim].
POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda states: states.mean(axis=1),
    "cls": lambda states: states[:, 0],
    "lasttoken": lambda states: states[:, -1],
}

_OLDER_POOLING_NAMES = {"mean_tokens": "mean", "cls_token": "cls"}
_PIPELINES = ("Transformer + Pooling", "Transformer + Pooling + Normalize")
_KNOWN_MODULES = ("Transformer", "Pooling", "Normalize")
# The first releases named the transformer's settings after its family.
_TRANSFORMER_SETTINGS = [
    f"sentence_{family}_config.json" for family in ("bert", "roberta", "distilbert", "xlm-roberta")
]


@dataclass(frozen=True)
class Recipe:
    """What is done before and after the transformer.

    Attributes:
        subfolder: Where the transformer's own files are.
        prompt: Goes before every text.
        pools_prompt: Whether the prompt's pieces are pooled too.
        longest: The most pieces of a text, if there is a limit beside the network's.
        dim: The leading dimensions that are kept, if not all.
    """

    subfolder: str
    lowercase: bool
    tokenizer_config: Json
    prompt: str
    longest: int | None
    pooling: str
    pools_prompt: bool
    dim: int | None


class Module(NamedTuple):
    """An entry of modules.json. Only sentence-transformers' own classes go by their bare names."""

    kind: str
    subfolder: str


def read_recipe(files: EncoderFiles) -> Recipe:
    """Raises a HilbertError that names whatever we cannot run."""
    listed = files.find(MODULES)
    if listed is None:
        subfolder = ""
        model: Json = {}
        transformer: Json = {}
        pooling = files.settings(CONFIG, USUAL_POOLING_FOLDER) or _default_pooling(files)
    else:
        first, second, *_ = _checked(files, read(listed, _modules))
        subfolder = first.subfolder
        model = files.settings(MODEL_SETTINGS)
        transformer = _transformer_settings(files, subfolder)
        pooling = read_json(files.required(CONFIG, second.subfolder))

    files.check("kind", model.get("model_type", "SentenceTransformer"), ["SentenceTransformer"])
    task = transformer.get("transformer_task", "feature-extraction")
    files.check("task", task, ["feature-extraction"])
    mode = _pooling_mode(pooling)
    files.check("pooling", mode, POOLINGS)

    tokenizer_config = files.settings(TOKENIZER_SETTINGS, subfolder)
    prompts = model.get("prompts") or {}
    return Recipe(
        subfolder=subfolder,
        lowercase=bool(transformer.get("do_lower_case")),
        tokenizer_config=tokenizer_config,
        prompt=prompts.get(model.get("default_prompt_name")) or "",
        longest=transformer.get("max_seq_length") or tokenizer_config.get("model_max_length"),
        pooling=mode,
        pools_prompt=pooling.get("include_prompt", True),
        dim=model.get("truncate_dim"),
    )


def _modules(file: Path) -> list[Module]:
    modules = []
    for entry in json.loads(file.read_bytes()):
        kind = entry.get("type", "")
        if kind.startswith("sentence_transformers."):
            kind = kind.split(".")[-1]
        modules.append(Module(kind, entry.get("path", "")))
    return modules


def _checked(files: EncoderFiles, modules: list[Module]) -> list[Module]:
    # The last module says most about what kind of model it is.
    for module in reversed(modules):
        files.check("module", module.kind, _KNOWN_MODULES)
    files.check("modules", " + ".join(module.kind for module in modules), _PIPELINES)
    return modules


def _transformer_settings(files: EncoderFiles, subfolder: str) -> Json:
    for name in _TRANSFORMER_SETTINGS:
        settings = files.settings(name, subfolder)
        if settings:
            return settings
    return {}


def _default_pooling(files: EncoderFiles) -> Json:
    """Of a plain transformers model."""
    config = read_json(files.required(CONFIG))
    architecture, *_ = config.get("architectures") or [""]
    is_causal = architecture.endswith("ForCausalLM") and config.get("is_causal", True)
    return {"pooling_mode": "lasttoken" if is_causal else "mean"}


def _pooling_mode(pooling: Json) -> str:
    """Several modes, whose vectors would be concatenated, are joined by a plus."""
    modes = pooling.get("pooling_mode")
    if isinstance(modes, str):
        return modes
    if modes is None:  # older files have a switch for each
        switches = [key for key in pooling if key.startswith("pooling_mode_") and pooling[key]]
        names = [switch.removeprefix("pooling_mode_") for switch in switches]
        modes = [_OLDER_POOLING_NAMES.get(name, name) for name in names]
    return "+".join(modes) or "mean"
