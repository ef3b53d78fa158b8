"""Gives notice of what the model would not get to read: a dead link, a page that no skill leads to, a skill's end."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from generator.bundle.model import Bundle
from generator.harnesses import targets

INDEX = "index.md"
Notice = tuple[str | None, str]


def dead_links(bundle: Bundle, folder: str, files: Mapping[str, str]) -> Iterator[Notice]:
    """`folder` holds the references, and `files` is all that is generated."""
    skill = _skill(folder)
    pages = re.findall(r"\]\(references/([\w.-]+\.md)[)#]", _text(bundle, skill))
    for path in sorted({f"{folder}/{page}" for page in pages} - {*files, *bundle.authored, *bundle.excluded}):
        yield None, f"{skill} links to {path}, which is not in the plugin; correct the link"


def unreachable(bundle: Bundle, folder: str, first_pages: Sequence[str], files: Mapping[str, str]) -> Iterator[Notice]:
    """A reference is reachable if a skill names its first page, the index or the whole folder."""
    if not first_pages:
        return
    skill = _skill(folder)
    own = _text(bundle, skill)
    others = (_text(bundle, path) for path in bundle.authored if path.endswith("/SKILL.md") and path != skill)
    from_others = folder.removeprefix("skills/")
    named = re.findall(r"\breferences/([\w.-]*[\w])?", own)
    named += (page for text in others for page in re.findall(rf"{re.escape(from_others)}/([\w.-]*\w)?", text))
    has_index = f"{folder}/{INDEX}" in files
    own += _text(bundle, f"{folder}/{INDEX}") if INDEX in named else ""
    if "" in named or (has_index and INDEX in named):
        return
    lost = [page for page in first_pages if page not in named and page not in own]
    link = f"references/{INDEX}" if has_index else "each"
    if lost and skill in bundle.authored:
        yield skill, f"nothing leads to {', '.join(f'references/{page}' for page in lost)}; link to {link}"
    elif lost:
        yield None, f"{folder} belongs to no skill, so no model is led to it; write {skill}, and link to {link}"


def cut_skills(bundle: Bundle, names: Sequence[str], files: Mapping[str, str]) -> Iterator[Notice]:
    """`names` are the plugin's targets. A skill counts with the steps that are compiled into it for the target."""
    skills = [path for path in bundle.authored if re.fullmatch(r"(skills/[^/]+/)?SKILL\.md", path)]
    for target in map(targets.load, names) if skills else ():
        for path in skills if target.plugin.skill_bytes else ():
            compiled = files.get(posixpath.join(target.plugin.overlay, path))
            size = len(compiled.encode() if compiled else bundle.read(path))
            if size > target.plugin.skill_bytes:
                cause = f"has {size:,} bytes, and {target.title} is reported to read only the first"
                yield path, f"{cause} {target.plugin.skill_bytes:,}; move details into a file that it links to"


def _skill(folder: str) -> str:
    return posixpath.join(posixpath.dirname(folder), "SKILL.md")


def _text(bundle: Bundle, path: str) -> str:
    return bundle.read(path).decode(errors="replace") if path in bundle.authored else ""
