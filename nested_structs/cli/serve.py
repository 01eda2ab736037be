"""`nested-structs serve`: a model as an HTTP service, with a page."""

import argparse
import logging
import os
import re
from importlib.util import find_spec
from typing import Any

from nested_structs.cli.allennlp.options import add_pipeline_options, make_spec
from nested_structs.errors import InputError
from nested_structs.files import read_text

logger = logging.getLogger(__name__)

TOKEN_VARIABLE = "NESTED_STRUCTS_TOKEN"
# oneDNN, and torch above it, each keep a kernel for the last 1,024 shapes. Requests seldom repeat a
# shape, so that would be some 200 MB, gathered over minutes, for no gain.
_KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "64"}


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "serve",
        description="Serve a model over HTTP: POST /predict for programs, and a page for people.",
    )
    parser.add_argument(
        "model", metavar="MODEL", help="an archive, a run folder, builtin:NAME or hf://OWNER/NAME"
    )
    parser.add_argument(
        "--host", default="127.0.0.1", help="0.0.0.0 lets other machines in (default: %(default)s)"
    )
    parser.add_argument(
        "--port", type=int, default=8000, help="0 takes any free port (default: %(default)s)"
    )
    parser.add_argument(
        "--allow-host",
        metavar="NAME",
        action="append",
        default=[],
        help="also answer to this name, such as a proxy's; may be repeated",
    )
    token = parser.add_mutually_exclusive_group()
    token.add_argument(
        "--token-file",
        metavar="FILE",
        help=f"require the token in this file (default: ${TOKEN_VARIABLE}, if it is set)",
    )
    token.add_argument("--token", help="require this token, which other users can see in `ps`")
    parser.add_argument(
        "--max-body-bytes",
        metavar="N",
        type=int,
        default=10_000_000,
        help="refuse a larger request with 413 (default: %(default)s)",
    )
    parser.add_argument(
        "--max-queue",
        metavar="N",
        type=int,
        default=128,
        help="while N requests are unanswered, refuse more with 503 (default: %(default)s)",
    )
    add_pipeline_options(parser.add_argument_group("the model, as in `allennlp predict`"))
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if not 0 <= args.port < 2**16:
        raise InputError("--port must be from 0 to 65535")
    if min(args.max_body_bytes, args.max_queue) < 1:
        raise InputError("--max-body-bytes and --max-queue must be at least 1")
    if not all(map(find_spec, ("fastapi", "uvicorn"))):
        raise InputError(
            "serve needs FastAPI and uvicorn; run: pip install 'nested_structs[serve]'"
        )
    from nested_structs.serving.http import server
    from nested_structs.serving.http.gate import Gate, parse_host

    token, spec = _read_token(args), make_spec(args, args.model)
    with server.listen(args.host, args.port) as listener:
        gate = Gate(args.max_body_bytes, args.max_queue, token)
        if args.allow_host or (token is None and server.is_loopback(listener)):
            own_name = {args.host} - {"127.0.0.1", "localhost"}  # Their other ports are not ours.
            gate.hosts = frozenset(map(parse_host, [*own_name, *args.allow_host]))
        if token is None and not server.is_loopback(listener):
            logger.warning(
                "warning: anyone who can reach this machine can use the model. "
                "To require a token, set %s or pass --token-file.",
                TOKEN_VARIABLE,
            )
        for variable, kernels in _KERNEL_CACHES.items():
            os.environ.setdefault(variable, kernels)
        pipeline = spec.load()
        from nested_structs.serving.http.app import create_app
        from nested_structs.serving.http.card import create_card

        card = create_card([args.model, *args.then], pipeline)
        server.run(create_app(pipeline, card, gate), listener, card.name)


def _read_token(args: argparse.Namespace) -> str | None:
    """Reads the token. An empty one is refused: whoever gave it meant the server to be closed."""
    if args.token_file is not None:
        source, token = args.token_file, read_text(args.token_file)
    elif args.token is not None:
        source, token = "--token", args.token
    elif TOKEN_VARIABLE in os.environ:
        source, token = TOKEN_VARIABLE, os.environ[TOKEN_VARIABLE]
    else:
        return None
    if not re.fullmatch("[!-~]+", token.strip()):
        raise InputError(f"{source}: a token must be one word of ASCII letters, digits or signs")
    return token.strip()
