"""Words lists of changes, for diff and release."""

from argparse import Namespace
from collections.abc import Sequence
from typing import NamedTuple, get_args

from generator.cli import output, report
from generator.contract.model import Change, Impact
from generator.core.errors import InputError
from generator.pipeline import content
from generator.pipeline.content import Run


class Section(NamedTuple):
    title: str
    """Empty where the project has only one plugin to speak of."""
    changes: Sequence[Change]


def refuse_two_formats(args: Namespace) -> None:
    if args.json and args.markdown:
        raise InputError("give either --json or --markdown")


def show(sections: Sequence[Section]) -> None:
    for title, changes in sections:
        indent = "  " if title else ""
        if title:
            output.say(title, "bold")
        for impact, group in _grouped(changes).items():
            output.say(indent + impact, f"bold {report.STYLES[impact]}")
            for change in group:
                output.say(f"{indent}  {report.described(change)}")


def markdown(run: Run, sections: Sequence[Section], ref: str) -> str:
    """`ref` is the commit that the changes are since, or empty for the last release."""
    from generator.render.templates import Templates, line

    templates = Templates(content.templates(run, run.project.plugin))
    texts = [
        (f"## {line(title)}\n\n" if title else "") + templates.render("diff.md.j2", ref=ref, groups=_grouped(changes))
        for title, changes in sections or [Section("", ())]
    ]
    return "\n".join(texts)


def _grouped(changes: Sequence[Change]) -> dict[str, list[Change]]:
    groups = {impact: [change for change in changes if change.impact == impact] for impact in get_args(Impact)}
    return {impact: group for impact, group in groups.items() if group}
