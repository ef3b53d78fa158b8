"""Wires a plugin to its targets: manifests, hooks, servers, compiled skills and the runtime. Writes nothing."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence

from generator.bundle.model import Bundle
from generator.core.errors import InputError, Message, Refused
from generator.core.marks import mark
from generator.core.resources import PACKAGE
from generator.core.values import Json, json_text
from generator.harnesses import authored, hooks, inventory, layouts, own_server, relays, requirements, servers, skills
from generator.harnesses import targets as definitions
from generator.harnesses.layouts import Wiring
from generator.harnesses.routes import routes_for
from generator.harnesses.targets import Target
from generator.harnesses.verdict import BEST_EFFORT, Outcome, judge, with_bypass
from generator.render.templates import Templates
from generator.system.files import read_text

ROUTES = "runtime/routes.json"
_NAMED = 5
_LAYOUTS = {"plugin": layouts.plugin, "extension": layouts.extension, "shim": layouts.shim}


def wire(
    bundle: Bundle,
    targets: Sequence[str | Target],
    tools: Sequence[Json],
    server: str,
    templates: Templates,
    variables: Sequence[str] = (),
    listing: str = "auto",
) -> Wiring:
    """Returns every target's files.

    `variables` are the names in the environment that the verbs read, and `listing` is the config's `tools`.
    """
    by_name = {target.name: target for target in map(definitions.load, targets)}
    # The order is fixed, with the target that may take the default files before those that must shut them out.
    listed = sorted(by_name.values(), key=lambda target: (target.plugin.default_hooks != "added", target.name))
    wanted = requirements.checked(bundle)
    # A skill that no requirement names stops nothing, and Claude Code asks less of one than the format does.
    only_syntax = all(target.plugin.lenient_skills for target in listed)
    notices = [fault for path in skills.paths(bundle) for fault in skills.problems(bundle, path, only_syntax)]
    own, errors, advice = own_server.register(bundle, listed, server, tools, variables, listing)
    notices += advice
    if not wanted and not own and not errors and all(_is_complete(bundle, target) for target in listed):
        notices += authored.manifest_faults(bundle)
        notices += [fault for target in listed for fault in _authored_faults(bundle, target)]
        return Wiring({}, {}, list(dict.fromkeys(notices)))
    outcomes = [judge(requirement, target) for target in listed for requirement in wanted]
    if refused := [outcome.refusal for outcome in outcomes if outcome.verdict == "REFUSE"]:
        raise Refused(*(Message(bundle.folder / bundle.manifest_path, text) for text in refused))
    notices += [Message(None, outcome.shortfall) for outcome in outcomes if outcome.verdict != "SATISFY"]

    files: dict[str, str] = {}
    manifests: dict[str, Json] = {}
    routes_json = {}
    errors += authored.manifest_faults(bundle)
    for target in listed:
        reached = [outcome for outcome in outcomes if outcome.target is target]
        routes = routes_for([outcome.requirement for outcome in reached if outcome.hooked], target)
        routes_json[target.name] = {route.name: route.as_json() for route in routes}
        try:
            laid_out = _LAYOUTS[target.plugin.format](layouts.Job(bundle, target, routes, own, templates, set(files)))
            files |= laid_out.files | _compiled_skills(bundle, target, reached, templates)
            manifests |= laid_out.manifests
            notices += laid_out.notices
        except InputError as error:
            errors += error.messages
    if errors:
        raise InputError(*dict.fromkeys(errors))
    if any(routes_json.values()):
        files[ROUTES] = json_text({"description": mark(ROUTES), "plugin": bundle.name, "targets": routes_json})
        files |= _runtime(["dispatch", "dispatcher"], templates)
    for module, table_path in (("relay", relays.table_path), ("launch", servers.table_path)):
        if any(table_path(target) in files for target in listed):
            files |= _runtime(["dispatch", module], templates)
    if own:
        files |= _runtime(["serve"], templates)
    generated = bundle._replace(
        generated=dict.fromkeys([*files, *manifests], ""),
        read=lambda path: files[path].encode() if path in files else bundle.read(path),
    )
    bypassed = [with_bypass(outcome) for outcome in outcomes if hooks.has_bypass(generated, outcome.target)]
    notices += [Message(None, outcome.shortfall) for outcome in bypassed if outcome.has_bypass]
    notices += [notice for target in listed for notice in _lost_parts(generated, target)]
    return Wiring(files, manifests, list(dict.fromkeys(notices)))


def _is_complete(bundle: Bundle, target: Target) -> bool:
    """Returns whether the author wrote the target's manifest, and it does not name a file that gen must supply."""
    if not (manifest := authored.manifest_for(bundle, target)):
        return False
    named = manifest.sources("hooks") + hooks.standard_table(bundle, target).sources("hooks")
    return target.hooks_file not in named or target.hooks_file in bundle.authored


def _authored_faults(bundle: Bundle, target: Target) -> Iterator[Message]:
    manifest = authored.manifest_for(bundle, target)
    assert manifest, "the target is complete"
    readers = ((authored.hooks, "hooks", target.hooks.files), (authored.servers, "mcpServers", target.mcp.files))
    for read, key, default_files in readers:
        try:
            read(bundle, [*default_files, *manifest.sources(key)])
        except InputError as error:
            yield from error.messages


def _lost_parts(bundle: Bundle, target: Target) -> Iterator[Message]:
    """Yields a notice of the parts that the target does not get, and of each server or gate that may not work there."""
    parts = inventory.parts(bundle, target)
    faulty = [
        part for part in parts if part.lossage and (part.kind == "server" or inventory.HOOKS_LOST in part.lossage)
    ]
    file = bundle.folder / bundle.manifest_path  # In a marketplace, this is all that says which plugin is meant.
    yield from (Message(file, f'{target.name}: the {part.kind} "{part.name}": {part.lossage}') for part in faulty)
    if absent := [f"{part.kind} {part.name}" for part in parts if part.reaches == "absent" and part not in faulty]:
        named = ", ".join(absent[:_NAMED]) + (f" and {len(absent) - _NAMED} more" if absent[_NAMED:] else "")
        yield Message(file, f"{target.name} does not get {named}; `plugin-gen preflight` says why")


def _compiled_skills(bundle: Bundle, target: Target, reached: list[Outcome], templates: Templates) -> dict[str, str]:
    """Returns the target's copy of each skill that stands in for a hook, with the steps at its start."""
    home = shlex.quote(posixpath.join(target.plugin.home, bundle.name))
    root = f'"${{{layouts.root_variable(bundle.name)}:-{home}}}"'
    files = {outcome.requirement.id: f"{outcome.requirement.path}/SKILL.md" for outcome in reached}
    all_steps = [outcome.requirement for outcome in reached if outcome.tier == "T3"]
    copies = {}
    for path in dict.fromkeys(files[step.fallback_skill] for step in all_steps):
        steps = [step for step in all_steps if files[step.fallback_skill] == path]
        clause = templates.render("skill-clause.txt.j2", events={step.event for step in steps})
        front, body = skills.with_clause(bundle, path, clause)
        copies[f"{target.plugin.overlay}/{path}"] = templates.render(
            "skill-steps.md.j2",
            mark=mark(f"{target.plugin.overlay}/{path}"),
            front=front,
            body=body,
            steps=[step._asdict() | {"program": f"{root}/{shlex.quote(step.handler)}"} for step in steps],
            target=shlex.quote(target.name),
            root=root,
            best_effort=BEST_EFFORT,
        )
    return copies


def _runtime(entries: Sequence[str], templates: Templates) -> dict[str, str]:
    """Returns these modules of the runtime, and every one that they import."""
    files: dict[str, str] = {}
    # An imported name may be a class. Only a listing tells Server from server.py on a disk that ignores case.
    modules = {file.stem for file in (PACKAGE / "runtime").iterdir() if file.suffix == ".py"}
    waiting = list(entries)
    while waiting:
        name = waiting.pop()
        if name not in modules or (path := f"runtime/{name}.py") in files:
            continue
        source = read_text(PACKAGE / path)
        files[path] = templates.render("runtime.py.j2", mark=mark(path)) + source
        for statement in re.findall(r"(?m)^ *from \.\w* import (?:\([^)]*|.*)", source):
            waiting += re.findall(r"\w+", statement)
    return files
