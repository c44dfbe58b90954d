import csv
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from picasso.corpus import parse_number, read_table, write_table
from picasso.errors import FormatError


def rows(path):
    table = read_table(path, required=("id", "path"))
    return table.columns, [cells for _, cells in table]


SAVED = {
    "tabs": "id\tpath\tsplit\ttext\n007\ta.wav\t\topen sesame\nNA\t1e3\ttrain\tgo\n",
    "commas": "id,path,split,text\n007,a.wav,,open sesame\nNA,1e3,train,go",
    "padded": "id, path ,split, text\n 007 ,\ta.wav, ,open sesame\xa0\nNA,\t1e3,train,go\n",
    "excel": "\ufeffsep=;\r\nID;Path;SPLIT;Text;;\r\n007;a.wav;;open sesame;;\r\n;;;\r\nNA;1e3;train;go\r\n",
    "old mac": "id\tpath\tsplit\ttext\r007\ta.wav\t\topen sesame\rNA\t1e3\ttrain\tgo\r",
    "quoted": '"id","path","split","text"\n"007", "a.wav","","open sesame"\n"NA" ,"1e3","train","go"\n',
    "lined up": "id   path   split  text\n007  a.wav         open sesame\nNA   1e3    train  go\n",
    "spaces": 'id path split text\n007 a.wav "" "open sesame"\n\nNA    1e3 train\tgo\n',
    "title": "The id and path list\n\nid\tpath\tsplit\ttext\n007\ta.wav\t\topen sesame\nNA\t1e3\ttrain\tgo\n",
    "comments": "# id,path,split,text\n007,a.wav,,open sesame\n# checked, twice\nNA,1e3,train,go\n",
    "row numbers": ",id,path,split,text\n0,007,a.wav,,open sesame\n1,NA,1e3,train,go\n",
    "joined": "id,path,split,text\n007,a.wav,,open sesame\nid,path,split,text\nNA,1e3,train,go\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_cells(write, way):
    assert rows(write(SAVED[way])) == (
        ("id", "path", "split", "text"),
        [["007", "a.wav", "", "open sesame"], ["NA", "1e3", "train", "go"]],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("id\tfile\na\tb\n", "no column 'path'"),
        ("id,path,ID\na,b,c\n", "line 1: two columns are named 'id'"),
        ("id,path,llr\na,b,1,5\n", "line 2: 4 cells"),
        ("id,path,llr,reason\na,b,1,\nc,d,1,5,\n", "line 3: 5 cells"),
        ("id path text\na b open sesame\n", "line 2: 4 cells"),
        ("id path text split\na b train\n", "line 2: 3 cells"),
        ("id\tpath\t\ttext\na\tb\tgo\n", "line 2: 'go' is under no name"),
        ("id\tpath\n\n\na\t\n", "line 4: no path"),
        ('id\tpath\na\t"b\nc\td\n', "line 2: a quote"),
        ("id\tpath\né\tb\n".encode("cp1252"), "not UTF-8"),
        ("id\tpath\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_ambiguous_table_names_the_cause(write, text, message):
    with pytest.raises(FormatError, match=message):
        rows(write(text))


def test_line_numbers_count_blank_lines_and_cells_of_several_lines(write):
    table = read_table(write('Title\n\nid,path\na,"b\nc"\n\nd,e\n'), required=("id", "path"))
    assert list(table) == [(4, ["a", "b\nc"]), (7, ["d", "e"])]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("-1,5", -1.5),
        ("1,234", 1.234),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\xa0234,5", 1234.5),
        ("−2", -2),
        ("1,5E-3", 0.0015),
        ("-Inf", -math.inf),
        ("-∞", -math.inf),
    ],
)
def test_numbers(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize("text", ["", "NaN", "1_0", "1,2,3", "#NAME?", "1 2"])
def test_what_is_no_number(text):
    with pytest.raises(FormatError, match="not a number"):
        parse_number(text)


CELLS = st.text(st.sampled_from("a1é '\"\t\r\n=+-@#,;\xa0\x1c") | st.characters(codec="utf-8"), max_size=6)


@settings(max_examples=300)
@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=4))
def test_cells_round_trip(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "round.tsv"
    write_table(path, ("a", "b", "c", "key"), ([*row, "k"] for row in cells))
    assert [row[:3] for _, row in read_table(path, required=("key",))] == cells


def test_a_formula_stays_text_and_a_number_stays_plain(tmp_path):
    write_table(tmp_path / "t", "abcdefg", [["=1+1", "-2+cmd", "@x", -1.5, -math.inf, "-1e-05", None]])
    with (tmp_path / "t").open(newline="") as file:
        assert list(csv.reader(file, "excel-tab"))[1] == [
            "'=1+1",
            "'-2+cmd",
            "'@x",
            "-1.5",
            "-inf",
            "-1e-05",
            "",
        ]


def test_a_failed_write_keeps_the_old_table(write):
    path = write("old")
    with pytest.raises(ZeroDivisionError):
        write_table(path, ["a"], ([1 / n] for n in (1, 0)))
    assert path.read_text() == "old"
