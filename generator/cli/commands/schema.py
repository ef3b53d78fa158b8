"""`plugin-gen schema`."""

from argparse import Namespace

from generator.cli import output
from generator.core.resources import SPEC
from generator.system.files import read_json


def run(args: Namespace) -> int:
    output.as_json(read_json(SPEC / f"{args.name}.schema.json"))
    return 0
