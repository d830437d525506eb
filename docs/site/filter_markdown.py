"""Print a page of the manual as Doxygen wants it, so that the file itself is plain Markdown.

Each heading gets the anchor that a git host would give it, and each link to a page or an example
becomes a reference, which Doxygen checks. A link to any other file becomes that file's name.
A long page gets a list of its contents.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"(!?)\[([^\]]+)\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)")
HEADING = re.compile(r"^(#{1,4}) (.+)$", re.MULTILINE)
LONG_PAGE_SECTIONS = 4


def anchor(page: Path, slug: str | None) -> str:
    # Some pages have the name of a topic, and the two share one name space.
    return f"manual-{page.stem}-{slug}" if slug else f"manual-{page.stem}"


def heading(page: Path, found: re.Match[str]) -> str:
    level, title = found[1], found[2].replace("`", "")
    if page.name == "README.md":
        # An anchor would list the front page's sections in the side bar, among the pages.
        return found[0]
    slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
    return f"{level} {title} {{#{anchor(page, None if level == '#' else slug)}}}"


def link(page: Path, found: re.Match[str]) -> str:
    image, text, path, slug = found.groups()
    target = (page.parent / path).resolve() if path else page
    if not target.exists():
        # Doxygen reports the reference, with the page's name and line.
        return f"@ref missing-file-{target.name}"
    if image:
        return f'@image html {target.name} ""'
    plain = text.replace("`", "").replace("\n", " ")
    if target.name == "README.md":
        return f'@ref index "{plain}"'
    if target.suffix == ".md":
        return f'@ref {anchor(target, slug)} "{plain}"'
    if target.parent == ROOT / "examples" and target.stem[:2].isdigit():
        return f'@ref {target.name} "{plain}"'
    name = target.relative_to(ROOT)
    return f"`{name}`" if plain.strip("/") in str(name) else f"{text} (`{name}`)"


def prose(page: Path, text: str) -> str:
    text = HEADING.sub(lambda found: heading(page, found), text)
    return LINK.sub(lambda found: link(page, found), text)


def main() -> None:
    page = Path(sys.argv[1]).resolve()
    first, *rest = FENCED.split(page.read_text(encoding="utf-8"))
    parts = [prose(page, first)]
    for language, code, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        style = "c" if language in ("c", "cpp", "cuda") else "unparsed"
        parts += [f"```{{.{style}}}\n{code}```", prose(page, after)]
    text = "".join(parts)
    if (
        page.name != "README.md"
        and len(re.findall("^## ", text, re.MULTILINE)) >= LONG_PAGE_SECTIONS
    ):
        # It takes the empty line below the title, so that messages keep their line numbers.
        text = text.replace("\n\n", "\n@tableofcontents{html:2}\n", 1)
    sys.stdout.buffer.write(text.encode())


if __name__ == "__main__":
    main()
