import csv

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from annotate.text.spreadsheet import cell, cell_text, table_lines


@given(st.text("='+-@ a,\";\n").map(str.strip).filter(bool))
def test_any_text_is_no_formula_and_comes_back(text):
    ((parsed,),) = csv.reader([cell(text)])
    assert not parsed.lstrip().startswith(tuple("=+-@"))
    assert cell_text(parsed) == text


def test_numbers_stay_numbers(tmp_path):
    (tmp_path / "t.csv").write_text(
        "".join(table_lines(["abcde", [-1.5, np.float64(-2), np.nan, None, np.True_]]))
    )
    assert (tmp_path / "t.csv").read_text() == "a,b,c,d,e\n-1.5,-2.0,,,true\n"
