"""Finds a package's public modules and what each exports, and chooses one public name for each definition."""

import re
from typing import NamedTuple

from generator.core.values import Json
from generator.sources.api.form import is_private
from generator.sources.api.names import Names, Target

# Only what a test runner collects: `django.test`, `aiohttp.test_utils` and `django.contrib.admin.tests` are API.
_TESTS = re.compile(r"\.conftest$|\.tests\.(.*\.)?test_")


class PublicModule(NamedTuple):
    real: str  # the module's own name, which differs if it is a private one under a public name
    exports: dict[str, str]  # the "module:name" that each name stands for
    unlisted: list[str]  # the other names that it binds, with "*" if they cannot all be told


def public_modules(names: Names) -> dict[str, PublicModule]:
    package = names.package
    inner = {module: module[len(package.name) :] for module in package.files}
    included = [module for module in inner if not (package.hides_module(module) or _TESTS.search(inner[module]))]
    package.read(included)
    public_names = dict.fromkeys([package.name, *(module for module in included if not is_private(inner[module]))])

    def bound(public: str, real: str) -> Json:
        return _bound(names, public, real)

    modules = {}
    pending = [(module, module) for module in public_names]
    seen = set(public_names)
    for public, real in pending:
        found = package.trace.step(bound, public, real)
        exports = dict(found["exports"])
        for name, module in found["modules"].items():
            if module not in seen:  # a private module under a public name
                seen.add(module)
                pending.append((f"{public}.{name}", module))
                del exports[name]
        modules[public] = PublicModule(real, exports, found["unlisted"])
    return modules


def homes_of(modules: dict[str, PublicModule]) -> dict[str, str]:
    """Choose each definition's public name: the one with the fewest dots, wherever the definition itself is."""
    candidates = sorted(
        (public.count("."), not path.endswith(f":{name}"), f"{public}.{name}", path)
        for public, module in modules.items()
        for name, path in module.exports.items()
        if not path.endswith(":")
    )
    homes = {path: home for _, _, home, path in reversed(candidates)}
    return homes | {f"{module.real}:": public for public, module in reversed(modules.items())}


def _bound(names: Names, public: str, real: str) -> Json:
    """Return a module's `exports`, those of them that are readable `modules`, and its `unlisted` names."""
    package = names.package
    exports, modules = {}, {}
    for name in sorted(names.exports(real)):
        target = names.member(real, name) or Target(real, name)
        # A submodule has a section of its own, unless it is excluded.
        if not (package.hides_symbol(f"{public}.{name}") or target.path == f"{public}.{name}:"):
            exports[name] = target.path
            if not target.name and names.is_ours(target.module) and package.layers(target.module):
                modules[name] = target.module
    unlisted = []
    for layer in package.layers(real) or ():
        unlisted += [name for name in layer["names"] if name[0] != "_" and (name in modules or name not in exports)]
        if layer["stars"] or layer["lazy"] is not None or "?" in (layer["listed"] or ()):
            unlisted.append("*")
    return {"exports": exports, "modules": modules, "unlisted": unlisted}
