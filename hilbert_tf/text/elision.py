"""Words such as the French "l'", which spaCy keeps whole only where another word follows.

A text that ends in one, as it may before a blank, is split with a stand-in for that other word.
"""

ELIDERS = {"fr", "it", "ca"}

_WORDS = "[cdjlmnst]|(?:jus|lors|puis|quoi|quel)?qu|un|(?:a|be|da|de|ne|que|su)ll|quest|dov|com"
# For Python's `re` and for TensorFlow's. The group is the text up to the end of the word.
FINAL_ELISION = f"(?i)((?:^|[ \t\n\xa0(\"«“'’])(?:{_WORDS})['’])[ \t\n\xa0]*$"
WITH_STAND_IN = r"\1aqa"


def elides(kind: str, language: str) -> bool:
    """Whether a tokeniser makes tokens of such words."""
    return kind == "spacy" and language in ELIDERS
