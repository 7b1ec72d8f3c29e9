"""The application and its health routes."""

from typing import Literal

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from clumpd import __version__
from clumpd.api import openapi, problems
from clumpd.api.clustering import clustering_routes
from clumpd.api.settings import Settings
from clumpd.jobs.local import LocalJobs

_DESCRIPTION = """
Exact clustering on CUDA or NumPy. Send a table as JSON rows or as a Parquet file, with parameters
in the JSON body, in form fields or in the query string.
"""


class Live(BaseModel):
    status: Literal["live"]


class Ready(BaseModel):
    status: Literal["ready"]
    backend: str
    device: str


def create_app(settings: Settings, jobs: LocalJobs) -> FastAPI:
    app = FastAPI(title="clumpd", version=__version__, description=_DESCRIPTION)
    problems.answer_errors(app)
    app.include_router(clustering_routes(settings, jobs))

    @app.get("/health/live", tags=["health"])
    async def live() -> Live:
        """The server answers."""
        return Live(status="live")

    @app.get("/health/ready", tags=["health"], responses=openapi.problem_responses(503))
    async def ready() -> Ready:
        """A worker has passed its self-check."""
        if (device := jobs.device) is None:
            raise problems.Refusal(503, "not_ready", "The worker is restarting.", retry_after_s=1)
        return Ready(status="ready", **device._asdict())

    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

    return app
