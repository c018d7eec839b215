"""Trains scikit-learn's linear SVM on TF-IDF, and prints its scores as `hilbert classify` does."""

import json

from absl import app, flags
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from hilbert_tf.downstream.labelled_texts import read_table
from hilbert_tf.downstream.options import ClassifyOptions

_TRAIN = flags.DEFINE_string("train", None, "A table of labels and texts.", required=True)
_TEST = flags.DEFINE_string("test", None, "Another.", required=True)
_CHARACTERS = flags.DEFINE_bool("characters", False, "Add n-grams of 2 to 5 characters.")


def texts_and_labels(file: str) -> tuple[list[str], list[str]]:
    rows = read_table(file, ClassifyOptions())
    return [row.text for row in rows], [row.labels[0] for row in rows]


def main(argv: list[str]) -> None:
    features = [TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)]
    if _CHARACTERS.value:
        features.append(TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True))
    classifier = make_pipeline(make_union(*features), LinearSVC(random_state=0))
    classifier.fit(*texts_and_labels(_TRAIN.value))
    print(json.dumps({"test": {"accuracy": classifier.score(*texts_and_labels(_TEST.value))}}))


if __name__ == "__main__":
    app.run(main)
