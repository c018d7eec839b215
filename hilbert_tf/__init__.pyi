# Written by `make reference` from the source. Edit the source, not this file.

from hilbert_tf import analysis as analysis
from hilbert_tf import layers as layers
from hilbert_tf import sklearn as sklearn
from hilbert_tf.counts.growing import add_counts as add_counts
from hilbert_tf.counts.table import Counts as Counts
from hilbert_tf.counts.table import load_counts as load_counts
from hilbert_tf.downstream.classifying import apply_classifier as apply_classifier
from hilbert_tf.downstream.tables import classify_table as classify_table
from hilbert_tf.downstream.tagging import apply_tagger as apply_tagger
from hilbert_tf.errors import HilbertError as HilbertError
from hilbert_tf.evaluation.suite import evaluate as evaluate
from hilbert_tf.export.formats import export_vectors as export_vectors
from hilbert_tf.groups.changes import compare_groups as compare_groups
from hilbert_tf.groups.usage import compare_usage as compare_usage
from hilbert_tf.layers.dual_embedding import DualEmbedding as DualEmbedding
from hilbert_tf.model.embeddings import Embeddings as Embeddings
from hilbert_tf.model.foreign.loading import load_vectors as load_vectors
from hilbert_tf.model.stored import load as load
from hilbert_tf.model.word_vectors import WordVectors as WordVectors
from hilbert_tf.texts.duplicates import near_duplicates as near_duplicates
from hilbert_tf.texts.search import SearchIndex as SearchIndex
from hilbert_tf.texts.search import search as search
import collections.abc
import hilbert_tf.corpus.parse_store as _parse
import hilbert_tf.counts.counting as _count
import hilbert_tf.counts.counting as _count_to_folder
import hilbert_tf.distilling.student as _distil
import hilbert_tf.downstream.classifying as _classify
import hilbert_tf.downstream.tagging as _tag
import hilbert_tf.model.transforms as _transform
import hilbert_tf.probing.layers as _probe
import hilbert_tf.texts.encoded_corpus as _encode_corpus
import hilbert_tf.training.train as _train
import os

def classify(
    model_dir: _classify.Start,
    train: _classify.Sources,
    dev: _classify.Sources = (),
    test: _classify.Sources = (),
    output: _classify.PathLike | None = None,
    overwrite: bool = False,
    *,
    layer: int | None = None,
    cache: str | None = None,
    mode: str = 'word',
    fine_tune: bool = False,
    score_window: int = 0,
    dim: int = 300,
    hidden: int = 96,
    dropout: float | None = None,
    learning_rate: float = 0.006,
    batch_size: int = 48,
    epochs: int | None = None,
    patience: int | None = None,
    seed: int = 0,
    classifier: str | None = None,
    max_tokens: int | None = None,
    label_column: str | None = None,
    text_column: str | None = None,
    label_separator: str | None = None,
    tfds_data_dir: str | None = None,
) -> dict[str, _classify.Any]:
    r"""Trains a classifier of texts, which may have several labels each.

    The default is linear, over a text's words, word pairs, character n-grams and word vectors. Its
    probabilities are calibrated on held-out rows.

    Args:
        model_dir: A model or its folder, a word2vec or GloVe file, "hf:NAME" for a Hugging Face
            encoder, or None (or "random") for no pretrained vectors.
        train, dev, test: Tables, files of fastText's `__label__` lines, or "tfds:NAME". Without
            `dev`, rows of `train` are held out.
        output: A folder for the SavedModel.
        layer: Use one layer of a contextual model; 0 is its input. Default: all.
        cache: A folder that keeps what hf:NAME makes of the data, for later runs.
        mode: One of word, vector, covector, sum, concat, order. Which vector stands for a word.
        fine_tune: Train pretrained embeddings too. A random start always is.
        score_window: Add the model's scores with this many neighbours a side as features.
        dim: Length of a vector in a random start.
        hidden: LSTM units in each direction.
        dropout: Share of the LSTM's inputs and outputs to drop. Default: 0.2, or 0.4 for a
            tagger with under 20,000 tags other than O.
        learning_rate: Adam's learning rate, which falls to 0 by the last epoch.
        batch_size: Examples in a step.
        epochs: Passes over the training data. Default: 5, or up to 40 if the data is small.
        patience: Stop after this many passes with no gain on development data. Default: do not
            stop.
        seed: Seed of every random choice.
        classifier: One of linear, bilstm. Default: linear, or the paper's BiLSTM-max if the
            model is contextual or an option of the LSTM is set.
        max_tokens: Read only this many tokens of a text. Default: 5,000, or 400 for the BiLSTM.
        label_column: Header of the labels. Default: a usual name such as label, else the first
            column.
        text_column: Header, or TFDS feature, of the text. Default: text, else all other
            columns.
        label_separator: What parts several labels in a cell; empty if nothing does. Default:
            one of ; | , if the parts recur as labels do.
        tfds_data_dir: Where TFDS keeps data sets. Default: its own choice.

    Returns:
        {"epoch": the best (1 if linear), "dev": metrics, "test": metrics, "by_label": {"dev":
        {label: its precision, recall, f1 and support}, "test": ...}}, with "test" only if it was
        given.

    Raises:
        HilbertError: If a file cannot be read as labelled texts, an option does not suit the
            model, or training diverges.

    Example:
        ht.classify("saved_models/news", train="tickets.csv", output="saved_models/tickets")
    """

def count(
    corpus: _count.Corpus,
    *,
    vocabulary: _count.GivenWords | None = None,
    work_dir: _count.PathLike | None = None,
    encoding: str = 'utf-8',
    spacy_model: str = 'en_core_web_sm',
    tfds_split: str = 'train',
    tfds_feature: str | None = None,
    tfds_data_dir: str | None = None,
    workers: int | None = None,
    text_field: str | None = None,
    unwrap: bool = False,
    memory: str | None = None,
    scheduler: str | None = None,
    tokenizer: str | None = None,
    language: str | None = None,
    token_rules: int = 2,
    lowercase: bool = True,
    dotless_i: bool | None = None,
    lemmas: bool = False,
    vocab_size: int | None = None,
    min_count: int | None = None,
    subsample: float | None = None,
    phrases: bool | str | os.PathLike | collections.abc.Iterable[str] | None = None,
    phrase_threshold: float = 0.5,
    keep_tokens: bool = False,
    seed: int = 0,
    group_by: str | collections.abc.Iterable[object] | None = None,
    group_width: float | None = None,
    min_group_size: int = 500,
    window: int = 5,
    order: bool = True,
    drop_relations: str = 'punct',
    paths: str = 'dobj_amod,obj_amod,nsubj_amod,prep_pobj,agent_pobj',
    min_relation_share: float = 0.0001,
    passive_objects: bool = False,
    composition: bool = False,
    context: str = 'symmetric',
) -> _count.Counts:
    r"""Counts how often each context word occurs with each focal word.

    >>> counts = ht.count(["the quick brown fox"], context="right", min_count=1)
    >>> counts.pair(context="brown", focal="the")
    0.8

    Returns:
        The counts, which `Counts.save` stores.

    Raises:
        HilbertError: An option is wrong, the corpus cannot be read, or the vocabulary would cover
            next to none of it.

    Args:
        corpus: A path, folder, glob or "tfds:NAME"; a list of them; or any iterable, one-shot too,
            of strings (lines of text), of token lists or of spaCy Docs; or, for
            `context="pairs"`, of tuples.
        vocabulary: Words to count, in place of the most frequent; or counts, or their folder,
            whose words to count, so that the two can be added.
        work_dir: A folder for the shards, which are left there for another call to go on from.
            Default: a temporary one. The workers of a cluster must see it too.
        encoding: Encoding of the corpus files.
        spacy_model: Name or folder of the spaCy pipeline that parses.
        tfds_split: Split of a tfds: corpus, such as train[:10%].
        tfds_feature: Text feature of a tfds: corpus. Default: text, description or document.
        tfds_data_dir: Where TFDS keeps data sets. Default: its own choice.
        workers: Cores to use. Default: all.
        text_field: Field of a table with the text, or several with commas between them. A
            nested one is outer.inner. Default: text, or else the one field that holds text.
        unwrap: Join the lines of each paragraph, which a blank line ends.
        memory: Most memory to use, such as 2G. What does not fit goes to disk. Default: half of
            the machine's.
        scheduler: Address of a Dask scheduler, whose workers do the work.
        tokenizer: One of spacy, whitespace, jieba. How text is split. Default: spacy; jieba for
            Chinese; whitespace for lists of tokens.
        language: Language code, such as de or zh. Default: recognised from the text, or else
            en.
        token_rules: Version of the rules that fold and part words. Stored counts and models
            keep theirs.
        lowercase: Lower-case every token.
        dotless_i: Lower-case I to ı, and İ to i. Default: for Turkish and Azerbaijani.
        lemmas: Count lemmas, not forms. Plain text is parsed to get them.
        vocab_size: Keep at most this many words. Default: 50000, or all of given pairs.
        min_count: Drop words seen fewer times than this. Default: 5, or 1 for given pairs.
        subsample: Thin out words whose share of the corpus is above this; 0 is off. Default:
            0.0001 for windows, sparing words seen at most 100 times; else off.
        phrases: Find expressions such as "new york", and make words of them. Or give your own:
            a file with one a line or, in Python, a list. Default: only for Vietnamese.
        phrase_threshold: The normalised PMI that a found phrase must reach.
        keep_tokens: Keep the corpus with the counts, as ranks of words.
        seed: Seed of every random choice.
        group_by: What puts a document in a group: a field of JSON Lines or CSV, or the name of
            its `file` or `folder`. In Python, also a label for each text.
        group_width: Put numbers, or dates by their years, in bins of this width.
        min_group_size: Leave out a group with fewer tokens than this.
        window: Width of the window, in words.
        order: Also count the pairs one and two places apart, and learn word order from them.
        drop_relations: Relations whose arcs are not counted, with commas.
        paths: Two-hop paths that typed counts keep as relations of their own, with commas.
        min_relation_share: Typed counts leave out a relation with a smaller share of arcs.
        passive_objects: Count the subject of a passive verb as its object.
        composition: Also count the words near each phrase, from which a model learns to
            compose.
        context: One of symmetric, left, right, dependency, labelled, typed, document, pairs.
            Which words are a word's contexts.
    """

def count_to_folder(
    corpus: _count_to_folder.Corpus | None,
    output: _count_to_folder.PathLike,
    overwrite: bool = False,
    *,
    add_to: _count_to_folder.Iterable[_count_to_folder.Counts | _count_to_folder.PathLike] = (),
    vocabulary: _count_to_folder.GivenWords | None = None,
    encoding: str = 'utf-8',
    spacy_model: str = 'en_core_web_sm',
    tfds_split: str = 'train',
    tfds_feature: str | None = None,
    tfds_data_dir: str | None = None,
    workers: int | None = None,
    text_field: str | None = None,
    unwrap: bool = False,
    memory: str | None = None,
    scheduler: str | None = None,
    tokenizer: str | None = None,
    language: str | None = None,
    token_rules: int = 2,
    lowercase: bool = True,
    dotless_i: bool | None = None,
    lemmas: bool = False,
    vocab_size: int | None = None,
    min_count: int | None = None,
    subsample: float | None = None,
    phrases: bool | str | os.PathLike | collections.abc.Iterable[str] | None = None,
    phrase_threshold: float = 0.5,
    keep_tokens: bool = False,
    seed: int = 0,
    group_by: str | collections.abc.Iterable[object] | None = None,
    group_width: float | None = None,
    min_group_size: int = 500,
    window: int = 5,
    order: bool = True,
    drop_relations: str = 'punct',
    paths: str = 'dobj_amod,obj_amod,nsubj_amod,prep_pobj,agent_pobj',
    min_relation_share: float = 0.0001,
    passive_objects: bool = False,
    composition: bool = False,
    context: str = 'symmetric',
) -> _count_to_folder.Counts:
    r"""Counts and stores, as `hilbert count` does. The same call goes on after an interruption.

    Returns:
        The stored counts, memory-mapped.

    Raises:
        HilbertError: As `count` does; or `output` is taken, or the counts cannot be added.

    Args:
        corpus: As in `count`. None only adds up `add_to`.
        output: The folder for the counts. Shards gather in OUTPUT.partial.
        overwrite: Whether to replace earlier counts there.
        add_to: Counts, or their folders, to add. The corpus is counted as the first of them was.
        vocabulary: As in `count`.
        encoding: Encoding of the corpus files.
        spacy_model: Name or folder of the spaCy pipeline that parses.
        tfds_split: Split of a tfds: corpus, such as train[:10%].
        tfds_feature: Text feature of a tfds: corpus. Default: text, description or document.
        tfds_data_dir: Where TFDS keeps data sets. Default: its own choice.
        workers: Cores to use. Default: all.
        text_field: Field of a table with the text, or several with commas between them. A
            nested one is outer.inner. Default: text, or else the one field that holds text.
        unwrap: Join the lines of each paragraph, which a blank line ends.
        memory: Most memory to use, such as 2G. What does not fit goes to disk. Default: half of
            the machine's.
        scheduler: Address of a Dask scheduler, whose workers do the work.
        tokenizer: One of spacy, whitespace, jieba. How text is split. Default: spacy; jieba for
            Chinese; whitespace for lists of tokens.
        language: Language code, such as de or zh. Default: recognised from the text, or else
            en.
        token_rules: Version of the rules that fold and part words. Stored counts and models
            keep theirs.
        lowercase: Lower-case every token.
        dotless_i: Lower-case I to ı, and İ to i. Default: for Turkish and Azerbaijani.
        lemmas: Count lemmas, not forms. Plain text is parsed to get them.
        vocab_size: Keep at most this many words. Default: 50000, or all of given pairs.
        min_count: Drop words seen fewer times than this. Default: 5, or 1 for given pairs.
        subsample: Thin out words whose share of the corpus is above this; 0 is off. Default:
            0.0001 for windows, sparing words seen at most 100 times; else off.
        phrases: Find expressions such as "new york", and make words of them. Or give your own:
            a file with one a line or, in Python, a list. Default: only for Vietnamese.
        phrase_threshold: The normalised PMI that a found phrase must reach.
        keep_tokens: Keep the corpus with the counts, as ranks of words.
        seed: Seed of every random choice.
        group_by: What puts a document in a group: a field of JSON Lines or CSV, or the name of
            its `file` or `folder`. In Python, also a label for each text.
        group_width: Put numbers, or dates by their years, in bins of this width.
        min_group_size: Leave out a group with fewer tokens than this.
        window: Width of the window, in words.
        order: Also count the pairs one and two places apart, and learn word order from them.
        drop_relations: Relations whose arcs are not counted, with commas.
        paths: Two-hop paths that typed counts keep as relations of their own, with commas.
        min_relation_share: Typed counts leave out a relation with a smaller share of arcs.
        passive_objects: Count the subject of a passive verb as its object.
        composition: Also count the words near each phrase, from which a model learns to
            compose.
        context: One of symmetric, left, right, dependency, labelled, typed, document, pairs.
            Which words are a word's contexts.
    """

def distil(
    teacher: _distil.PathLike | _distil.Teacher,
    corpus: _distil.Corpus,
    *,
    encoding: str = 'utf-8',
    spacy_model: str = 'en_core_web_sm',
    tfds_split: str = 'train',
    tfds_feature: str | None = None,
    tfds_data_dir: str | None = None,
    workers: int | None = None,
    text_field: str | None = None,
    unwrap: bool = False,
    memory: str | None = None,
    scheduler: str | None = None,
    tokenizer: str | None = None,
    language: str | None = None,
    token_rules: int = 2,
    lowercase: bool = True,
    dotless_i: bool | None = None,
    lemmas: bool = False,
    vocab_size: int = 50000,
    min_count: int = 1,
    dim: int | None = None,
    passages: int = 20000,
    subwords: bool = True,
    seed: int = 0,
) -> _distil.Embeddings:
    r"""A static model of the corpus's own words, whose `encode` imitates a transformer.

    Args:
        teacher: The name of an encoder on the Hugging Face hub, or its folder; or any function
            from a list of texts to their vectors, [texts, dim].
        corpus: A path, folder, glob or "tfds:NAME"; a list of them; or any iterable of strings
            or of token lists.
        encoding: Encoding of the corpus files.
        spacy_model: Name or folder of the spaCy pipeline that parses.
        tfds_split: Split of a tfds: corpus, such as train[:10%].
        tfds_feature: Text feature of a tfds: corpus. Default: text, description or document.
        tfds_data_dir: Where TFDS keeps data sets. Default: its own choice.
        workers: Cores to use. Default: all.
        text_field: Field of a table with the text, or several with commas between them. A
            nested one is outer.inner. Default: text, or else the one field that holds text.
        unwrap: Join the lines of each paragraph, which a blank line ends.
        memory: Most memory to use, such as 2G. What does not fit goes to disk. Default: half of
            the machine's.
        scheduler: Address of a Dask scheduler, whose workers do the work.
        tokenizer: One of spacy, whitespace, jieba. How text is split. Default: spacy; jieba for
            Chinese; whitespace for lists of tokens.
        language: Language code, such as de or zh. Default: recognised from the text, or else
            en.
        token_rules: Version of the rules that fold and part words. Stored counts and models
            keep theirs.
        lowercase: Lower-case every token.
        dotless_i: Lower-case I to ı, and İ to i. Default: for Turkish and Azerbaijani.
        lemmas: Count lemmas, not forms. Plain text is parsed to get them.
        vocab_size: Keep at most this many words.
        min_count: Drop words seen fewer times than this.
        dim: Dimensions to keep. Default: the teacher's.
        passages: Sentences of the corpus that the teacher reads, at most.
        subwords: Give unknown words a vector from their spelling.
        seed: Seed of the choice of passages.

    Returns:
        The model. Its `metadata["distilled"]["agreement"]` is the mean cosine of the two, both
        centred, on passages that were held out of the fit. With fewer than 20 it is None.

    Raises:
        HilbertError: If the teacher cannot be had or run, or the corpus has no words.
    """

def encode_corpus(
    model: _encode_corpus.Source,
    corpus: _encode_corpus.Corpus,
    output: _encode_corpus.PathLike,
    overwrite: bool = False,
    id_field: str | None = None,
    *,
    encoding: str = 'utf-8',
    spacy_model: str = 'en_core_web_sm',
    tfds_split: str = 'train',
    tfds_feature: str | None = None,
    tfds_data_dir: str | None = None,
    workers: int | None = None,
    text_field: str | None = None,
    unwrap: bool = False,
    memory: str | None = None,
    scheduler: str | None = None,
) -> _encode_corpus.Encoded:
    r"""Writes `encode` of each line or record, in order. Neither side need fit in memory.

    Returns:
        How many `texts` were encoded, and how many of them are `empty`.

    Raises:
        HilbertError: If the corpus cannot be read or lacks `id_field`, or `output` is taken or is
            of another kind.

    Args:
        model: A model, a model folder or a vector file.
        corpus: Whatever `count` takes.
        output: A .npy file, of float32 [texts, dim], or a .parquet file, with a column `embedding`.
        overwrite: Whether to replace an earlier one.
        id_field: A field of the records to keep: as a column of a .parquet file, or in
            NAME.ids.csv beside NAME.npy.
        encoding: Encoding of the corpus files.
        spacy_model: Name or folder of the spaCy pipeline that parses.
        tfds_split: Split of a tfds: corpus, such as train[:10%].
        tfds_feature: Text feature of a tfds: corpus. Default: text, description or document.
        tfds_data_dir: Where TFDS keeps data sets. Default: its own choice.
        workers: Cores to use. Default: all.
        text_field: Field of a table with the text, or several with commas between them. A
            nested one is outer.inner. Default: text, or else the one field that holds text.
        unwrap: Join the lines of each paragraph, which a blank line ends.
        memory: Most memory to use, such as 2G. What does not fit goes to disk. Default: half of
            the machine's.
        scheduler: Address of a Dask scheduler, whose workers do the work.
    """

def parse(
    corpus: _parse.Corpus,
    output: _parse.storage.PathLike,
    overwrite: bool = False,
    *,
    encoding: str = 'utf-8',
    spacy_model: str = 'en_core_web_sm',
    tfds_split: str = 'train',
    tfds_feature: str | None = None,
    tfds_data_dir: str | None = None,
    workers: int | None = None,
    text_field: str | None = None,
    unwrap: bool = False,
    memory: str | None = None,
    scheduler: str | None = None,
    shard_batches: int = 10,
) -> None:
    r"""Parses plain text, and stores it as a folder that `count` takes as a corpus.

    Shards gather in OUTPUT.partial, each named after a hash of its text and the parser. So the
    same call goes on after an interruption, and never reuses the parse of some other text.

    Raises:
        HilbertError: If the corpus is empty or already parsed, the parser is not installed, or
            `output` is taken.

    Args:
        corpus: Plain text, in any form that `count` takes.
        output: The folder for the parses.
        overwrite: Whether to replace earlier parses there.
        encoding: Encoding of the corpus files.
        spacy_model: Name or folder of the spaCy pipeline that parses.
        tfds_split: Split of a tfds: corpus, such as train[:10%].
        tfds_feature: Text feature of a tfds: corpus. Default: text, description or document.
        tfds_data_dir: Where TFDS keeps data sets. Default: its own choice.
        workers: Cores to use. Default: all.
        text_field: Field of a table with the text, or several with commas between them. A
            nested one is outer.inner. Default: text, or else the one field that holds text.
        unwrap: Join the lines of each paragraph, which a blank line ends.
        memory: Most memory to use, such as 2G. What does not fit goes to disk. Default: half of
            the machine's.
        scheduler: Address of a Dask scheduler, whose workers do the work.
        shard_batches: Batches of about 6,000 tokens in each stored shard.
    """

def probe(
    model_dir: _probe.WordVectors | _probe.storage.PathLike,
    train: _probe.Sources,
    dev: _probe.Sources = (),
    test: _probe.Sources = (),
    output: _probe.storage.PathLike | None = None,
    overwrite: bool = False,
    *,
    layer: int | None = None,
    cache: str | None = None,
    rank: int = 128,
    other_ranks: str = '4,16,64',
    epochs: int | None = None,
    learning_rate: float = 0.1,
    seed: int = 0,
) -> _probe.ProbeReport:
    r"""Fits Hewitt and Manning's distance and depth probes to each layer, and scores them.

    Returns:
        {"best_layer": by UUAS on `dev`, "layers": {layer: result}, "ranks": {rank: result of the
        best layer}, "baselines": {name: result}}. A result is {"dev": metrics, "test": metrics}.

    Raises:
        HilbertError: If a sentence is not a tree, or `output` is taken.

    Args:
        model_dir: A model or its folder, a word2vec or GloVe file, or "hf:NAME".
        train, dev, test: CoNLL-U files. Without `dev`, a tenth of `train` is used.
        output: An SVG file, for the best layer's trees of some of `test`, or else of `dev`.
        layer: Use one layer of a contextual model; 0 is its input. Default: all.
        cache: A folder that keeps what hf:NAME makes of the data, for later runs.
        rank: Dimensions that a probe maps to.
        other_ranks: More ranks to try on the best layer, with commas.
        epochs: Passes over --train. Default: enough for 20,000 sentences, up to 8.
        learning_rate: Adam's, relative to the first weights.
        seed: Seed of every random choice.
    """

def tag(
    model_dir: _tag.Start,
    train: _tag.Sources,
    dev: _tag.Sources = (),
    test: _tag.Sources = (),
    output: _tag.PathLike | None = None,
    overwrite: bool = False,
    *,
    layer: int | None = None,
    cache: str | None = None,
    mode: str = 'word',
    fine_tune: bool = False,
    score_window: int = 0,
    dim: int = 300,
    hidden: int = 96,
    dropout: float | None = None,
    learning_rate: float = 0.006,
    batch_size: int = 48,
    epochs: int | None = None,
    patience: int | None = None,
    seed: int = 0,
    column: str | None = None,
    vectors_only: bool = False,
) -> dict[str, _tag.Any]:
    r"""Trains a BiLSTM tagger on each token's word vector, order vector and form.

    Tags that mark spans, in any of the usual schemes, are scored by span F1, and the tagger gives
    only sequences that their scheme allows. Other tags are scored by accuracy.

    Args:
        model_dir: A model or its folder, a word2vec or GloVe file, "hf:NAME" for a Hugging Face
            encoder, or None (or "random").
        train, dev, test: CoNLL-U, or files with a token and its tags a line. Without `dev`, a
            tenth of `train` is used.
        output: A folder for the SavedModel.
        layer: Use one layer of a contextual model; 0 is its input. Default: all.
        cache: A folder that keeps what hf:NAME makes of the data, for later runs.
        mode: One of word, vector, covector, sum, concat, order. Which vector stands for a word.
        fine_tune: Train pretrained embeddings too. A random start always is.
        score_window: Add the model's scores with this many neighbours a side as features.
        dim: Length of a vector in a random start.
        hidden: LSTM units in each direction.
        dropout: Share of the LSTM's inputs and outputs to drop. Default: 0.2, or 0.4 for a
            tagger with under 20,000 tags other than O.
        learning_rate: Adam's learning rate, which falls to 0 by the last epoch.
        batch_size: Examples in a step.
        epochs: Passes over the training data. Default: 5, or up to 40 if the data is small.
        patience: Stop after this many passes with no gain on development data. Default: do not
            stop.
        seed: Seed of every random choice.
        column: Which tags to learn: upos or xpos in CoNLL-U, and elsewhere a column's header or
            its number from 1. Default: upos, or the last column.
        vectors_only: Read only word vectors, as the paper does, and not a token's order vector
            or form.

    Returns:
        {"epoch": the best, "dev": metrics, "test": metrics, "by_label": {"dev": {label: its
        precision, recall, f1 and support}, "test": ...}}, with "test" only if it was given.

    Raises:
        HilbertError: If a file cannot be read as tagged sentences, an option does not suit the
            model, or training diverges.

    Example:
        ht.tag("saved_models/news", train="train.conll", output="saved_models/entities")
    """

def train(
    counts: _train.Counts | _train.Corpus,
    *,
    vocabulary: _train.GivenVocabulary = None,
    start_from: _train.Source | None = None,
    work_dir: _train.PathLike | None = None,
    strategy: _train.Strategy = None,
    output: _train.PathLike | None = None,
    overwrite: bool = False,
    encoding: str = 'utf-8',
    spacy_model: str = 'en_core_web_sm',
    tfds_split: str = 'train',
    tfds_feature: str | None = None,
    tfds_data_dir: str | None = None,
    workers: int | None = None,
    text_field: str | None = None,
    unwrap: bool = False,
    memory: str | None = None,
    scheduler: str | None = None,
    tokenizer: str | None = None,
    language: str | None = None,
    token_rules: int = 2,
    lowercase: bool = True,
    dotless_i: bool | None = None,
    lemmas: bool = False,
    vocab_size: int | None = None,
    min_count: int | None = None,
    subsample: float | None = None,
    phrases: bool | str | os.PathLike | collections.abc.Iterable[str] | None = None,
    phrase_threshold: float = 0.5,
    keep_tokens: bool = False,
    seed: int = 0,
    group_by: str | collections.abc.Iterable[object] | None = None,
    group_width: float | None = None,
    min_group_size: int = 500,
    window: int = 5,
    order: bool = True,
    drop_relations: str = 'punct',
    paths: str = 'dobj_amod,obj_amod,nsubj_amod,prep_pobj,agent_pobj',
    min_relation_share: float = 0.0001,
    passive_objects: bool = False,
    composition: bool = False,
    context: str = 'symmetric',
    model: str | None = None,
    objective: str = 'hilbert',
    dim: int | None = None,
    checkpoint_seconds: float = 300,
    resume: bool = False,
    base: str | None = None,
    preset: str | None = None,
    steps: int | None = None,
    learning_rate: float | None = None,
    estimator: str | None = None,
    tile_size: int | None = None,
    tied: bool | None = None,
    l2: float | None = None,
    momentum: float | None = None,
    precision: str | None = None,
    feed: str | None = None,
    temperature: float | None = None,
    damping: float | None = None,
    context_smoothing: float | None = None,
    whitening: float | None = None,
    folding: float | None = None,
    frequency_axis: float | None = None,
    spelling: float | None = None,
    subwords: bool | None = None,
    subword_buckets: int | None = None,
    negatives: int | None = None,
    eigenvalue_power: float | None = None,
    shift: float | None = None,
    decay: float | None = None,
    energy: str | None = None,
    margin: float | None = None,
    anchor: float | None = None,
    keep_words: bool = False,
    tuning_steps: int | None = None,
    order_dim: int | None = None,
    order_steps: int | None = None,
    lstm_size: int | None = None,
    lstm_layers: int | None = None,
    lstm_tokens: int | None = None,
) -> _train.Embeddings:
    r"""Fits a model to counts, or to a corpus, which it first counts.

    >>> model = ht.train(["the red apple falls", "the wild fox runs"] * 50, dim=8, subsample=0)
    >>> model["apple"].shape
    (8,)

    Returns:
        The model, which is also saved if there is an `output`.

    Raises:
        HilbertError: The options do not go together, the corpus cannot give a model, the run
            cannot fit in memory, or `output` is taken. All are found before training starts.

    Args:
        counts: The result of `count`, a folder of stored counts, or whatever `count` takes.
        vocabulary: For a corpus, as in `count`.
        start_from: A model, or whatever `load_vectors` takes, whose words start where they are.
        work_dir: A folder for checkpoints. Without it or `output`, none are written.
        strategy: A `tf.distribute` strategy. Default: the workers of TF_CONFIG, or else every GPU.
        output: A folder to save the model in. It is checked first, and locked while the run lasts.
        overwrite: Whether to replace an earlier model at `output`.
        encoding: Encoding of the corpus files.
        spacy_model: Name or folder of the spaCy pipeline that parses.
        tfds_split: Split of a tfds: corpus, such as train[:10%].
        tfds_feature: Text feature of a tfds: corpus. Default: text, description or document.
        tfds_data_dir: Where TFDS keeps data sets. Default: its own choice.
        workers: Cores to use. Default: all.
        text_field: Field of a table with the text, or several with commas between them. A
            nested one is outer.inner. Default: text, or else the one field that holds text.
        unwrap: Join the lines of each paragraph, which a blank line ends.
        memory: Most memory to use, such as 2G. What does not fit goes to disk. Default: what
            the machine has.
        scheduler: Address of a Dask scheduler, whose workers do the work.
        tokenizer: One of spacy, whitespace, jieba. How text is split. Default: spacy; jieba for
            Chinese; whitespace for lists of tokens.
        language: Language code, such as de or zh. Default: recognised from the text, or else
            en.
        token_rules: Version of the rules that fold and part words. Stored counts and models
            keep theirs.
        lowercase: Lower-case every token.
        dotless_i: Lower-case I to ı, and İ to i. Default: for Turkish and Azerbaijani.
        lemmas: Count lemmas, not forms. Plain text is parsed to get them.
        vocab_size: Keep at most this many words. Default: 50000, or all of given pairs.
        min_count: Drop words seen fewer times than this. Default: 5, or 1 for given pairs.
        subsample: Thin out words whose share of the corpus is above this; 0 is off. Default:
            0.0001 for windows, sparing words seen at most 100 times; else off.
        phrases: Find expressions such as "new york", and make words of them. Or give your own:
            a file with one a line or, in Python, a list. Default: only for Vietnamese.
        phrase_threshold: The normalised PMI that a found phrase must reach.
        keep_tokens: Keep the corpus with the counts, as ranks of words.
        seed: Seed of every random choice.
        group_by: What puts a document in a group: a field of JSON Lines or CSV, or the name of
            its `file` or `folder`. In Python, also a label for each text.
        group_width: Put numbers, or dates by their years, in bins of this width.
        min_group_size: Leave out a group with fewer tokens than this.
        window: Width of the window, in words.
        order: Also count the pairs one and two places apart, and learn word order from them.
        drop_relations: Relations whose arcs are not counted, with commas.
        paths: Two-hop paths that typed counts keep as relations of their own, with commas.
        min_relation_share: Typed counts leave out a relation with a smaller share of arcs.
        passive_objects: Count the subject of a passive verb as its object.
        composition: Also count the words near each phrase, from which a model learns to
            compose.
        context: One of symmetric, left, right, dependency, labelled, typed, document, pairs.
            Which words are a word's contexts.
        model: One of dual, vector, rmap, typed, gaussian, poincare, bilm. How a pair is scored;
            bilm is dual, with a language model over it. Default: dual, or typed for typed
            counts.
        objective: One of hilbert, sgns, glove, swivel, lds, cbow, ppmi-svd, lsa, cca,
            association. How scores are compared with counts.
        dim: Length of a vector. Default: 300; 128 for typed counts; less for a geometry.
        checkpoint_seconds: Time between checkpoints.
        resume: Go on from the checkpoint of an interrupted run, if it left one.
        base: One of conditional, unigram. What a typed score estimates: PMI within the
            relation, or the paper's PMI*. Default: conditional.
        preset: One of fast, default, best. How much time to spend on quality. Default: default.
        steps: Number of tiles to train on; of 10,000 pairs for a geometry, or tokens for cbow.
            Default: by the counts and the preset.
        learning_rate: Peak learning rate. Default: by the method and the preset.
        estimator: One of dense, balanced, naive. How tiles are chosen. Default: balanced, which
            is dense when the vocabulary fits a tile.
        tile_size: Rows, and columns, of a tile. Default: 1000, or 2000 on a GPU.
        tied: Train each covector as its vector with some signs changed, in under half the
            steps. Default: on for a new dual model of a symmetric window, by the damped hilbert
            objective and balanced tiles, of over 1000 words and 3 a dimension.
        l2: Pull of vectors towards zero, relative to the noise in the counts. Default: 0.001,
            or up to 0.004 if tied; 0.0003 for typed counts; 0 for least squares.
        momentum: Adam's first beta. Default: 0 for a dual model of more words than a tile, else
            0.9.
        precision: One of float32, bfloat16. Number type of the matrix products. Default:
            bfloat16 where that is faster.
        feed: One of host, device. Where tiles are drawn and cut. Default: device, on a GPU that
            has room for the counts.
        temperature: Above 1, moves weight from frequent words to rare ones. Default: 1.0.
        damping: Pairs count for less once exp(score) passes this; 0 is off. Default: 5, or 0
            for typed counts.
        context_smoothing: Power of the contexts' frequencies; 1 is off. Default: 0.75.
        whitening: How far the word vectors' spectrum is evened out; 0 is off. Default: 0.3, or
            0 for a spectral method.
        folding: Weight, in a word's vector, of what all its contexts predict; 0 is off.
            Default: 1, or 0 for a spectral method or a context that is no window.
        frequency_axis: Weight of the log frequency, which takes the place of the word vectors'
            weakest axis; 0 is off. Default: 0.05, or 0 for a spectral method or a context that
            is no window.
        spelling: Weight, in a word's vector, of what words spelt like it predict; 0 is off.
            Default: 1.75, or 0 for given pairs.
        subwords: Keep character n-grams, so that unseen words get vectors. Default: on, unless
            the words are ids or the names of given pairs.
        subword_buckets: Rows that n-grams are hashed into. Default: 37,500, but from 0.75 to 2
            a word.
        negatives: Noise pairs a seen pair. Default: 5 for sgns, cbow; 10 for poincare.
        eigenvalue_power: Power of the singular values in the vectors. Default: 0.5 for ppmi-
            svd, association; 1.0 for lsa; 0.0 for cca.
        shift: k in max(0, PMI - ln k). Default: 1.0.
        decay: Share of activation that spreads one link further. Default: 0.75.
        energy: One of kl, inner. How Gaussians meet: divergence, or inner product. Default: kl.
        margin: Lead in energy that a seen pair should have. Default: 1.0.
        anchor: With --start_from, a word seen so many times ends halfway back to where it
            began, and a rarer one nearer; 0 is off. Default: 200.0.
        keep_words: Keep the words of --start_from that the corpus lacks.
        tuning_steps: Most batches for tuning text vectors, if the corpus's lines are long
            documents; 0 is off. Default: 200.
        order_dim: Length of a row in the tables of word order. Default: 94, or --dim if less.
        order_steps: Number of tiles for word order. Default: 1.2 times --steps, or 0.6 if the
            model is not tied.
        lstm_size: With --model=bilm, the size of a state. Default: half of --dim.
        lstm_layers: With --model=bilm, the LSTMs of each direction. Default: 2.
        lstm_tokens: With --model=bilm, the tokens that the LSTMs learn from. Default: 8
            million, 2 if --preset=fast and 100 if best, or 10 passes if that is less.
    """

def transform(
    *models: _transform.Source,
    centre: bool = False,
    remove_top: int = 0,
    dim: int | None = None,
    spelling: float = 0.0,
    subwords: bool = False,
) -> _transform.Embeddings:
    r"""Concatenates models on the words that all have, then centres, removes, reduces and spells.

    One model keeps its scores, as closely as `dim` allows. The result of several, of a geometry,
    of another tool's vectors or of a reduced typed model scores by the dot product of its words.

    >>> ht.transform("saved_models/news", remove_top=1, dim=4).dim
    4

    Returns:
        A new model. Those that were given are left as they are.

    Raises:
        HilbertError: The models share no word, have too few dimensions, or are damaged.

    Args:
        *models: Models, model folders, or word2vec or GloVe files.
        centre: Subtract the mean vector. All the other options imply it.
        remove_top: Remove this many leading principal components.
        dim: Then keep this many principal components. Default: all.
        spelling: Then add what words spelt alike predict, at this weight; 1 is usual.
        subwords: Fit character n-grams, so that unseen words get vectors.
    """
