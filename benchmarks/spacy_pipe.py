"""spaCy alone, keeping nothing: python -m benchmarks.spacy_pipe TEXT MODEL WORKERS BATCH_SIZE"""

import sys
from pathlib import Path

import spacy


def main(text: str, model: str, workers: str, batch_size: str) -> None:
    nlp = spacy.load(model, exclude=["ner"])
    lines = Path(text).read_text(encoding="utf-8").splitlines()
    docs = nlp.pipe(lines, n_process=int(workers), batch_size=int(batch_size))
    print(f"{sum(map(len, docs)):,} tokens")


if __name__ == "__main__":
    main(*sys.argv[1:])
