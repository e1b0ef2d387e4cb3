import math
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from applications.tables import Source, read_rows, read_table, trimmed
from hmmcore import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(text, *header, **options):
    Path("t.csv").write_text(text, encoding="utf-8")
    return read_table("t.csv", header, **options)


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", ", ", " ", "   "])
@pytest.mark.parametrize("title", ["", "Sky, by day\n\n", "Sky\n", "Made,2024-01-31\n"])
@pytest.mark.parametrize("header", [(), ("sky",)])
def test_any_separator_gives_the_same_column(separator, title, header):
    rows = ["day sky wind", "1 sun 3", "2 rain 5", "3 sun 1", "4 fog 0"]
    text = title + "\n".join(row.replace(" ", separator) for row in rows)
    assert table(text, *header).column("SKY") == ["sun", "rain", "sun", "fog"]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Prices, daily\n1.1.20;1,5\n2.1.20;1.002,5\n3.1.20;3,5\n", ("3.1.20", "3,5")),
        ("day,tags\n1,a;b\n2,c;d\n3,e;f\n", ("3", "e;f")),
        ("day;text\n1;a, b\n2;c, d\n3;e, f\n", ("3", "e, f")),
        ("day price\n1 1,5\n2 2,5\n3 3,5\n", ("3", "3,5")),
        ("Date,Close\n2 Jan 2007,12\n3 Jan 2007,13\n", ("3 Jan 2007", "13")),
        ("sky\nsun\nlight rain\nsun\nheavy rain\n", ("heavy rain",)),
        ("sky\nlight rain\nlight snow\nheavy rain\n", ("heavy rain",)),
        ("My data\nDate\tAdj Close\n4 Jan 2021\t$ 9.5\n5 Jan 2021\t$ 9\n", ("5 Jan 2021", "$ 9")),
        ("2021-01-04 16:00,9.5,a;b\n2021-01-05 16:00,9,c\n", ("2021-01-05 16:00", "9", "c")),
        ("Title\na,b\n1,2\n3,4\n5,6\n", ("5", "6")),
        ("sep=:\na:b,c\n1:2,3\n", ("1", "2,3")),
        ('a,b\n"1,5", "say ""hi"""\n', ("1,5", 'say "hi"')),
        ('a,b\n"1" , "2" \n', ("1", "2")),
        ("a\tb\tc\n1\t\t3\n", ("1", "", "3")),
        ("```csv\na,b\n1,2\n```\n", ("1", "2")),
        ("a,b,\n1,2,\n3,4,\n", ("3", "4")),
        ('My data\n"a","b"\n' + '"Jan 4, 2021","c;d"\n' * 3, ("Jan 4, 2021", "c;d")),
    ],
)
def test_marks_inside_cells_are_not_taken_for_the_separator(text, last):
    assert trimmed(table(text).rows[-1]) == last


@pytest.mark.parametrize(
    ("text", "heading", "cells"),
    [
        ("sky\nlight rain\nheavy snow\n", "sky", ["light rain", "heavy snow"]),
        ("sky type\nlight rain\nheavy snow\n", "sky type", ["light rain", "heavy snow"]),
        ("sky type\nlight rain\nheavy snow\n", "type", ["rain", "snow"]),
        ("w x\nBo N\npaid V\n; :\nOslo N\n", "x", ["N", "V", ":", "N"]),
        ("age\n18 to 24\n25 to 34\n", "age", ["18 to 24", "25 to 34"]),
        ('x\n"two\nlines"\n5" nail\n', "x", ["two\nlines", '5" nail']),
        ('"a"\n"1" "X"\n"2" "Y"\n', "a", ["X", "Y"]),
        ("# t x y\n1 0.5 3\n2 0.7 4\n", "x", ["0.5", "0.7"]),
        ("t,sky\xa0type\n1,a\n2,b\n", "sky type", ["a", "b"]),
        ('n,x\n1,a\n""\n2,b\n3,a\n', "x", ["a", "b", "a"]),
        ("x,n\n1,a\n2,b\nX,\n3,a\n4,b\n", "x", list("12X34")),
        ("x,note\n-,\n+,odd\n-,\n+,\n", "x", list("-+-+")),
        ("id,x\nA7,hail\n2,a\n3,b\n4,a\n", "x", ["hail", "a", "b", "a"]),
        ("n,x,,\n1,a,,read by eye\n2,b,,\n3,a,,\n", "x", ["a", "b", "a"]),
        ("x,\n1,\n2,\n", "x", ["1", "2"]),
        ("mm\n1,5\n2,25\n", "mm", ["1,5", "2,25"]),
        ('x\na\n""\n\n  \nb\n""\n', "x", ["a", "", "b", ""]),
        ('"a","b"\n"p","u","X"\n"q","v","Y"\n', "b", ["X", "Y"]),
        ('"a"\n"1","X"\n"2","Y"\n', "a", ["X", "Y"]),
        ('"a" "b"\n"1" "u v" 3\n"2" "w" 4\n', "a", ["u v", "w"]),
        ("a,b\n1,u,X\n2,v,Y\n", "b", ["X", "Y"]),
        ("id,1,2\n7,1,2\n8,2,2\n", "2", ["2", "2"]),
        ("x\ngood\npoor\naverage\n", "x", ["good", "poor", "average"]),
        ("x,n\ngood,1\npoor,3\nfair,2\naverage,3\n", "x", ["good", "poor", "fair", "average"]),
        ("n,x\n1,add\n2,mul\n3,total\n", "x", ["add", "mul", "total"]),
        ("n,x\nlow,a\n1,b\n2,a\n3,b\n", "x", ["a", "b", "a", "b"]),
        ("x,y\nso it was,\nhe said: go on,\n", "x", ["so it was", "he said: go on"]),
        ("x,n\na,-\nb,1e999\nc,-\ntotal,-\n", "x", ["a", "b", "c", "total"]),
        ("x,remark\na,odd\nb\nc\n", "x", ["a", "b", "c"]),
        ("mm,x\n<0.1,hail\n2,a\n3,b\n4,a\n", "x", ["hail", "a", "b", "a"]),
        ("visit,x\n1,a\n2,b\n3,a\nfollow up,a\n", "x", ["a", "b", "a", "a"]),
        ("x,n\na,absent\nb,absent\nc,1\nd,2\ne,3\nf,4\n", "x", list("abcdef")),
        ("0,1\n1,1\n0,1\n1,0\n0,1\n", "0", ["1", "0", "1", "0"]),
        ("Heat,degC\nStep,1 day\nDay,Heat\n1,20\n2,21\n3,22\n", "Heat", ["20", "21", "22"]),
        ('"a","b","c"\n"1",5,7,\n"2",6,8,\n', "b", ["7", "8"]),
        ('"a","b"\n"1","5",\n"2","6",\n', "b", ["5", "6"]),
        ("t,x,v\n9:00,on,OK\n9:01,in,3\n9:02,in,4\n9:03,in,5\n", "x", ["on", "in", "in", "in"]),
        ("x\nup\ndown\nup\nError: late\n", "x", ["up", "down", "up", "Error: late"]),
        ("x\n+++\n+\n-\n+++\n", "x", ["+++", "+", "-", "+++"]),
        ('film\tx\n"Jaws" again\ta\nUp\tb\n', "x", ["a", "b"]),
        ("# A note, and more\n" * 300 + "n,x\n1,a\n2,b\n", "x", ["a", "b"]),
    ],
)
def test_every_row_of_data_is_kept_in_its_column(text, heading, cells):
    assert table(text, heading).column(heading) == cells


@pytest.mark.parametrize(
    "text",
    [
        "day,sky,mm\n1,a,0\n2,b,4\n3,a,1\nTotal,,5\n",
        "day,sky,mm\n1,a,0\n2,b,4\n3,a,1\nSum:,3,5\nSource: the roof\n",
        "sky,mm\na,0\nb,4\na,1\nTotal,5\n",
        "who,sky\nann,a\nbob,b\nann,a\nTotal,3\n",
        "sky,mm\na,0\nb,4\na,1\nAverage,1.67\n",
        "day,sky\n-,-\n1,a\n2,b\n3,a\n",
        "day,sky,mm\n-,kind,mm\n1,a,0\n2,b,4\n3,a,1\n",
        "day,sky,mm\n1,a,0\nday,sky,mm\n2,b,4\n3,a,1\n",
        "| who | sky |\n|:---|---:|\n| ann | a |\n| bob | b |\n| cy | a |\n",
        "who,sky\nann,a\nwho,sky\nbob,b\nann,a\n",
        "who,sky\nann,a\nbob,b\nann,a\n\nSource: the roof\n",
        "who,sky\nann,a\nbob,b\nann,a\n* read by eye,\n",
        ",who,sky\n,ann,a\n,bob,b\n,ann,a\n,Source: the roof,\n",
        "sky,mm\na,1\nb,4\nTotal,5\nsky,mm\na,2\n",
        "day,sky\r\r\n1,a\r\r\n2,b\r\r\nday,sky\r\r\n3,a\r\r\n",
        "Run 1\nday,sky\n1.5.24,a\n1.5.24,b\nRun 2\nday,sky\n1.5.24,a\n",
        "day,sky,mm\n1.5.24,a,1\n2.5.24,b,4\n3.5.24,a,2\nMinimum,,1\nAvg,,2.3\n",
        "n,sky\n-,---\n1,a\n2,b\n3,a\n",
        "May\nday,sky\n1.5.24,a\n2.5.24,b\n\nJune\nday,sky\n1.6.24,a\n",
        "day,sky\n1,a\n2,b\n3,a\nTotal,\n",
        "day,sky\n1,a\nDay,Sky\n2,b\n3,a\n",
        "day,sky\nWeek 1,\n1,a\n2,b\nWeek 2,\n3,a\n",
        "day,sky,mm\n1,a,1\n2,b,4\nSubtotal,,5\n3,a,2\nSubtotal,,2\n",
        "day,sky,mm\n1,a,1\n2,b,4\n3,a,2\nMax,,4\nSpread,,3\n",
        "day,sky\n1,a\n2,b\n3,a\n\nExported,2024-01-05\n",
        "sky,mm\na,1\nb,4\n# The gauge was emptied\na,2\n",
        " sky\n-----\n a\n b\n a\n(3 rows)\n",
    ],
)
def test_rows_that_are_no_data_are_left_out_with_a_note(text):
    with pytest.warns(InputWarning, match="left out"):
        assert table(text, "sky").column("sky") == ["a", "b", "a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n,,\n", "is empty"),
        ('a,x\n1,2\n3,"4\n5,6\n', "line 3: a quotation mark"),
        ('a,x\n1,"u\n2,v\n3,"w\n', "line 2: a quotation mark"),
        ("id,x,n\n1,view,3\n1,light, rain,2\n1,view,1\n", "line 3: this row has 4 cells where 3"),
        ("id,x,n\n1,view,3\n1,2\n1,view,1\n", "line 3: this row has 2 cells where 3"),
        ("id x n\n1 view 3\n1 cart 3\n1 light rain 2\n", "line 4: this row has 4 cells"),
        ("id x\n1 light rain\n2 heavy snow\n", "line 2: this row has 3 cells"),
        ("day,x\n1,12,5\n2,13,1\n", "line 2: this row has 3 cells"),
        ("Title\na,b\n1,2\n", "no column is called 'x'; the first row has 'a', 'b'"),
        ("a,b\nu,v\nx,v\nu,v\n", "no column is called 'x'"),
        ('""\n', "no column is called 'x'"),
        ("May\nn,x\n1,a\n2,b\n3,a\n\nJune\nn,x\n1,b\n", "line 7: another table begins here"),
        ("May\nn,x\n1.5.24,a\n2.5.24,b\n\nForecast\nn,x\n1.5.24,b\n", "line 6: another table"),
        ("n,x\n1,a\n2,b\nx,n\na,3\nb,4\na,5\n", "line 4: .* columns in another order"),
        ("x,x\n1,2\n", "several columns are called 'x'"),
    ],
)
def test_what_does_not_fit_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        table(text, "x").column("x")


def test_a_last_row_with_no_label_is_left_out_only_if_it_is_a_sum():
    text = "day,mm\n1,1\n2,4\n3,2\n4,2\n,"
    assert table(text + "8", "mm").column("mm") == list("14228")
    with pytest.warns(InputWarning, match="line 6: left out"):
        assert table(text + "9", "mm").column("mm") == list("1422")


def test_a_list_in_another_column_does_not_settle_the_decimal_mark():
    with pytest.raises(InputError, match=r"may be 1\.195 or 1195"):
        table('picks,x\n"1,3",1.195\n2,2.192\n', "x").numbers("x")


def test_rows_keep_their_lines():
    read = table('sep=,\nTitle,,\n\na,b,c\n,,\n"two\nlines",2,3\nx,5,6\n')
    assert read.lines.tolist() == [6, 8]
    assert read.place(1) == "t.csv, line 8"
    assert read.description == "t.csv: 2 rows of 3 columns, separated by commas, header on line 4"


@pytest.mark.parametrize("separator", ["\t", " "])
def test_loose_quotes(separator):
    text = '"|``\n"so"|RB\n,|,\n5"|CD\n"|"\n'.replace("|", separator)
    rows = read_rows(Source("t", text), loose_quotes=True)
    assert list(rows.rows) == [('"', "``"), ("so", "RB"), (",", ","), ('5"', "CD"), ('"', '"')]
    assert rows.lines.tolist() == [1, 2, 3, 4, 5]
    assert not rows.after_gap.any()


def test_loose_quotes_leave_a_quoted_cell_whole():
    rows = read_rows(Source("t", 'a,b\n"x,""y""",1\n",",2\n"z,3\n'), loose_quotes=True)
    assert rows.column(0) == ["a", 'x,"y"', ",", '"z']


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("1.5|-2e3||NA", [1.5, -2000, math.nan, math.nan]),
        ("1.234,5|−0,25|3 %", [1234.5, -0.25, 3]),
        ("1,007E+03|2", [1007, 2]),
        ("$1,234.50|(2)", [1234.5, -2]),
        ("1.125|2|0.5", [1.125, 2, 0.5]),
    ],
)
def test_numbers(cells, numbers):
    text = "n;x\n" + "".join(f"1;{cell}\n" for cell in cells.split("|"))
    assert table(text, "x").numbers("x").tolist() == pytest.approx(numbers, nan_ok=True)


@pytest.mark.parametrize("cell", ["1_0", "inf", "five", "2,5", "1 20.5"])
def test_a_bad_number_is_placed(cell):
    with pytest.raises(InputError, match=f"line 4: '{cell}' is not a number"):
        table(f"n;x\n1;1.5\n2;0.25\n3;{cell}\n4;1.5\n5;2\n", "x").numbers("x")


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("x;y\n1.200;0,5\n15;2\n3.400;1\n", [1200, 15, 3400]),
        ("x;y\n1.200;1.000.000\n3.400;1\n", [1200, 3400]),
        ("x;y\n1.200;a\n950;b\n", [1200, 950]),
        ("x;y\n1.200;0.5\n3.400;1\n", [1.2, 3.4]),
        ("x;y\n1,200;a\n3,400;b\n", [1.2, 3.4]),
        ("x\ty\n1,200\t0,5\n3,400\t1\n", [1.2, 3.4]),
        ("x,y\n1.200,a\n3.400,b\n", [1.2, 3.4]),
        ("x\n1.200\n0\n3.400\n", [1.2, 0, 3.4]),
        ("x\n1.125\n2\n", [1.125, 2]),
        ('x\n"1,200"\n"3,400"\n', [1200, 3400]),
    ],
)
def test_the_rest_of_the_file_decides_a_mark_before_three_digits(text, numbers):
    assert table(text, "x").numbers("x").tolist() == numbers


@pytest.mark.parametrize(
    "text", ["x;y\n1.200;a\n15;b\n", "x\ty\n1,200\ta\n3,400\tb\n", "x\n1.200\n15\n3.417\n"]
)
def test_a_mark_that_nothing_decides_is_refused(text):
    with pytest.raises(InputError, match=r"line 2: '1.200' may be 1\.2 or 1200"):
        table(text, "x").numbers("x")


def test_a_heading_that_recurs_in_a_single_column():
    with pytest.warns(InputWarning, match="line 4: left out"):
        assert table("x\n1\n2\nx\n3\n4\n", "x").column("x") == ["1", "2", "3", "4"]
    with pytest.raises(InputError, match="line 4: 'sky' is also the heading"):
        table("sky\nsun\nfog\nsky\nsun\n", "sky")
    assert table("rain\ndry\nrain\nrain\ndry\n", "rain").column(0) == ["dry", "rain", "rain", "dry"]


def test_a_workbook_gives_its_sheet_of_data(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these data"])
    sheet = book.create_sheet("Data")
    for row in [["Rain"], [], ["day", "mm"], *[[datetime(2024, 1, 31), 1.002], ['a\n"b', 998]] * 2]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    read = read_table("t.xlsx", ["mm"])
    assert read.description == "t.xlsx (sheet 'Data'): 4 rows of 2 columns, header on line 3"
    assert read.column("day")[:2] == ["2024-01-31", 'a "b']
    assert read.numbers("mm").tolist() == [1.002, 998] * 2
    assert read.lines.tolist() == [4, 5, 6, 7]


def test_aligned_columns_under_prose_in_a_zip(tmp_path):
    months = "".join(f"{year}07  2.9  {year - 1926}.0\n" for year in range(1926, 1966))
    text = f"From the 202401 database by date.\n\n     Lo   Hi\n{months}\n Annual rates\n"
    text += "     Lo   Hi\n1927  29.4  4.0\n\nCopyright 2024 by us\n"
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.txt", text)
    with pytest.warns(InputWarning, match="left out"):
        read = read_table(tmp_path / "t.zip", lambda row: "by" in row[5:])
    assert read.numbers("Hi").tolist() == list(range(40))


def test_a_damaged_workbook(tmp_path):
    (tmp_path / "t.xlsx").write_bytes(b"PK\x03\x04 and no more")
    with pytest.raises(InputError, match=r"t\.xlsx: this is not text, an \.xlsx"):
        read_table(tmp_path / "t.xlsx")


def test_files_that_windows_has_joined(tmp_path):
    (tmp_path / "t.csv").write_bytes("x,n\na,1\nb,2\n".encode("utf-8-sig") * 2 + b"\x1a")
    with pytest.warns(InputWarning, match="line 4: left out"):
        assert read_table(tmp_path / "t.csv", ["x"]).column("x") == ["a", "b", "a", "b"]
