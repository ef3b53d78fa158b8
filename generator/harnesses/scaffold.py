"""A working requirement of each kind, for `init`."""

from generator.core.values import Json
from generator.render.templates import Templates

_SOFT = {"minTier": "T1", "hardRequired": False}


def requirement(kind: str, plugin_name: str, templates: Templates) -> tuple[Json, dict[str, str]]:
    """The requirement, and the files that it names. Whatever a harness may lack is soft, so that none refuses."""
    if kind == "skill":
        return {"id": "skill", "kind": kind, "path": f"./skills/{plugin_name}", **_SOFT, "hardRequired": True}, {}
    if kind == "executable-path":
        path = f"scripts/{plugin_name}"
        entry = {"id": "executable", "kind": kind, "path": f"./{path}", **_SOFT, "hardRequired": True}
    else:
        name, event = {
            "blocking-gate": ("clean-diff", "turn-end"),
            "lifecycle-signal": ("greet", "session-start"),
            "observation-signal": ("log-writes", "file-write"),
        }[kind]
        path = f"handlers/{name}.sh"
        entry = {"id": name, "kind": kind, "event": event, "handler": f"./{path}", **_SOFT}
        if kind == "blocking-gate":
            entry["loopGuardRequired"] = True
    return entry, {path: templates.render("handler.sh.j2", kind=kind, plugin=plugin_name)}
