"""The `clumpd` command."""

import argparse
import sys
from typing import get_args

from pydantic import ValidationError

from clumpd import __version__
from clumpd.logs import configure_logging
from clumpd_kernels import BackendName


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="clumpd", description="Exact clustering over HTTP.")
    parser.add_argument("--version", action="version", version=f"clumpd {__version__}")
    serve = parser.add_subparsers(required=True, metavar="COMMAND").add_parser(
        "serve",
        help="run the service",
        epilog="Every setting is also an environment variable, CLUMPD_<NAME>.",
        argument_default=argparse.SUPPRESS,
    )
    serve.add_argument("--host", help="the address to listen on (default 127.0.0.1)")
    serve.add_argument("--port", help="the port to listen on (default 8000)")
    serve.add_argument(
        "--backend", choices=get_args(BackendName), help="auto takes CUDA where a device works"
    )
    serve.add_argument("--data-dir", help="for large uploads (default ~/.local/share/clumpd)")
    options = vars(parser.parse_args(argv))

    # Imported late: each child process imports this module, and has no use for the web framework.
    from clumpd.api.server import CannotStart, run_server
    from clumpd.api.settings import Settings

    configure_logging()
    try:
        run_server(Settings(**options))
    except ValidationError as error:
        faults = (f"CLUMPD_{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
        sys.exit(f"clumpd: {' '.join(faults)}")
    except CannotStart as error:
        sys.exit(f"clumpd: {error}")
