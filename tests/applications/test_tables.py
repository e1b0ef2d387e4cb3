import pytest

from applications.tables import read_table
from hmmcore.errors import InputError


@pytest.fixture
def table(tmp_path):
    def read(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return read_table(tmp_path / "t.csv")

    return read


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", ", ", " ", "   "])
@pytest.mark.parametrize("title", ["", "Sky, by day\n\n", "Sky\n"])
def test_any_separator_gives_the_same_column(table, separator, title):
    rows = ["day sky wind", "1 sun 3", "2 rain 5", "3 sun 1", "4 fog 0"]
    text = title + "\r\n".join(row.replace(" ", separator) for row in rows)
    assert table(text).column("SKY" if not title else "wind") == (
        ["3", "5", "1", "0"] if title else ["sun", "rain", "sun", "fog"]
    )


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Prices, daily\n1.1.20;1,5\n2.1.20;1.002,5\n3.1.20;3,5\n", ("3.1.20", "3,5")),
        ("day,tags\n1,a;b\n2,c;d\n3,e;f\n", ("3", "e;f")),
        ("day;text\n1;a, b\n2;c, d\n3;e, f\n", ("3", "e, f")),
        ("day price\n1 1,5\n2 2,5\n3 3,5\n", ("3", "3,5")),
        ("Date,Close\n2 Jan 2007,12\n3 Jan 2007,13\n", ("3 Jan 2007", "13")),
        ("sky\nsun\nlight rain\nsun\nheavy rain\n", ("heavy rain",)),
        ("sep=:\na:b,c\n1:2,3\n", ("1", "2,3")),
        ('a,b\n"1,5", "say ""hi"""\n', ("1,5", 'say "hi"')),
        ("a\tb\tc\n1\t\t3\n", ("1", "", "3")),
    ],
)
def test_marks_inside_cells_are_not_taken_for_the_separator(table, text, last):
    assert table(text).rows[-1] == last


def test_rows_keep_their_line_numbers(table):
    read = table('sep=,\nTitle,,\n\na,b,c\n,,\n"two\nlines",2,3\n4,5,6\n')
    assert read.lines == [2, 4, 6, 8]
    assert read.without_titles().rows[0] == ("a", "b", "c")
    assert read.without_titles().place(2).endswith("t.csv, line 8")


@pytest.mark.parametrize(
    ("text", "message"),
    [("\n,,\n", "is empty"), ('a,b\n1,2\n3,"4\n5,6\n', "line 3: a quotation mark")],
)
def test_unreadable_tables_are_refused(table, text, message):
    with pytest.raises(InputError, match=message):
        table(text)


def test_an_unknown_heading_lists_the_known_ones(table):
    with pytest.raises(InputError, match="no column is called 'c'; the first row has 'a', 'b'"):
        table("Title\na,b\n1,2\n").column("c")
