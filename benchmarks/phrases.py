"""Counting with and without `phrases`, beside gensim's `Phrases`.

python -m benchmarks.phrases --corpus='enwiki/part-0[0-3].txt.xz'
"""

import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from hilbert_tf.io.finding import Paths

_CORPUS = flags.DEFINE_multi_string("corpus", None, "Files, folders or globs.", required=True)
_GENSIM = flags.DEFINE_bool("gensim", True, "Also run gensim, which holds the tokens in memory.")
_REPEATS = flags.DEFINE_integer("repeats", 2, "Runs of each count, of which the fastest is shown.")


def _timed(function: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


def _gensim(lines: list[list[str]], least: int, threshold: float) -> set[str]:
    """Two rounds, which reach four tokens, on tokens that are ready-made."""
    from gensim.models.phrases import Phrases

    for _ in range(2):
        joiner = Phrases(lines, least, threshold, delimiter=" ", scoring="npmi").freeze()
        lines = [joiner[line] for line in lines]
    return {word for line in lines for word in line if " " in word}


def main(_: list[str]) -> None:
    count = functools.partial(ht.count, Paths(_CORPUS.value))
    best = {False: np.inf, True: np.inf}
    for phrases in [False, True] * _REPEATS.value:
        seconds, counts = _timed(functools.partial(count, phrases=phrases))
        best[phrases] = min(best[phrases], seconds)
    ours = {word for word in counts.words if " " in word}
    print(f"counting: {best[False]:.1f} s")
    print(f"with phrases: {best[True]:.1f} s ({best[True] / best[False] - 1:+.0%})")
    print(f"found: {len(ours):,}; of three tokens or more: {sum(p.count(' ') > 1 for p in ours):,}")
    if _GENSIM.value:
        kept = count(keep_tokens=True, min_count=1, vocab_size=2**31 - 1)
        words = np.array(kept.words, object)
        lines = [words[line].tolist() for line in kept.tokens or ()]
        settings = int(counts.frequencies[-1]), counts.options.phrase_threshold
        seconds, theirs = _timed(lambda: _gensim(lines, *settings))
        print(f"gensim, not tokenising or counting: {seconds:.1f} s; found: {len(theirs):,}")
        print(f"of ours, gensim also finds {len(ours & theirs) / len(ours):.0%}")


if __name__ == "__main__":
    app.run(main)
