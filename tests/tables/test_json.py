import json

import numpy as np
import pytest

from clumpd.errors import ClumpdError
from clumpd.tables import Selection, features_of, read_table

ROWS = [[1, -2.5], [3e-7, 4]]


def read(content, columns=None):
    table, parameters = read_table(
        memoryview(content if isinstance(content, bytes) else content.encode())
    )
    return features_of(table, Selection(columns)).values.tolist(), parameters


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROWS),
        json.dumps({"data": ROWS}),
        json.dumps({"data": ROWS}, indent="\t").replace("\n", "\r\n") + "\r\n",
        "\ufeff \n" + json.dumps({"data": ROWS}),
        '{"d\\u0061ta": [[1.0, -25E-1], [0.0000003, 4]]}',
        json.dumps({"data": ROWS})[:-1] + f', "data": {ROWS}}}',
    ],
)
def test_the_same_rows_are_read_however_they_are_written(content):
    assert read(content) == (ROWS, [])


def test_numbers_are_the_nearest_float64():
    values = np.random.default_rng(0).normal(size=(500, 3)) * 10.0 ** np.arange(-200, 201, 200)
    assert read(json.dumps(values.tolist()))[0] == values.tolist()
    for whole in 2**53 + 1, 2**64 - 1, 10**23:
        assert read(f"[{whole}]")[0] == [[float(whole)]]


def test_a_flat_list_is_one_column():
    assert read("[3, 1.5]")[0] == [[3], [1.5]]


def test_parameters_stand_on_either_side_of_the_data_and_may_hold_brackets():
    parameters = [("init", [[0, 0], [1, 1]]), ("note", "[[")]
    assert read(json.dumps({"init": parameters[0][1], "data": ROWS, "note": "[["})) == (
        ROWS,
        parameters,
    )


def test_escaped_brackets_in_a_parameter_do_not_change_the_shape():
    assert read('{"data": [[1, 2]], "columns": "\\u005b0]"}') == ([[1, 2]], [("columns", "[0]")])


def test_text_in_a_column_that_is_not_chosen_does_no_harm():
    assert read('[["Oslo", 59.9, 10.7], [null, 1, 2]]', ["2", "1"])[0] == [[10.7, 59.9], [2, 1]]


@pytest.mark.parametrize(
    ("content", "code", "says"),
    [
        ("[[1,2,3],[4]]", "ragged_rows", "Row 1 has 1 value, but row 0 has 3"),
        ("[[1,2],[3],[4,5,6]]", "ragged_rows", "Row 1"),
        ("[[1,2],[3,[4]]]", "not_a_number", 'Column "1" has a list in row 1'),
        ("[[1,2],[[3,4],[]]]", "not_a_number", "row 1"),
        ("[[[1,2]],[[3,4]]]", "not_a_number", "row 0"),
        ("[1,[2]]", "not_a_number", "row 1"),
        ("[[1],2]", "not_a_table", "Row 1 is 2"),
        ('[[1,2],[3,"4"]]', "not_a_number", 'Column "1" has the text "4" in row 1'),
        ("[[1,true]]", "not_a_number", "true in row 0"),
        ('[{"x":1}]', "not_a_table", "Row 0 is an object"),
        ("[]", "empty_table", "no rows"),
        ("[[],[]]", "empty_table", "no columns"),
        ('{"data":7}', "not_a_table", "array of rows"),
        ('{"rows":[1]}', "no_table", '"rows"'),
        ('{"data":[1],"data":[2]}', "conflicting_parameter", "twice"),
        ("[[1,2],[3,", "invalid_json", "line 1 column 11"),
        ("[1]\n[2]", "invalid_json", "line 2"),
        (b'["\xff"]', "invalid_json", "utf-8"),
        pytest.param("[" * 100_000, "invalid_json", "nested too deeply", id="deep"),
        ("x,y\n1,2", "unsupported_format", "neither Parquet nor JSON"),
    ],
)
def test_a_fault_is_named(content, code, says):
    with pytest.raises(ClumpdError, match=says) as refused:
        read(content)
    assert refused.value.code == code
