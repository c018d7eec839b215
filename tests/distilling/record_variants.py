"""Writes `teachers/variants.json`: changes to the tiny encoders' files, and what
sentence-transformers then makes of TEXTS.

It needs torch and sentence-transformers, which the tests do not.
"""

import json
import shutil
import tempfile
from pathlib import Path

from sentence_transformers import SentenceTransformer

TEACHERS = Path(__file__).with_name("teachers")
TEXTS = ["a Red APPLE", "wild fox runs a red apple"]
MODEL = "config_sentence_transformers.json"
PROMPTS = {"prompts": {"query": "wild fox ", "document": "runs "}}
PROMPTED = PROMPTS | {"default_prompt_name": "query"}
TOKENIZER = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "[PAD]"}
TOKENIZER |= {"sep_token": "[SEP]", "cls_token": "[CLS]"}


def pipeline(folder="1_Pooling", **pooling):
    modules = [
        {"name": "0", "path": "", "type": "sentence_transformers.models.Transformer"},
        {"name": "1", "path": folder, "type": "sentence_transformers.models.Pooling"},
    ]
    pooling["word_embedding_dimension"] = 8
    return {"modules.json": modules, f"{folder}/config.json": pooling}


VARIANTS = {
    "pooling in another folder": ("bert", pipeline("pool", pooling_mode_cls_token=True)),
    "the last token": ("bert", pipeline(pooling_mode=["lasttoken"])),
    "lower case": ("bert", pipeline() | {"sentence_bert_config.json": {"do_lower_case": True}}),
    "a short limit": ("mpnet", pipeline() | {"sentence_bert_config.json": {"max_seq_length": 5}}),
    "a tokeniser's limit": ("bert", {"tokenizer_config.json": TOKENIZER | {"model_max_length": 6}}),
    "a default prompt": ("bert", pipeline() | {MODEL: PROMPTED}),
    "no default prompt": ("bert", pipeline() | {MODEL: PROMPTS}),
    "a prompt that is not pooled": ("bert", pipeline(include_prompt=False) | {MODEL: PROMPTED}),
    "fewer dimensions": ("bert", pipeline() | {MODEL: {"truncate_dim": 5}}),
    "another padding id": ("roberta", {"config.json": {"pad_token_id": 0}}),
    "a padding id that MPNet ignores": ("mpnet", {"config.json": {"pad_token_id": 0}}),
    "a decoder": ("bert", {"config.json": {"is_decoder": True}}),
    "a language model": (
        "xlm-roberta",
        {"config.json": {"is_decoder": True, "architectures": ["XLMRobertaForCausalLM"]}},
    ),
}

recorded = {}
for name, (family, changes) in VARIANTS.items():
    files = {"tokenizer_config.json": TOKENIZER} | changes
    with tempfile.TemporaryDirectory() as temporary:
        folder = shutil.copytree(TEACHERS / family, Path(temporary, family))
        for relative, content in files.items():
            file = folder / relative
            file.parent.mkdir(exist_ok=True)
            whole = json.loads(file.read_text()) | content if file.exists() else content
            file.write_text(json.dumps(whole))
        model = SentenceTransformer(str(folder), device="cpu")
        vectors = model.encode(TEXTS, batch_size=1).astype(float).round(6).tolist()
    recorded[name] = {"family": family, "files": files, "texts": TEXTS, "vectors": vectors}
(TEACHERS / "variants.json").write_text(json.dumps(recorded))
