"""model2vec's distillation, with its defaults. Arguments: the teacher, and a folder to write."""

import sys

from huggingface_hub import snapshot_download
from model2vec.distill import distill

if __name__ == "__main__":
    teacher, output = sys.argv[1:]
    folder = snapshot_download(teacher, allow_patterns=["*.json", "model.safetensors"])
    distill(folder).save_pretrained(output)
