"""Names of dependency relations."""

from collections.abc import Sequence

from hilbert_tf.errors import HilbertError, UnknownNameError

# One relation under spaCy's English label and under that of Universal Dependencies.
_UNIVERSAL_LABELS = {
    "dobj": "obj",
    "dative": "iobj",
    "nsubjpass": "nsubj:pass",
    "csubjpass": "csubj:pass",
    "auxpass": "aux:pass",
    "poss": "nmod:poss",
    "relcl": "acl:relcl",
    "prt": "compound:prt",
}
TWIN_LABELS = _UNIVERSAL_LABELS | {ud: spacy for spacy, ud in _UNIVERSAL_LABELS.items()}
SUBJECT = "nsubj"
OBJECTS = ("dobj", "obj")
PASSIVE_SUBJECTS = ("nsubjpass", "nsubj:pass")
COMPOSED = ("amod", "compound", *OBJECTS, SUBJECT)  # a subject joins a verb that has its object


def relation_index(relations: Sequence[str], name: str | None) -> int:
    """The place of a relation among those of counts or a model. Untyped ones have only place 0."""
    if not relations:
        if name is not None:
            raise HilbertError(
                f"Got the relation {name!r}, but only --context=typed keeps relations, "
                "and pairs that are given with them. Leave it out, or count in that way."
            )
        return 0
    if name in relations:
        return relations.index(name)
    known = f"The relations are: {', '.join(filter(None, relations))}."
    if name is None:
        raise HilbertError(f"Typed counts and models need a relation. {known}")
    twin = TWIN_LABELS.get(name, name.lower())
    offer = f" Did you mean {twin!r}?" if twin in relations else ""
    raise UnknownNameError(f"Unknown relation {name!r}.{offer} {known}")


def relation_path(relations: Sequence[str], name: str | None) -> list[int]:
    """The places of one relation, or of the two of a path such as "dobj_amod"."""
    if name is None or name in relations or not relations or "_" not in name:
        return [relation_index(relations, name)]
    # A label may itself hold an underscore.
    splits = [(name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == "_"]
    hops = max(splits, key=lambda split: len([hop for hop in split if hop in relations]))
    return [relation_index(relations, hop) for hop in hops]


def listed_names(option: str) -> list[str]:
    """The names in an option that parts them with commas."""
    names = [part.strip().lower() for part in option.split(",")]
    return [name for name in names if name]
