"""Who may send jobs. This runs before the body is read."""

import hmac
import ipaddress
from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from clumpd.api.problems import Refusal
from clumpd.api.settings import Settings

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def guard(settings: Settings) -> Callable[..., Awaitable[None]]:
    keys = [key.encode() for key in settings.keys]

    async def require_key(bearer: _Bearer) -> None:
        sent = bearer.credentials.encode("latin-1") if bearer else b""
        if not sum(hmac.compare_digest(sent, key) for key in keys):
            raise Refusal(401, "unauthorized", "Send a valid key as Authorization: Bearer <key>.")

    async def refuse_web_pages(request: Request) -> None:
        """Without this, any page open in a browser could post here, or rebind its name to us."""
        host, origin = request.headers.get("host", "localhost"), request.headers.get("origin")
        if origin is not None and origin.partition("://")[2] != host:
            raise Refusal(403, "foreign_origin", "Requests from other sites need CLUMPD_API_KEYS.")
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if is_loopback(settings.host) and not is_loopback(name):
            raise Refusal(403, "foreign_host", "A Host other than localhost needs CLUMPD_API_KEYS.")

    return require_key if keys else refuse_web_pages
