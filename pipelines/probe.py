"""hilbert probe"""

import functools

import hilbert_tf as ht
from hilbert_tf.probing.structural import ProbeOptions

from .command import Command
from .printing import print_json, print_table

COMMAND = Command(
    "probe",
    "Measure how much syntax a model's vectors hold, with the structural probe.",
    "hilbert probe --model_dir=hf:distilbert/distilbert-base-uncased --train=train.conllu "
    "--test=test.conllu --output=trees.svg",
)
COMMAND.flag("model_dir", None, "A model folder, a word2vec or GloVe file, or hf:NAME.", str)
COMMAND.paths_flag("train", "Parsed sentences to fit the probes to, as CoNLL-U.")
COMMAND.paths_flag("dev", "Those to choose the best layer on. Default: a tenth of --train.")
COMMAND.paths_flag("test", "Those to score at the end.")
COMMAND.output_flags("An SVG file, for a picture of predicted against true trees.")
COMMAND.flag("json", False, "Print JSON.")
COMMAND.option_flags(ProbeOptions)


def run(arguments: list[str]) -> None:
    flags, options = COMMAND.flags, COMMAND.options(ProbeOptions)
    model, train = COMMAND.required("model_dir"), COMMAND.paths("train", required=True)
    dev, test = COMMAND.paths("dev"), COMMAND.paths("test")
    found = ht.probe(model, train, dev, test, flags.output, flags.overwrite, **options)
    if flags.json:
        print_json(found)
        return
    best, split = found["best_layer"], "test" if test else "dev"
    results = {f"layer {layer}": result for layer, result in found["layers"].items()}
    results |= {f"layer {best}, rank {rank}": result for rank, result in found["ranks"].items()}
    results |= {name.replace("_", " "): result for name, result in found["baselines"].items()}
    heads = list(found["layers"][best][split])
    rows = ([name, *(_cell(r[split].get(head)) for head in heads)] for name, r in results.items())
    print_table([split, *heads], rows)


def _cell(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
