"""Snowball's stemmers, by spaCy's language codes."""

from collections.abc import Iterable

# The codes that Snowball knows by another name. Its Serbian rules cover Croatian too.
SNOWBALL_NAMES = {
    **dict.fromkeys(["nb", "nob", "nn", "nno"], "norwegian"),
    **dict.fromkeys(["mo", "mol", "rom"], "romanian"),
    **dict.fromkeys(["scc", "hr", "hrv", "scr"], "serbian"),
    "in": "indonesian",
}


def stems_of(tokens: Iterable[str], language: str) -> list[str]:
    """The stem of each token, or the token itself if Snowball has no rules for the language."""
    import Stemmer  # here, so that a machine that only trains and evaluates need not have it

    try:
        stemmer = Stemmer.Stemmer(SNOWBALL_NAMES.get(language, language), maxCacheSize=0)
    except KeyError:
        return list(tokens)
    return stemmer.stemWords(list(tokens))
