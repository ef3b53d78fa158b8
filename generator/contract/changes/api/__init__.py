"""Finds the symbols of an API that changed, whichever of its names each is described under."""

import ast
import builtins
import functools
from collections.abc import Iterator, Mapping

from generator.contract.changes.api import report, signatures, stored
from generator.contract.changes.api.stored import Symbols, home, signature_of
from generator.contract.changes.api.subtypes import Types
from generator.contract.model import Change


def compare(old: Symbols, new: Symbols) -> Iterator[Change]:
    differing = {name for name, entry in old.items() if new.get(name) != entry} | (new.keys() - old.keys())
    reworded = {name for name in differing if name in old and name in new and old[name][0] == new[name][0]}
    changes = []
    if structural := differing - reworded:
        nothing_visible = Change("additive", "symbol", min(structural), "changed in form")
        changes = list(_structural(old, new, structural)) or [nothing_visible]
    changes += [Change("text", "symbol", name, "description changed") for name in reworded]
    yield from sorted(changes, key=lambda change: change.name)


def _structural(old: Symbols, new: Symbols, names: set[str]) -> Iterator[Change]:
    homes = {name: (home(old, name), home(new, name)) for name in names if name in old and name in new}
    rehomed = {name: pair for name, pair in homes.items() if pair[0] != pair[1]}
    moved = {was: now for was, now in rehomed.values() if was not in new or home(new, was) == now}
    before = _view(old, names, {name: pair[0] for name, pair in rehomed.items()})
    after = _view(new, names, {name: pair[1] for name, pair in rehomed.items()})
    for name in before.keys() | after.keys():
        holder = name.rpartition(".")[0]
        was, old_holder = (before.get(one) or signature_of(old, one) for one in (name, holder))
        now, new_holder = (after.get(one) or signature_of(new, one) for one in (name, holder))
        if stored.is_class(old_holder) != stored.is_class(new_holder) and not (was and now):
            continue  # a new or removed class says it all
        was, now = was or _inherited(old, name), now or _inherited(new, name)
        if not now:
            reasons = [(not _is_callback(old, name), "removed")]
        elif not was:
            reasons = [signatures.addition(stored.parse(now), stored.parse(new_holder))]
        elif was.startswith("report ") and now.startswith("report "):
            reasons = list(report.differences(was, now))
        elif _is_callback(new, name):
            reasons = [(False, "changed, as the callback of a verb")] if was != now else []
        else:
            types = signatures.Versions(_types(old, holder), _types(new, holder))
            parsed = stored.parse(stored.renamed(was, moved)), stored.parse(now)
            reasons = list(signatures.differences(*parsed, _ancestors(new, name), types))
        if reasons:
            detail = "; ".join(dict.fromkeys(reason for _, reason in reasons))
            yield Change("breaking" if any(breaks for breaks, _ in reasons) else "additive", "symbol", name, detail)


def _is_callback(symbols: Symbols, name: str) -> bool:
    """Return whether only a command-line framework calls a function. Its flags are compared in its place."""
    return "callback" in symbols.get(home(symbols, name), ())[2:]


def _types(symbols: Symbols, holder: str) -> Types:
    def alias(name: str) -> ast.expr | None:
        lines = stored.parse(signature_of(symbols, home(symbols, name))).lines
        meaning = lines[0].value if len(lines) == 1 and lines[0].keyword == "type" else None
        return None if isinstance(meaning, ast.Call) else meaning  # NewType and namedtuple make types of their own

    return Types(functools.partial(_ancestors, symbols), alias, holder)


def _view(symbols: Symbols, names: set[str], homes: Mapping[str, str]) -> dict[str, str]:
    """Return the signatures of `names`. A name in `homes` gets the signature and the members of its home."""
    view = {name: symbols[name][0] for name in names if name in symbols}
    copies: dict[str, list[str]] = {}
    for name, original in homes.items():
        copies.setdefault(original, []).append(name)
    for key in symbols if copies else ():
        holder = key
        while holder == key or stored.is_class(signature_of(symbols, holder)):
            view |= {name + key[len(holder) :]: symbols[key][0] for name in copies.get(holder, ())}
            holder = holder.rpartition(".")[0]
    return view


def _ancestors(symbols: Symbols, name: str) -> list[str]:
    lineage = [home(symbols, name)]
    for one in lineage:
        written = (base.partition("[")[0] for base in stored.parse(signature_of(symbols, one)).bases)
        builtin = (base.__name__ for base in getattr(getattr(builtins, one, None), "__bases__", ()))
        lineage += [base for base in (*written, *builtin) if base not in lineage and "=" not in base]
    return lineage[1:]


def _inherited(symbols: Symbols, name: str) -> str:
    holder, _, member = name.rpartition(".")
    return next(filter(None, (signature_of(symbols, f"{base}.{member}") for base in _ancestors(symbols, holder))), "")
