"""A file without a header loses no row, and one with a header gains none."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from interplay.cli.options import ReadSettings
from interplay.cli.output import MessageLog
from interplay.cli.reading import open_data

NUMBERS = "1.5,20,0.25\n2.5,30,0.5\n0.5,10,0.75\n"
LEVELS = "north,own\nsouth,rent\nnorth,rent\nsouth,own\n"


def opened(text, expected=(), **settings):
    Path("data.csv").write_text(text, encoding="utf-8")
    return open_data(Path("data.csv"), expected, ReadSettings(**settings), MessageLog())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NUMBERS, []),
        (NUMBERS, ["column3"]),
        (NUMBERS, ["age", "income", "y"]),
        (NUMBERS, ["30"]),
        (NUMBERS * 2, []),
        (NUMBERS.replace(",", ";").replace(".", ","), []),
        (NUMBERS.replace(",", "\t"), []),
        ("1.25,,\n" + NUMBERS, []),
        ("NA,15,?\n" + NUMBERS, []),
        (LEVELS, []),
        (LEVELS, ["rent"]),
        ("Ann,2024-01-31,true\nBob,2024-02-01,false\nEve,2024-03-01,true\n", []),
        ("east,3\nnorth,1\nnorth,5\n", []),
    ],
)
def test_every_line_is_a_row_where_the_first_is_like_the_rest(text, expected):
    data = opened(text, expected)
    assert data.names[:2] == ["column1", "column2"]
    assert data.n_rows == text.count("\n")


@pytest.mark.parametrize(
    ("header", "body", "expected"),
    [
        ("a,b,c", NUMBERS, []),
        ("0,1,2", NUMBERS, []),
        ("size,2023,2024", NUMBERS, []),
        ("2022,2023,2024", NUMBERS, ["2024"]),
        ("region,tenure", LEVELS, []),
        ("region,own", LEVELS, ["own"]),
    ],
)
def test_a_line_unlike_the_rest_is_the_header(header, body, expected):
    data = opened(f"{header}\n{body}", expected)
    assert data.names == header.split(",")
    assert data.n_rows == body.count("\n")


@pytest.mark.parametrize(
    "text",
    ["400,410,420\n" + NUMBERS, "1.25,n.d.,0.3\n" + NUMBERS, "0,1,2\n1,0,0\n2,2,1\n", "a,b\nc,d\ne,f\n"],
)
def test_a_line_that_may_be_either_needs_an_option(text):
    with pytest.raises(ValueError, match=r"line 1 .* --header-line 1 or --no-header"):
        opened(text)
    assert opened(text, no_header=True).n_rows == text.count("\n")
    assert opened(text, header_line=1).n_rows == text.count("\n") - 1


def test_a_workbook_with_a_title_and_an_empty_column():
    frame = pd.DataFrame([[1.5, None, 3, 2], [2.5, None, 1, 4], [0.5, None, 2, 1]])
    with pd.ExcelWriter("data.xlsx") as book:
        frame.to_excel(book, index=False, header=False, startrow=2, startcol=1)
        book.sheets["Sheet1"]["A1"] = "Loans"
    data = open_data(Path("data.xlsx"), [], ReadSettings(), MessageLog())
    assert data.names == ["column2", "column3", "column4", "column5"]
    assert data.column("column2").tolist() == [1.5, 2.5, 0.5]


def test_a_short_line_is_refused():
    with pytest.raises(ValueError, match=r"line 1 .* has 2 fields, but line 2 has 3"):
        opened("1,15\n" + NUMBERS)


@pytest.mark.parametrize("names", [None, ["b", "a"]])
def test_columns_reach_a_model_by_position(names, table, failure):
    X = np.random.default_rng(0).normal(size=(30, 2))
    y = X @ [3, -1]
    joblib.dump(LinearRegression().fit(X if names is None else pd.DataFrame(X, columns=names), y), "m.pkl")
    np.savetxt("data.csv", np.column_stack([y, X]), delimiter=",")
    found = table("shapley data.csv --model m.pkl --trust --response column1")
    values = found.pivot(index="row", columns="feature", values="shapley")[names or ["column2", "column3"]]
    np.testing.assert_allclose(values, (X - X.mean(axis=0)) * [3, -1], atol=1e-9)
    assert "offers 3" in failure("shapley data.csv --model m.pkl --trust")
    assert "contradicts" in failure("shapley data.csv --model m.pkl --trust --no-header --header-line 1")
