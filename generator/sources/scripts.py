"""A script's own help."""

from generator.config import Config, Source
from generator.core.values import Json
from generator.sources.running import help_text
from generator.system.cache import Trace


def read(source: Source, config: Config, trace: Trace) -> Json:
    return {"help": help_text(source, config, trace, source.command)}
