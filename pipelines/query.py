"""hilbert query"""

import functools

import hilbert_tf as ht
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import AMONG, TOPN
from hilbert_tf.model.foreign.loading import as_embeddings
from hilbert_tf.model.queries.selection import RANKINGS, Row

from .command import Command
from .printing import print_json, print_selection

COMMAND = Command(
    "query",
    "Show what words select for, and the words most like them.",
    "hilbert query --model_dir=saved_models/news company florida small",
    arguments="WORD...",
)
COMMAND.flag("model_dir", None, "A model folder, or a word2vec or GloVe file.", str)
COMMAND.flag("group", None, "For a model with groups: the one to ask. Default: the whole.", str)
COMMAND.flag(
    "relation",
    None,
    "For a typed model: a relation, or a two-hop path such as dobj_amod. Default: all of them.",
    str,
)
COMMAND.flag(
    "rank_by",
    None,
    f"One of {', '.join(RANKINGS)}. Default: salience for a typed model, else score.",
    str,
)
COMMAND.flag("topn", TOPN, "Words in each column.")
COMMAND.flag(
    "among",
    AMONG,
    "Rank only this many frequent words. If left out, similar words and salience rank all.",
    int,
)
COMMAND.flag("json", False, "Print JSON.")


def run(words: list[str]) -> None:
    model = as_embeddings(COMMAND.required("model_dir"))
    if not words:
        raise HilbertError(f"Give at least one word. Example: {COMMAND.example}")
    flags = COMMAND.flags
    if flags.group:
        model = model.group(flags.group)
    among = flags.among if flags["among"].present else AMONG
    show(
        model,
        words,
        relation=flags.relation,
        as_json=flags.json,
        topn=flags.topn,
        among=among,
        rank_by=flags.rank_by,
    )


def _warn_of_guesses(model: ht.Embeddings, words: list[str]) -> None:
    for word in words:
        if model.subwords and word not in model:
            message = model.vocabulary.not_found(word)
            logger.warning("%s Its similar words are guessed from its spelling.", message)


def show(
    model: ht.Embeddings,
    words: list[str],
    relation: str | None,
    as_json: bool,
    topn: int = TOPN,
    among: int = AMONG,
    rank_by: str | None = None,
) -> None:
    """The selection table or, for a typed model with no relation given, each word's profile."""
    if relation or not model.relations:
        _warn_of_guesses(model, words)
        table = model.selection_table(words, topn, among, relation, rank_by)
        if as_json:
            print_json(table)
        elif model.symmetric:
            print_selection({word: _one_side(row) for word, row in table.items()})
        else:
            print_selection(table)
        return
    profiles = {word: model.profile(word, topn, among, rank_by) for word in words}
    if as_json:
        print_json(profiles)
        return
    for word, profile in profiles.items():
        print_selection(profile, key=word)
        print()


def _one_side(row: Row) -> Row:
    """A symmetric model's first two columns hold the same words, so one is shown."""
    (_, nearby), _, *others = row.items()
    return {"occurs near": nearby, **dict(others)}


main = functools.partial(COMMAND.main, run)

if __name__ == "__main__":
    main()
