"""Reads a public API: a Python package's through griffe, or the report that a command prints."""

from generator.config import Config, Source
from generator.core.errors import InputError
from generator.core.values import Json
from generator.system.cache import Trace


def read(source: Source, config: Config, trace: Trace) -> Json:
    """`symbols` maps each public name to its signature and the hash of its text; `sections` is the page."""
    if source.command:
        from generator.sources.api import report

        return report.read(source, config, trace)

    from generator.sources.api import link, modules

    package = modules.Package(source, config, trace)
    try:
        linked = link.link(package)
    except RecursionError:
        cause = "a chain of imports, aliases or base classes is longer than Python's recursion limit; shorten it"
        raise InputError.at(config.file, f"{source.label}: {cause}") from None
    package.save()
    return linked
