"""`plugin-gen serve`: runs the server that a plugin carries, on any contract."""

import argparse
from pathlib import Path

from generator.core.errors import InputError
from generator.runtime.server import Server, time_limit
from generator.system.files import read_json


def run(args: argparse.Namespace) -> int:
    path = Path(args.contract).absolute()
    contract = read_json(path)
    try:
        timeout = time_limit(args.timeout)
    except ValueError as error:
        raise InputError(str(error)) from None
    try:
        if contract.get("contractVersion") != 1:
            raise ValueError("contractVersion is not 1")
        server = Server(contract, str(path.parent), timeout, is_catalogue=args.tools == "catalogue")
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError.at(path, f"not a contract that can be served: {cause}; run plugin-gen to write one") from None
    server.run()
    return 0
