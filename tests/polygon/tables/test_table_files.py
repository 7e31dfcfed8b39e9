"""A file with any common habit gives the values it was written from, or a message."""

import bz2
import gzip
import json
import lzma
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from polygon.errors import InputError
from polygon.tables import cells, read_table

CLEAN = "size,city,price\n1.5,Rome,10.25\n,Oslo,-3.5\n0.25,Bern,7\n4,Rome,1200.5\n"
ROWS = [line.split(",") for line in CLEAN.splitlines()]
BODY = CLEAN.split("\n", 1)[1]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ARFF = (
    "% prices\n@relation r\n@attribute size integer\n@attribute 'city' {Rome,Oslo,Bern,Kyiv}\n"
    "@attribute price numeric\n@data\n" + BODY.replace("\n,", "\n?,")
)


@pytest.fixture
def read(tmp_path):
    def read(content, target="last", name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, target, **options)

    return read


def assert_clean(table):
    assert_array_equal(table.X, [[1.5, 2], [np.nan, 1], [0.25, 0], [4, 2]])
    assert_array_equal(table.y, [10.25, -3.5, 7, 1200.5])
    assert table.columns[1].levels == ("Bern", "Oslo", "Rome")


TWINS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": "".join(f'{a or "?":>6}   "{b}"  {c}\n' for a, b, c in ROWS),
    "decimal commas": EUROPEAN,
    "decimal commas, no header": EUROPEAN.split("\n", 1)[1],
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no header": BODY,
    "title": "Prices of 2024\n\n" + CLEAN,
    "padded title": "Prices,,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n0.25", "\n\n  \n,,\n0.25") + "\n\n",
    "NA": CLEAN.replace("\n,", "\nNA,"),
    "padding": CLEAN.replace(",", " , "),
    "quotes": "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in ROWS),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.replace("size", "size m²").encode("cp1252"),
    "title with the delimiter": "Prices, March\n" + CLEAN,
    "title as wide as the table": "Prices, Rome, March\n" + CLEAN,
    "title wider than the table": "Prices, Rome, Oslo, Bern, 2024\n\n" + CLEAN,
    "titles of two cells": "Source,Survey,\nUpdated,2020,\n" + CLEAN,
    "title with a comma over semicolons": "Prices, March\n" + EUROPEAN,
    "title with spaces over tabs": "Prices of 2024\n" + CLEAN.replace(",", "\t"),
    "Excel's sep line": "sep=;\n" + EUROPEAN,
    "comments": "# made by a script\n# seed: 1, runs: 4\n" + CLEAN,
    "footnotes": CLEAN + "\nSource: a survey,,\nAll in euros\n",
    "single quotes": CLEAN.replace("Rome", "'Rome'"),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "thousands by points": EUROPEAN.replace("1200", "1.200"),
    "thousands by spaces": EUROPEAN.replace("1200", "1\N{NO-BREAK SPACE}200"),
    "currency": "size,city,price\n" + "".join(f"{a},{b},{c} €\n" for a, b, c in ROWS[1:]),
    "spaces and a tab": "".join(f'{a or "?":>6}   "{b}"\t{c}\n' for a, b, c in ROWS),
    **{
        f"gap as {mark}": CLEAN.replace("\n,", f"\n{mark},")
        for mark in ["#DIV/0!", "#VALUE!", "#N/A", "None", "null", "n.a.", "-", "..", "-9999"]
    },
}


@pytest.mark.parametrize("habit", TWINS)
def test_twin_of_the_clean_file(read, habit):
    assert_clean(read(TWINS[habit]))


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (CLEAN.replace("\n,", "\nlost,"), "line 3.*'lost'.*--missing", {"missing": ["lost"]}),
        (CLEAN.replace("\n,", "\ninf,"), "line 3.*infinity.*--missing=inf", {"missing": "inf"}),
        ("Made,today\n" + BODY, "line 1 has 2.*line 2 has 3.*--skip", {"skip": 1}),
        (CLEAN.replace("size", "2024"), "line 1.*--header or --no-header", {"header": True}),
        (CLEAN + "\n2,Kyiv,?\n", "line 7.*--drop-missing-target", {"drop_missing_target": True}),
    ],
)
def test_the_option_in_the_message_settles_it(read, content, message, options):
    with pytest.raises(InputError, match=message):
        read(content)
    assert_clean(read(content, **options))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a\n1\n2\n", "one column.*--delimiter"),
        (CLEAN + "Part two\n1,Rome 2\n", "line 1 has 3 cells, but line 6 has 1, line 7 has 2"),
        (CLEAN + "1,Rome,2,3\n", "line 6 has 4"),
        (CLEAN + "5.75,Total,1214.25\n", "line 6.*totals"),
        (CLEAN.replace("Oslo", '"Oslo'), "line 3.*quote"),
        (CLEAN.replace("size", "city"), "two columns are named 'city'"),
        ("w,y\n12 kg,1\n13 kg,2\n", "line 2.*'12 kg'.*--categorical"),
        ('a,b,y\n1,"two\nlines",1\nx,c,2\n3,c,3\n', "line 4.*'x'"),
        ("x,s,e\nb,s,p\nx,y,e\n", "--header or --no-header"),
    ],
)
def test_broken_file(read, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(content)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_three_digits_after_the_mark_are_not_guessed(read, mark, other):
    text = f"x;y\n1{mark}234;1\n2{mark}500;2\n"
    with pytest.raises(InputError, match=r"line 2.*--decimal"):
        read(text)
    assert read(text, decimal=mark).X.ravel().tolist() == [1.234, 2.5]
    assert read(text, decimal=other).X.ravel().tolist() == [1234, 2500]


def test_header_out_of_place(read):
    with pytest.raises(InputError, match="line 6 repeats the header"):
        read(CLEAN + CLEAN, "price")
    assert_clean(read("Flat,,Sale\n" + CLEAN, "price"))


def test_numbers_aligned_by_spaces_before_a_tab(read):
    cars = '1.5  8   3504.  70\t"ford van"\n2.5  4   2372.  71\t"fiat 128"\n'
    assert read(cars, 1).X.tolist() == [[8, 3504, 70, 1], [4, 2372, 71, 0]]


@pytest.mark.parametrize("target", ["y", "last"])
def test_title_with_the_delimiter_over_two_columns(read, target):
    table = read("Measurements, March\na,y\n1.5,2.5\n0.5,3.5\n2.5,0.5\n", target)
    assert (table.columns[0].name, table.y.tolist()) == ("a", [2.5, 3.5, 0.5])


def test_first_row_with_a_gap_at_its_end_is_no_title(read):
    assert read("1.5,Rome,\n2.5,Oslo,1\n3.5,Bern,2\n", 1).y.tolist() == [1.5, 2.5, 3.5]


def test_header_over_a_column_that_is_mostly_empty(read):
    assert read("y,a\n1.5,7\n2.5,\n3.5,\n4.5,\n", "y").y.tolist() == [1.5, 2.5, 3.5, 4.5]


def test_evenly_spaced_first_row_may_be_names(read):
    text = "900,902,904\n0.1,0.2,0.3\n0.4,0.1,0.5\n0.2,0.7,0.9\n"
    with pytest.raises(InputError, match=r"line 1.*--header or --no-header"):
        read(text)
    assert read(text, header=True).target == "904"


def test_row_names_as_r_writes_them(read):
    table = read('"a" "b" "y"\n"Fiat 1" 1.5 "say \\"no\\"" 2.5\n"Ford" NA "x" 3.5\n', "y")
    assert_array_equal(table.X, [[1.5, 0], [np.nan, 1]])
    assert table.columns[1].levels == ('say "no"', "x")


def test_header_that_lacks_a_name_is_not_taken_for_r(read):
    with pytest.raises(InputError, match="line 1 has 2 cells, but line 2 has 3"):
        read("a,y\n1.5,2,3\n2.5,4,5\n", "y")


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed(read, module):
    suffix = {gzip: "gz", bz2: "bz2", lzma: "xz"}[module]
    assert_clean(read(module.compress(CLEAN.encode()), name=f"t[1].csv.{suffix}"))
    assert_clean(read(module.compress(ARFF.encode()), name=f"t.arff.{suffix}"))
    with pytest.raises(InputError, match="cannot read"):
        read(module.compress(CLEAN.encode())[:-9], name=f"t.csv.{suffix}")


def test_zip_says_which_file_was_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("train.csv", CLEAN)
    table = read_table(tmp_path / "t.zip", "price")
    assert_clean(table)
    assert "'train.csv'" in table.notes[0]


def test_encoding_can_be_given(read):
    content = CLEAN.replace("price", "цена").encode("cp1251")
    assert_clean(read(content, "цена", encoding="cp1251"))
    for encoding in "utf-8", "utf-99":
        with pytest.raises(InputError, match="--encoding"):
            read(content, encoding=encoding)


def test_a_guessed_code_page_is_reported(read):
    text = CLEAN.replace("size", "вес")
    assert "cp1252; see --encoding" in read(text.encode("cp1251")).notes[0]
    assert read(text.encode("cp1251"), encoding="cp1251").notes == ()
    assert read(text.encode("utf-16")).notes == read(text).notes == ()


@pytest.mark.parametrize("options", [{}, {"drop": "day"}])
def test_totals_under_a_column_of_dates(read, options):
    rows = [f"2024-01-{day},{day}.5,{day % 3}.5\n" for day in range(10, 20)]
    with pytest.raises(InputError, match=r"line 12.*totals"):
        read("".join(["day,a,y\n", *rows, "Total,150,15\n"]), **options)


def test_amounts_in_two_units_are_refused(read):
    with pytest.raises(InputError, match=r"line 3.*'12%'"):
        read("a,y\n0.5,1\n12%,2\n0.25,3\n")


def test_thousands_commas_need_a_point_elsewhere(read):
    assert read('a,y\n"1,234",0.5\n567,1.5\n').X.ravel().tolist() == [1234, 567]
    with pytest.raises(InputError, match=r"line 2: '1,234'.*--decimal"):
        read('a,y\n"1,234",0\n567,1\n')


def test_missing_mark_is_matched_as_a_number(read):
    assert_clean(read(CLEAN.replace("\n,", "\n-999.0,"), missing=["-999"]))


def test_an_empty_column_keeps_its_number(read):
    table = read("1.5,,2.5,7\n2.5,,0.5,9\n0.5,,1.5,8\n", 3)
    assert table.y.tolist() == [2.5, 0.5, 1.5]


@pytest.mark.parametrize("delimiter", ",;\t ")
def test_random_numbers_come_back_bit_for_bit(read, delimiter):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(80, 4)) * 10.0 ** rng.integers(-9, 20, size=(80, 4))
    table = read("\n".join(delimiter.join(map(repr, row)) for row in data.tolist()))
    assert_array_equal(np.column_stack([table.X, table.y]), data)


def test_arff(read):
    assert_clean(read(ARFF, name="t.arff"))
    with pytest.raises(InputError, match="line 11"):
        read(ARFF + "1,Rome\n", name="t.arff")


def test_arff_in_all_of_wekas_forms(read):
    table = read(
        "@RELATION 'a b'\n@ATTRIBUTE\t'leg count'\tINTEGER [0,9] % a comment\n"
        '@attribute day date "yyyy-MM-dd HH:mm"\n@attribute said string\n'
        "@attribute y{ NA, 'b, 5%' }\n@DATA\n"
        "2.5, '1970-01-02 00:00', 'it\\'s', NA\n"
        '4\t? "no"  "b, 5%" % a comment\n'
        "{1 '1970-01-03 00:00', 2 no}\n",
        name="t.arff",
    )
    assert table.X.tolist() == [[2.5, 0], [4, 1], [0, 1]]
    assert [(c.name, c.levels) for c in table.columns] == [
        ("leg count", ()),
        ("said", ("it's", "no")),
    ]
    assert (table.classes, table.y.tolist()) == (("NA", "b, 5%"), [0, 1, 0])
    assert_array_equal(table.left_out[0].times, [86400, np.nan, 2 * 86400])


@pytest.mark.parametrize("row", ["1,Paris,2", "{7 1}", "1,Rome,2,{3}"])
def test_faulty_arff_row(read, row):
    with pytest.raises(InputError, match="line 11"):
        read(ARFF + row, name="t.arff")


def test_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.XLSX"
    sheet = book.create_sheet("data")
    for row in [["Prices"], [], ROWS[0]]:
        sheet.append(row)
    for size, city, price in ROWS[1:]:
        sheet.append([float(size) if size else None, city, float(price)])
    book.create_sheet("about").append(["A sheet of prose"])
    book.save(path)
    assert_clean(read_table(path, "price"))
    assert "sheet 'about'" in read_table(path, "price").notes[0]
    book.create_sheet("notes").append(["see", "data"])
    book.save(path)
    with pytest.raises(InputError, match=r"'data', 'notes'.*--sheet"):
        read_table(path, "price")
    assert_clean(read_table(path, "price", sheet="data"))
    assert_clean(read_table(path, "price", sheet=2, decimal=","))


def test_parquet(tmp_path):
    _, city, price = zip(*ROWS[1:], strict=True)
    data = {"size": [1.5, None, 0.25, 4], "city": city, "price": [float(p) for p in price]}
    pq.write_table(pa.table(data), tmp_path / "t.parquet")
    assert_clean(read_table(tmp_path / "t.parquet", "price"))


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.arff"])
def test_wrong_extension(read, name):
    with pytest.raises(InputError, match=f"{name}: (cannot read|line 1 does not fit)"):
        read(CLEAN, name=name)


def test_absent_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.csv", 1)


@pytest.mark.parametrize(("name", "content"), [("t.csv", CLEAN), ("t.arff", ARFF)])
@pytest.mark.parametrize(("what", "size"), [("rows", 4), ("cells", 12)])
def test_limits_are_exact(read, monkeypatch, name, content, what, size):
    monkeypatch.setitem(cells.LIMITS, what, size)
    assert_clean(read(content, name=name))
    monkeypatch.setitem(cells.LIMITS, what, size - 1)
    with pytest.raises(InputError, match=f"over the limit of {size - 1} {what}"):
        read(content, name=name)


def test_size_is_that_of_the_unpacked_file(read, monkeypatch):
    monkeypatch.setitem(cells.LIMITS, "bytes", 1000)
    with pytest.raises(InputError, match="over the limit of 1,000 bytes"):
        read(gzip.compress(100 * BODY.encode()), name="t.csv.gz")


def test_wide_file(read):
    data = np.random.default_rng(0).normal(size=(3, 2001)).round(3)
    table = read("\n".join(",".join(map(str, row)) for row in data))
    assert_array_equal(table.X, data[:, :-1])


def test_any_text_is_read_or_refused_with_a_message(read):
    pieces = [*"ay1,,;\t \n\n\n\"'%é", "2.5", "-999", "NA", "1,234", "2020", "2020-01-01", "inf"]
    rng = np.random.default_rng(0)
    for _ in range(300):
        with suppress(InputError):
            table = read("".join(rng.choice(pieces, rng.integers(30))))
            assert np.isfinite(table.y).all()


def test_summary(read):
    summary = json.loads(json.dumps(read("Prices\n" + CLEAN).summary(), allow_nan=False))
    assert [summary[key] for key in ("rows", "inputs", "Q", "missing")] == [4, 2, 2, 1]
    assert [c["mean"] for c in summary["columns"]] == [5.75 / 3, None, 1214.25 / 4]
    assert summary["notes"] == ["line 1 was skipped as a title"]
