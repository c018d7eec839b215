import csv
import io

import pandas as pd
import pytest

import hilbert_tf as ht
from hilbert_tf.downstream.label_sets import separator_of, with_labels_parted
from hilbert_tf.downstream.labelled_texts import read_table
from hilbert_tf.downstream.options import ClassifyOptions
from hilbert_tf.downstream.tagged_files import read_sentences, read_tagged
from hilbert_tf.evaluation.rated_pairs import read_rated_pairs
from hilbert_tf.io.spreadsheets import without_formula

ROWS = [["pos", '"Great", she said; twice'], ["neg", "Dull, and\nlong"], ["pos", "Fine, really"]]
TAGGED = [(['"', "New York", ","], ["O", "B-loc", "O"]), (["#1", ";"], ["O", "O"])]


def spreadsheet(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def texts(tmp_path, text, **options):
    (tmp_path / "data").write_bytes(text.encode())
    rows = read_table(str(tmp_path / "data"), ClassifyOptions(**options))
    return [[*row.labels, " ".join(row.text.split())] for row in rows]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Label", "Text"], *ROWS],
        [["emotion", "text"], *ROWS],
        [["Film reviews", ""], ["", ""], ["label", "text"], *ROWS, ["", ""]],
        [
            ["id", "review", "Sentiment"],
            *([n, text, label] for n, (label, text) in enumerate(ROWS)),
        ],
    ],
)
def test_a_spreadsheets_file_reads_as_a_clean_one(tmp_path, rows, separator):
    clean = "".join(f"{label}\t{' '.join(text.split())}\n" for label, text in ROWS)
    expected = [[label, " ".join(text.split())] for label, text in ROWS]
    assert texts(tmp_path, "\ufeff" + spreadsheet(rows, separator)) == expected
    assert texts(tmp_path, clean) == expected


@pytest.mark.parametrize(
    "text",
    [
        '{"label": 1, "text": "good, fun"}\n{"text": "so dull", "label": 0}\n'
        '{"label": 1.0, "text": "a joy"}',
        '[{"stars": 1, "text": "good, fun"}, {"stars": 0, "text": "so dull"},'
        '{"stars": 1, "text": "a joy"}]',
        "good, fun\t1\nso dull\t0\na joy\t1\n",
        "a1\tgood, fun\t1\na2\tso dull\t0\na3\ta joy\t1\n",
        '1,"good, fun"\n0.0,so dull\n1.0,a joy\n',
        "__label__1 good, fun\n__label__0 , so dull\na joy __label__1\n",
    ],
    ids=["json lines", "json array", "label last", "id first", "floats", "fasttext"],
)
def test_other_layouts_give_the_same_labels(tmp_path, text):
    assert texts(tmp_path, text) == [["1", "good, fun"], ["0", "so dull"], ["1", "a joy"]]


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_labelled_texts_and_pairs_come_from_binary_tables(tmp_path, suffix):
    file = tmp_path / f"a.{suffix}"
    write = pd.DataFrame.to_parquet if suffix == "parquet" else pd.DataFrame.to_excel
    write(pd.DataFrame(ROWS, columns=["label", "text"]), file)
    assert [[*row.labels, row.text] for row in read_table(str(file), ClassifyOptions())] == ROWS
    write(pd.DataFrame({"word2": ["tea"], "score": [2.5], "word1": ["gin"]}), file, index=False)
    assert read_rated_pairs(str(file)) == [("gin", "tea", 2.5)]
    write(pd.DataFrame({"user": [7], "item": ["tea"], "n": [3]}), file, index=False)
    assert ht.count(file, context="pairs").pair(7, "tea") == 3


def test_a_stray_quote_swallows_no_row(tmp_path):
    assert texts(tmp_path, 'a\t"open\nb\tplain\na\t12"\n') == [
        ["a", '"open'],
        ["b", "plain"],
        ["a", '12"'],
    ]


def test_columns_can_be_named_and_the_rest_are_joined(tmp_path):
    text = "Title,Topic,Body\nRain,weather,all day\n"
    assert texts(tmp_path, text, label_column="topic") == [["weather", "Rain all day"]]
    assert texts(tmp_path, text, label_column="topic", text_column="Body") == [
        ["weather", "all day"]
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tone\n\ttwo\nb\tthree\n", "line 2: 'two' has no label"),
        ("a\tone\nb\ttwo\nthree words here\n", "line 3: .* has no label"),
        ('a,"x\ny"\nb,\n', "line 3: 'b' has no text"),
        ('a,one\nb,"two\na,three\n', "line 2: a quoted cell does not end"),
        ("Topic,Body\n" + "a,x y\nb,y z\n" * 15, "line 1: .*'Topic'.*--label_column"),
        ("label,text\npos,Slow, but fine\n", "line 2 has more cells"),
        ("id,date,label\n1,2020-01-10,a\n2,2020-01-11,b\n", "no column holds text"),
    ],
    ids=range(7),
)
def test_a_bad_row_is_named(tmp_path, text, message):
    with pytest.raises(ht.HilbertError, match=message):
        texts(tmp_path, text)


@pytest.mark.parametrize("separator", ["raw", "\t", ",", ";"])
@pytest.mark.parametrize("header", [[], [["Token", "Tag"]]])
def test_two_column_files(tmp_path, separator, header):
    rows = header + [row for sentence in TAGGED for row in [*zip(*sentence, strict=True), ["", ""]]]
    raw = "\n".join("\t".join(row).strip("\t") for row in rows)
    (tmp_path / "a").write_bytes(
        (raw if separator == "raw" else spreadsheet(rows, separator)).encode()
    )
    assert [example[:2] for example in read_tagged(str(tmp_path / "a"), "upos")] == TAGGED


def test_a_header_may_put_the_tag_first(tmp_path):
    (tmp_path / "a").write_text("Tag,Token\nDET,A\nNOUN,dog\n")
    assert read_tagged(str(tmp_path / "a"), "upos")[0][:2] == (["A", "dog"], ["DET", "NOUN"])


def test_conllu_tags_skip_ranges_and_must_be_present(tmp_path):
    rest = "\t_" * 5
    file = tmp_path / "a.conllu"
    file.write_text(
        f"# c\n1-2\tI'm\t_\t_\t_{rest}\n1\tI\t_\tPRON\tPRP{rest}\n2\t'm\t_\tAUX\t_{rest}\n"
    )
    assert read_tagged(str(file), "upos")[0][:2] == (["I", "'m"], ["PRON", "AUX"])
    with pytest.raises(ht.HilbertError, match='line 4: "\'m" has no tag'):
        read_tagged(str(file), "xpos")


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ('-DOCSTART- -X- -X- O\n\nEU NNP B-NP B-ORG\n" " O O\n\n# # O O\n', None),
        ('EU   NNP  B-ORG\n"    "    O\n\n#    #    O\n', None),
        ('# sent_id = 1\n1\tEU\tB-ORG\tx\n2\t"\tO\tx\n\n# sent_id = 2\n1\t#\tO\tx\n', "3"),
        ('word\tner\tpos\nEU\tB-ORG\tN\n"\tO\tP\n\n#\tO\tP\n', None),
        ('word\tpos\tMine\nEU\tN\tB-ORG\n"\tP\tO\n\n#\tP\tO\n', "mine"),
        ('Sentence #,Word,POS,Tag\nS 1,EU,N,B-ORG\n,"""",P,O\nS 2,#,P,O\n', None),
    ],
    ids=["conll-2003", "aligned", "numbered", "header", "named", "sentence column"],
)
def test_files_of_more_columns(tmp_path, text, column):
    (tmp_path / "a.txt").write_text(text)
    found = [example[:2] for example in read_tagged(str(tmp_path / "a.txt"), column)]
    assert found == [(["EU", '"'], ["B-ORG", "O"]), (["#"], ["O"])]


@pytest.mark.parametrize(
    ("column", "message"),
    [(None, "line 3: 'c N' is not a token and its tags"), ("ner", "Pass one of: 2, 3")],
)
def test_a_missing_column_of_tags_is_named(tmp_path, column, message):
    (tmp_path / "a").write_text("a N O\nb N O\nc N\n")
    with pytest.raises(ht.HilbertError, match=message):
        read_tagged(str(tmp_path / "a"), column)


def test_new_input_may_be_a_token_a_line_with_no_tags(tmp_path):
    (tmp_path / "a.conll").write_text("Mara\nruns\n\nYes\n")
    assert list(read_sentences(str(tmp_path / "a.conll"), {"O"})) == [["Mara", "runs"], ["Yes"]]


def label_sets(tmp_path, text, **options):
    (tmp_path / "data").write_text(text)
    rows = read_table(str(tmp_path / "data"), ClassifyOptions(**options))
    return [row.labels for row in with_labels_parted(rows, separator_of(rows))]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("label,text\na;b,one\na,two\nb;,three\n", {}),
        ("a | b\tone\na\ttwo\nb\tthree\n", {}),
        ('label,text\n"a, b",one\na,two\nb,three\n', {}),
        ("label,text\n\"['a', 'b']\",one\n['a'],two\n['b'],three\n", {}),
        ("__label__a __label__b one\n__label__a two\n__label__b three\n", {}),
        ("".join(f'{{"text": "x", "labels": {n}}}\n' for n in ['["a", "b"]', '["a"]', '"b"']), {}),
        ("text,a,b\none,1,1\ntwo,1.0,0\nthree,,TRUE\n", {"label_column": "a,b"}),
    ],
    ids=["semicolon", "bar", "comma", "printed list", "fasttext", "json", "a column each"],
)
def test_several_labels_a_row_in_each_layout(tmp_path, text, options):
    assert label_sets(tmp_path, text, **options) == [["a", "b"], ["a"], ["b"]]


def test_a_separator_inside_a_name_or_a_number_parts_nothing(tmp_path):
    names = ["Food, drink", "news|sport", "news|world"]
    text = "label\ttext\n" + "".join(f"{name}\tx y\n" for name in names)
    assert label_sets(tmp_path, text) == [[name] for name in names]
    with pytest.raises(ht.HilbertError, match="'1,5' may be one number or two labels"):
        label_sets(tmp_path, "label\ttext\n1\tx\n1,5\tx\n2\tx\n2,5\tx\n")


def test_a_subcategory_is_not_read_as_text(tmp_path):
    rows = [f"{n},on it {n},it went wrong {n},c{n % 2},kind {'abcd'[n % 4]}\n" for n in range(24)]
    table = "id,subject,body,category,subcategory\n" + "".join(rows)
    assert texts(tmp_path, table)[3] == ["c1", "on it 3 it went wrong 3"]
    assert texts(tmp_path, table, text_column="subcategory")[3] == ["c1", "kind d"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("EU NNP S-ORG\nacts VBZ O\n\nNo DT O\n", [["EU", "acts"], ["No"]]),
        ("# sent_id = 1\nEU\tS-ORG\nacts\tO\n", [["EU", "acts"]]),
        ("Mara Lind\nVitamin O\n", ["Mara Lind", "Vitamin O"]),
        ("He left .\nShe came .\n", ["He left .", "She came ."]),
    ],
    ids=["spaces", "comments", "names", "tokenised"],
)
def test_a_tagged_file_is_told_from_text_by_its_tags(tmp_path, text, expected):
    (tmp_path / "test.txt").write_text(text)
    assert list(read_sentences(str(tmp_path / "test.txt"), {"S-ORG", "O", "."})) == expected


def test_a_negative_number_stays_one_in_a_labelled_table():
    numbers = ["-5", "-5.50", "-5,50", "-1,200.5", "-1e-05"]
    assert list(map(without_formula, numbers)) == numbers
    assert [without_formula(cell)[0] for cell in ["-1+2", "-e1", "-1e1+A1"]] == ["'"] * 3
