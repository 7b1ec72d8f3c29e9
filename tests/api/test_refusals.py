"""Bad input gets a short 4xx that names the cause, and the server goes on."""

import json

import pandas as pd
import pytest

from tests.server import Server, problem

PARQUET = pd.DataFrame({"x": [1.0, 2, 10], "y": [1.0, None, 3]}).to_parquet()
DATA = '"data": [[1, 2], [3, 4]]'


@pytest.mark.parametrize(
    ("path", "body", "status", "code", "says"),
    [
        ("kmeans?n_clusters=1", "[[1,2,3],[4]]", 422, "ragged_rows", "Row 1"),
        ("kmeans?n_clusters=1", '{"data": []}', 422, "empty_table", "no rows"),
        ("kmeans?n_clusters=1", "", 422, "no_table", '"file"'),
        ("kmeans?n_clusters=1", "[[1,2],[3,NaN]]", 422, "missing_value", "row 1"),
        ("kmeans?n_clusters=1", "[[1,null]]", 422, "missing_value", 'Column "1"'),
        ("kmeans?n_clusters=1", '[[1,"x"]]', 422, "not_a_number", 'text "x" in row 0'),
        ("kmeans?n_clusters=1", "[[1e200],[1]]", 422, "value_too_large", "too large to square"),
        ("kmeans?n_clusters=1", "[1e999]", 422, "missing_value", "infinite"),
        ("kmeans?n_clusters=1", "[[1,2],", 400, "invalid_json", "column 8"),
        ("kmeans?n_clusters=1", "a,b\n1,2\n", 415, "unsupported_format", "Parquet"),
        ("kmeans?n_clusters=1", PARQUET[:-20], 400, "invalid_parquet", "cut short"),
        ("kmeans?n_clusters=1", PARQUET, 422, "missing_value", 'Column "y" has 1 missing'),
        ("kmeans?n_clusters=3", "[1,2]", 422, "too_many_clusters", "only 2 rows"),
        ("agglomerative?n_clusters=3", "[1,2]", 422, "too_many_clusters", "only 2 rows"),
        ("kmeans", "[1,2]", 422, "missing_parameter", '"n_clusters" is required'),
        ("dbscan", "[1,2]", 422, "missing_parameter", '"eps" is required'),
        ("kmeans?n_cluster=2", "[1]", 422, "unknown_parameter", 'Did you mean "n_clusters"'),
        ("kmeans", f'{{{DATA}, "k": 2}}', 422, "unknown_parameter", 'mean "n_clusters"'),
        ("kmeans?n_clusters=0", "[1]", 422, "invalid_parameter", "a whole number from 1"),
        ("kmeans?n_clusters=1.5", "[1]", 422, "invalid_parameter", '"sqrt" or "auto"'),
        ("kmeans", f'{{{DATA}, "n_clusters": true}}', 422, "invalid_parameter", "whole number"),
        ("kmeans?init=nearest", "[1]", 422, "invalid_parameter", "k-means++"),
        ("kmeans?init=1,2", f"{{{DATA}}}", 422, "invalid_parameter", "the table has 2 features"),
        ("kmeans", f'{{{DATA}, "init": [[1,2],[3]]}}', 422, "invalid_parameter", "equal length"),
        ("kmeans", f'{{{DATA}, "init": [[1,null]]}}', 422, "invalid_parameter", "finite"),
        ("kmeans?init=1,2&n_clusters=1", "[1,2]", 422, "conflicting_parameter", "2 centres"),
        ("kmeans?n_clusters=auto", "[1,2]", 422, "too_many_clusters", "needs 3 rows"),
        ("kmeans?n_clusters=auto&max_clusters=1", "[1]", 422, "invalid_parameter", "max_clusters"),
        ("kmeans?n_clusters=auto&init=1,2", "[1,2]", 422, "conflicting_parameter", "2 centres"),
        ("kmeans?n_clusters=1&super_clusters=2", "[1,2]", 422, "too_many_clusters", "1 cluster to"),
        ("kmeans?n_clusters=1&metric=manhattan", "[1]", 422, "invalid_parameter", "'cosine'"),
        ("kmeans?n_clusters=1&metric=cosine", "[[0,0],[2,1],[1,3]]", 422, "zero_vector", "row 0"),
        ("kmeans?init=[[0,0]]&metric=cosine", "[[2,1]]", 422, "zero_vector", "init's centre 0"),
        (
            "kmeans?init=[[0,0]]&metric=haversine",
            "[[9,9],[91,0]]",
            422,
            "invalid_coordinate",
            "row 1",
        ),
        ("kmeans?n_clusters=1&metric=haversine", "[1]", 422, "invalid_parameter", "1 feature"),
        (
            "kmeans?init=0&metric=haversine&scale=standard",
            "[1]",
            422,
            "conflicting_parameter",
            "scale",
        ),
        ("kmeans?init=0&sample_weight=1,-1", "[1,2]", 422, "invalid_weight", "-1 in row 1"),
        ("kmeans?init=0&sample_weight=0,0", "[1,2]", 422, "invalid_weight", "all zeros"),
        ("kmeans?init=0&sample_weight=1,2,3", "[1,2]", 422, "invalid_weight", "3 numbers"),
        ("kmeans?init=0&sample_weight=y", PARQUET, 422, "invalid_weight", "missing value in row 1"),
        ("kmeans?init=0&sample_weight=Y", PARQUET, 422, "unknown_column", 'Did you mean "y"'),
        ("kmeans", f'{{{DATA}, "sample_weight": [[1]]}}', 422, "invalid_parameter", "each row"),
        ("kmeans?init=0&describe=x,y", PARQUET, 422, "no_numeric_column", "No column is left"),
        ("dbscan?eps=1&describe=1", '[[1,"x"]]', 422, "not_a_number", 'text "x" in row 0'),
        ("dbscan?eps=1&describe=1", "[[1,2],[3,-1.7e308]]", 422, "value_too_large", "row 1"),
        ("kmeans?init=1,1", f"{{{DATA}}}", 422, "invalid_parameter", "[[1, 1], [5, 4]]"),
        ("kmeans?init=random&init=farthest", "[1]", 422, "invalid_parameter", "init"),
        ("kmeans?supercluster=2", "[1]", 422, "unknown_parameter", '"super_linkage".'),
        ("dbscan?eps=1&columns=[]", "[1]", 422, "invalid_parameter", "names no column"),
        ("dbscan?eps=nan", "[1]", 422, "invalid_parameter", "finite"),
        ("dbscan?eps=0", "[1]", 422, "invalid_parameter", "greater than 0"),
        ("dbscan?eps=1&min_samples=1e30", "[1]", 422, "invalid_parameter", "min_samples"),
        ("dbscan?eps=1&eps=2", "[1]", 422, "conflicting_parameter", "as 1.0 and as 2.0"),
        ("dbscan?eps=1", f'{{{DATA}, "eps": 2}}', 422, "conflicting_parameter", "twice"),
        ("dbscan", f'{{{DATA}, "eps": 1, "eps": 2}}', 422, "conflicting_parameter", "twice"),
        ("dbscan?eps=1&metric=cityblock", "[1]", 422, "invalid_parameter", "euclidean"),
        ("dbscan?eps=1&columns=2", "[1]", 422, "unknown_column", 'The columns are "0"'),
        ("dbscan?eps=1&columns=[", "[1]", 422, "invalid_parameter", "columns"),
        ("agglomerative?linkage=median", "[1]", 422, "invalid_parameter", "'ward'"),
        (
            "agglomerative?n_clusters=1&distance_threshold=1",
            "[1]",
            422,
            "conflicting_parameter",
            "not both",
        ),
        ("k-means", "[1]", 404, "not_found", "/v1/kmeans"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_fault_is_named(server, path, body, status, code, says):
    assert says in problem(server.post(path, content=body), status, code)
    assert server.post("kmeans?n_clusters=1", json=[1, 3]).json()["centroids"] == [[2]]
    assert "Replacing" not in server.log


@pytest.mark.parametrize("text", ["x" * 10**6, "\x01" * 10**4, "\ud800", "𝄞" * 999], ids=len)
def test_an_error_never_echoes_much(server, text):
    for request in {text: 1}, {"linkage": text}, {"columns": [text] * 99}, {"data": [[text]]}:
        response = server.post("agglomerative", content=json.dumps({"data": [1], **request}))
        problem(response, 422, response.json()["code"])


@pytest.mark.parametrize(
    ("request_", "status", "code"),
    [
        ({"files": {"table": PARQUET}}, 422, "no_table"),
        ({"files": {"file": (None, "points.parquet")}}, 422, "no_table"),
        ({"files": {"min_samples": (None, "2")}}, 422, "no_table"),
        ({"files": [("file", PARQUET)] * 2}, 422, "conflicting_parameter"),
        ({"content": "x", "headers": {"content-type": "multipart/form-data"}}, 400, "bad_request"),
        (
            {"content": "x", "headers": {"content-type": "multipart/form-data; boundary=b"}},
            400,
            "bad_request",
        ),
    ],
)
def test_a_faulty_form_is_refused(server, request_, status, code):
    problem(server.post("dbscan?eps=1", **request_), status, code)


def test_a_form_that_is_cut_short_loses_no_parameter_in_silence(server):
    form = server.client.build_request("POST", "/", files={"file": b"[1]", "eps": (None, "2")})
    response = server.post(
        "dbscan?eps=1",
        content=form.read()[:-9],
        headers={"content-type": form.headers["content-type"]},
    )
    assert "cut short" in problem(response, 400, "bad_request")


def test_a_get_is_told_to_post(server):
    response = server.client.get("/v1/kmeans")
    assert "POST" in problem(response, 405, "method_not_allowed")
    assert response.headers["allow"] == "POST"


def test_input_past_a_limit_is_refused(tmp_path):
    with Server(tmp_path, max_upload_bytes=1000, max_cells=10) as server:
        for content in b" " * 1001, iter([b" " * 600] * 2):
            assert "1,000 bytes" in problem(
                server.post("kmeans", content=content), 413, "upload_too_large"
            )
        problem(server.post("kmeans", files={"file": b" " * 999}), 413, "upload_too_large")
        problem(server.post("dbscan?eps=1", json=[1] * 11), 413, "too_many_cells")
        assert server.post("dbscan?eps=1&columns=0", json=[[1, 2]] * 10).json()["n_core"] == 10
