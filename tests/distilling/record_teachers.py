"""Writes `teachers/`: a tiny random encoder of each family, and what transformers makes of TEXTS.

It needs torch and transformers, which the tests do not.
"""

import json
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WORDS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "a", "red", "apple", "wild", "fox", "runs"]
TEXTS = ["a red apple", "fox", "apple red a", "a zebra runs " + "red wild fox apple a " * 20]
SIZES = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 2}

for family in "bert", "distilbert", "mpnet", "roberta", "xlm-roberta":
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(WORDS), max_position_embeddings=110, pad_token_id=1, **SIZES
    )
    config.intermediate_size = config.hidden_dim = 12
    network = transformers.AutoModel.from_config(config).eval()
    for name, weight in network.named_parameters():
        torch.nn.init.normal_(weight, float("norm.weight" in name.lower()), 0.4)
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    states = [network(torch.tensor([tokenizer.encode(text).ids]))[0][0] for text in TEXTS]
    answers = {"mean": [s.mean(0).tolist() for s in states], "cls": [s[0].tolist() for s in states]}
    layers = network(torch.tensor([tokenizer.encode(TEXTS[0]).ids]), output_hidden_states=True)
    answers["layers"] = torch.stack(layers.hidden_states, 2)[0].tolist()  # [pieces, layers, dim]
    network.save_pretrained(folder := Path(__file__).with_name("teachers") / family)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "answers.json").write_text(json.dumps({"texts": TEXTS, **answers}))
