from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from interplay.cli.options import ReadSettings
from interplay.cli.output import MessageLog
from interplay.cli.reading import open_data

CLEAN = """\
city,zip,income,start,owner,y
Zürich,01234,1234.5,2024-01-31,true,1
Genève,90210,-20.25,2024-02-03,false,0
Zürich,00501,,2023-12-01,true,1
"""
EUROPEAN = """\
city;zip;income;start;owner;y
Zürich;01234;1.234,50;31.01.2024;TRUE;1
Genève;90210;\u221220,25;03.02.2024;FALSE;0
Zürich;00501;#N/A;01.12.2023;TRUE;1
"""
AMERICAN = """\
city, zip, income, start, owner, y
Zürich, 01234, "$1,234.50", 1/31/2024, True, 1.0
Genève, 90210, ($20.25), 2/3/2024, False, 0.0
Zürich, 00501, n/a, 12/1/2023, True, 1.0
"""
EXPECTED = {
    "city": ["Zürich", "Genève", "Zürich"],
    "zip": ["01234", "90210", "00501"],
    "income": [1234.5, -20.25, None],
    "start": list(pd.to_datetime(["2024-01-31", "2024-02-03", "2023-12-01"])),
    "owner": [True, False, True],
    "y": [1, 0, 1],
}


def columns(path, log=None, **settings):
    source = open_data(Path(path), ["y"], ReadSettings(**settings), MessageLog() if log is None else log)
    return {name: [None if pd.isna(v) else v for v in source.column(name)] for name in source.names}


def read(text, saved_as="utf-8", **settings):
    Path("data.csv").write_bytes(text.encode(saved_as))
    return columns("data.csv", **settings)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        EUROPEAN,
        AMERICAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\r\n") + ",,,,,,\r\n",
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("2024-01-31", "31 Jan 2024").replace("2024-02-03", "2024/02/03"),
        CLEAN.replace("ü", "u\u0308", 1),
        CLEAN + "Total,,1214.25,,,2\nSource: the bank\n",
        CLEAN.replace("true,1\n", "true,1\ncity,zip,income,start,owner,y\n-,-,-,-,,\n", 1),
        "Loans, 2024\nTarget,y\n\n" + CLEAN,
        "sep=;\n" + EUROPEAN,
        CLEAN.replace("\n", "\0\0\n"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-32", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(encoding):
    assert read(CLEAN, encoding) == EXPECTED


@pytest.mark.parametrize("n_repeats", [1, 500])
@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(
    ("name", "levels", "code_page"),
    [
        ("Größe", ["München", "Köln", "Düsseldorf", "Gießen"], "cp1252"),
        ("région", ["Île-de-France", "Côte d'Azur", "Isère"], "cp1252"),
        ("miejscowość", ["Łódź", "Kraków", "Gdańsk", "Białystok"], "cp1250"),
        ("cidade", ["São Paulo", "Simões", "Évora"], "cp1252"),
        ("linn", ["Võru", "Pärnu"], "cp1252"),
        ("πόλη", ["Αθήνα", "Πάτρα", "Βόλος"], "cp1253"),
        ("城市", ["北京", "上海", "广州"], "gb18030"),
        ("도시", ["서울", "부산", "인천"], "cp949"),
        ("город", ["Москва", "Казань", "Пермь", "Омск"], "cp1251"),
        ("都市", ["東京", "大阪", "さっぽろ", "ナゴヤ"], "cp932"),
    ],
)
def test_names_and_levels_in_other_languages(name, levels, code_page, separator, n_repeats):
    text = f"{name}{separator}y\n" + "".join(f"{level}{separator}1\n" for level in levels * n_repeats)
    for encoding in (code_page, "utf-8", "utf-16", "utf-16-le", "utf-16-be"):
        assert read(text, encoding).get(name) == levels * n_repeats, encoding


@pytest.mark.parametrize("word", ["Genève", "Größe", "São", "año", "Tromsø", "Élan", "Ñandú", "°C", "m²"])
@pytest.mark.parametrize("n_plain", [1, 3000])
def test_one_western_word_is_read_as_cp1252(word, n_plain):
    assert read("a,y\n" + "x,1\n" * n_plain + f"{word},0\n", "cp1252")["a"][-1] == word


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a,y\n"x;z;w",1\n"p;q;r",2\n', {"a": ["x;z;w", "p;q;r"], "y": [1, 2]}),
        ("a,y\nx|z,1\np|q,2\n", {"a": ["x|z", "p|q"], "y": [1, 2]}),
        ("a, kg;y\n1,5;1\n2,5;0\n", {"a, kg": [1.5, 2.5], "y": [1, 0]}),
        ("Loans, 2024\n\na;y\n1,5;2,5\n3,5;4,5\n", {"a": [1.5, 3.5], "y": [2.5, 4.5]}),
        ("a|y\nx, z|1\np, q|2\n", {"a": ["x, z", "p, q"], "y": [1, 2]}),
    ],
)
def test_the_separator_is_told_from_marks_within_the_values(text, expected):
    assert read(text) == expected


def test_a_guessed_encoding_is_said_and_a_stated_one_is_obeyed():
    log = MessageLog()
    read(CLEAN, "cp1252", log=log)
    assert "'Zürich'" in log[0] and "--encoding" in log[0]
    assert read(CLEAN, "cp850", encoding="cp850") == EXPECTED


def test_a_workbook_with_a_cover_sheet_and_a_title():
    with pd.ExcelWriter("data.xlsx") as book:
        pd.DataFrame({"read me": ["log"]}).to_excel(book, sheet_name="cover", index=False)
        pd.DataFrame(EXPECTED).to_excel(book, sheet_name="loans", index=False, startrow=2, startcol=1)
        book.sheets["loans"]["A1"] = "Loans"
    assert columns("data.xlsx") == EXPECTED
    assert columns("data.xlsx", sheet="cover", header_line=1) == {"read me": ["log"]}


def test_stored_numbers_are_not_read_by_the_decimal_mark_of_text_cells():
    pd.DataFrame({"x": [1.234, "2,5"], "y": [1.234, 5.678]}).to_excel("data.xlsx", index=False)
    assert columns("data.xlsx") == {"x": [1.234, 2.5], "y": [1.234, 5.678]}


def test_parquet_keeps_its_types():
    frame = pd.DataFrame({"x": [Decimal("0.30")], "day": [date(2024, 1, 2)], "y": ["NA"]}, index=[7])
    frame.to_parquet("data.parquet")
    assert columns("data.parquet") == {"x": [0.3], "day": [pd.Timestamp("2024-01-02")], "y": ["NA"]}


def test_numbers_are_read_to_the_last_bit():
    values = np.random.default_rng(0).normal(size=200).tolist()
    assert read("y\n" + "\n".join(map(repr, values)))["y"] == values


@pytest.mark.parametrize(
    ("text", "message", "settings", "values"),
    [
        ("x;y\n5;a\n1.234;b\n", r"line 3.*'1.234'.*--decimal", {"decimal": ","}, [5, 1234]),
        ('x,y\n"1,234",a\n', r"line 2.*'1,234'.*--decimal", {"decimal": "."}, [1234]),
        (
            "x,y\n01/02/2024,a\n",
            r"line 2.*'01/02/2024'.*--date-order",
            {"date_order": "dmy"},
            [pd.Timestamp("2024-02-01")],
        ),
        ("x,y\n1,a\n\n2,a\nn.d.,b\n", r"line 5.*'n.d.'.*--missing", {"missing": ("n.d.",)}, [1, 2, None]),
        ("x,y\n1,a\n2,a\n3+,b\n", r"line 4.*'3\+'.*--categorical", {"categorical": ("x",)}, ["1", "2", "3+"]),
        ("x,y\n1,a\n2,5,b\n3,c\n", r"line 3.*3 fields.*--skip-line 3", {"skip_lines": (3,)}, [1, 3]),
    ],
)
def test_what_is_ambiguous_names_the_line_the_value_and_the_option(text, message, settings, values):
    with pytest.raises(ValueError, match=message):
        read(text)
    assert read(text, **settings)["x"] == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("x,x,y\n1,2,3\n", "several columns are named 'x'"),
        ("x;y\n1,5;a\n2.5;b\n", "line 2.*decimal mark"),
        ("x,y\n31/01/2024,a\n30/01/2024,a\n01/31/2024,b\n", "line 4.*'01/31/2024'"),
        ("x,y\n2024-02-30,a\n", "line 2.*not a date"),
    ],
)
def test_faulty_files_are_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_other_columns_settle_the_decimal_mark():
    assert read("x;y\n1.234;0,5\n")["x"] == [1234]


def test_na_is_a_level_unless_the_file_uses_it_for_gaps():
    log = MessageLog()
    assert read("x,y\nNA,1\nNone,\nEU,3\n", log=log)["x"] == ["NA", "None", "EU"]
    assert read("x,y\nNA,1\nNone,NA\nEU,3\n", log=log)["x"] == [None, "None", "EU"]
    assert "'NA' in column 'x' was read as a level" in log[0]
    assert "'NA' in column 'x' was read as missing" in log[-1]
    assert read("x,y\nNA,1\nEU,NA\n", categorical=("x",))["x"] == ["NA", "EU"]


def test_a_stated_marker_may_be_a_number():
    assert read("y\n-999.0\n-999\n1.5\n", missing=("-999",))["y"] == [None, None, 1.5]


def test_a_cell_that_repeats_a_name_does_not_make_its_line_the_header():
    assert read(",flag,y\n0,y,1\n1,n,2\n")["y"] == [1, 2]


def test_a_guess_that_garbles_the_models_levels_or_names_stops():
    Path("data.csv").write_bytes("tipo,y\ncafé,1\nthé,2\n".encode("cp850"))
    with pytest.raises(ValueError, match=r"for 'café'. Pass --encoding cp850"):
        open_data(Path("data.csv"), ["y"], ReadSettings(), MessageLog()).levels("tipo", ["café", "thé"])
    Path("data.csv").write_bytes("café,y\n1,1\n2,2\n".encode("cp850"))
    with pytest.raises(ValueError, match=r"for 'café'. Pass --encoding cp850"):
        open_data(Path("data.csv"), ["y", "café"], ReadSettings(), MessageLog())


def test_a_level_that_is_merely_new_is_no_sign_of_a_wrong_guess():
    Path("data.csv").write_bytes(CLEAN.encode("cp1252"))
    data = open_data(Path("data.csv"), ["y"], ReadSettings(), MessageLog())
    assert data.levels("city", ["Zürich", "Köln"]).tolist() == EXPECTED["city"]
