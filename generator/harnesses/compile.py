"""Wires a plugin to its targets: manifests, hooks, servers, compiled skills and the runtime. Writes nothing."""

import ast
import posixpath
import shlex
from collections.abc import Sequence

from generator.bundle.model import Bundle
from generator.core.errors import InputError, Message, Refused, shown
from generator.core.marks import mark
from generator.core.resources import PACKAGE
from generator.core.values import Json, json_text
from generator.harnesses import hooks, layouts, requirements, servers, skills
from generator.harnesses import targets as definitions
from generator.harnesses.layouts import Wiring
from generator.harnesses.requirements import relative
from generator.harnesses.targets import Target
from generator.harnesses.verdict import Outcome, judge, refusal
from generator.render.templates import Templates
from generator.system.files import read_text

ROUTES = "runtime/routes.json"
_LAYOUTS = {"plugin": layouts.plugin, "extension": layouts.extension, "shim": layouts.shim}


def wire(
    bundle: Bundle,
    targets: Sequence[str | Target],
    tools: Sequence[Json],
    server: str,
    templates: Templates,
    variables: Sequence[str] = (),
) -> Wiring:
    """`variables` are the names in the environment that the verbs need."""
    loaded = {t.name: t for t in (definitions.load(t) if isinstance(t, str) else t for t in targets)}
    # In a fixed order, with the target that may take the default files before those that must shut them out.
    listed = sorted(loaded.values(), key=lambda target: (target.plugin.default_hooks != "added", target.name))
    problems = [cause for target in listed for cause in servers.name_problems(bundle.name, server, tools, target)]
    try:
        wanted = requirements.checked(bundle)
    except InputError as error:
        raise InputError(*error.messages, *problems) from None
    if problems:
        raise InputError(*problems)
    outcomes = {target.name: [judge(requirement, target) for requirement in wanted] for target in listed}
    where = shown(bundle.folder / bundle.manifest_path)
    if refused := [f"{where}: {refusal(o, t)}" for t in listed for o in outcomes[t.name] if o.verdict == "REFUSE"]:
        raise Refused(*refused)

    out = Wiring({}, {}, _skill_notices(bundle, listed))
    routes = {}
    for target in listed:
        reached = outcomes[target.name]
        routes[target.name] = hooks.routes([outcome.requirement for outcome in reached if outcome.hooked], target)
        out.notices.extend(Message(None, _shortfall(o, target)) for o in reached if o.verdict != "SATISFY")
        job = layouts.Job(bundle, target, routes[target.name], server if tools else None, variables, templates, out)
        try:
            _LAYOUTS[target.plugin.format](job)
            out.files.update(_compiled_skills(bundle, target, reached, templates))
        except InputError as error:
            problems += map(str, error.messages)
    if problems:
        raise InputError(*dict.fromkeys(problems))
    if any(routes.values()):
        out.files[ROUTES] = json_text({"description": mark(ROUTES), "plugin": bundle.name, "targets": routes})
        out.files.update(_runtime("dispatch", templates))
    if tools:
        out.files.update(_runtime("serve", templates))
    return out


def _shortfall(outcome: Outcome, target: Target) -> str:
    reached = (
        f"reaches only {outcome.tier}: {outcome.lossage}" if outcome.tier else f"is not wired: {outcome.mechanism}"
    )
    return f'{outcome.verdict} on {target.name}: "{outcome.requirement["id"]}" {reached}'


def _skill_notices(bundle: Bundle, targets: Sequence[Target]) -> list[Message]:
    """A skill that no requirement names stops nothing, and Claude Code asks less of one than the format does."""
    lenient = [target.name for target in targets] == ["claude-code"]
    return [cause for path in skills.paths(bundle) for cause in skills.problems(bundle, path, only_syntax=lenient)]


def _compiled_skills(bundle: Bundle, target: Target, reached: list[Outcome], templates: Templates) -> dict[str, str]:
    paths = {outcome.requirement["id"]: outcome.requirement.get("path", "") for outcome in reached}
    steps: dict[str, list[Json]] = {}
    for step in (outcome.requirement for outcome in reached if outcome.tier == "T3"):
        file = f"{relative(paths[step['fallbackSkill']])}/SKILL.md"
        steps.setdefault(file, []).append(step | {"handler": relative(step["handler"])})
    home = shlex.quote(posixpath.join(target.plugin.home, bundle.name))
    root = f'"${{{layouts.root_variable(bundle.name)}:-{home}}}"'
    compiled = {}
    for file, listed in steps.items():
        copy = f"{target.plugin.overlay}/{file}"
        compiled[copy] = skills.with_steps(bundle, file, copy, listed, target.name, root, templates)
    return compiled


def _runtime(entry: str, templates: Templates) -> dict[str, str]:
    """The entry script, and every module of the runtime that it imports."""
    files: dict[str, str] = {}
    # An imported name may be a class. Only a listing tells Server from server.py on a disk that ignores case.
    modules = {file.stem for file in (PACKAGE / "runtime").iterdir() if file.suffix == ".py"}
    waiting = [entry]
    while waiting:
        name = waiting.pop()
        if name not in modules or (path := f"runtime/{name}.py") in files:
            continue
        source = read_text(PACKAGE / path)
        files[path] = templates.render("runtime.py.j2", mark=mark(path)) + source
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and node.level:
                waiting += [node.module or "", *(alias.name for alias in node.names)]
    return files
