"""The peer over HTTP: FastAPI and scikit-learn, as anyone would first write it."""

import io
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from fastapi import FastAPI, Request
from pydantic import BaseModel
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import DBSCAN, KMeans

from clumpd_kernels import Array

app = FastAPI()


class Rows(BaseModel):
    data: list[list[float]]


def _cluster(algorithm: str, points: Array, query: Any) -> dict[str, Any]:
    if algorithm == "dbscan":
        return {"labels": DBSCAN(float(query["eps"])).fit_predict(points).tolist()}
    if algorithm == "agglomerative":
        merges = linkage(points, "ward")
        labels = fcluster(merges, int(query["n_clusters"]), "maxclust")
        return {"labels": labels.tolist(), "merges": merges.tolist()}
    start = np.array([centre.split(",") for centre in query.getlist("init")], float)
    model = KMeans(len(start), init=start, max_iter=int(query["max_iter"]), tol=0).fit(points)
    return {"labels": model.labels_.tolist(), "centroids": model.cluster_centers_.tolist()}


@app.post("/json/{algorithm}", response_model=None)
def from_json(algorithm: str, rows: Rows, request: Request) -> dict[str, Any]:
    return _cluster(algorithm, np.array(rows.data), request.query_params)


@app.post("/parquet/{algorithm}", response_model=None)
async def from_parquet(algorithm: str, request: Request) -> dict[str, Any]:
    table = pq.read_table(io.BytesIO(await request.body()))
    return _cluster(algorithm, np.column_stack(table.columns), request.query_params)
