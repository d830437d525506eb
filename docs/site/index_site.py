"""Give the site that Doxygen has written a search of its whole text.

    index_site.py FOLDER

Doxygen's own search knows only names and headings. This cuts each page into its sections, writes
them to search_data.js, and adds our scripts to every page. A word such as `Mono{8,10}` stands for
each of its choices.
"""

import itertools
import json
import re
import sys
from html.parser import HTMLParser
from pathlib import Path

SEARCHED = ("index.html", "manual-*.html", "group__*.html", "*-example.html")
SCRIPTS = "".join(
    f'<script src="{name}" defer></script>\n' for name in ("lunr.min.js", "search.js", "sidebar.js")
)
# These repeat other text: tooltips, contents lists, and a topic's list of its members.
REPEATING = {"ttc", "toc", "memberdecls", "permalink", "summary", "lineno"}
HEADINGS = {"h1", "h2", "h3", "h4"}
INLINE = {"a", "b", "code", "em", "span"}
CHOICES = re.compile(r"\{([\w,]+)\}")


class Sections(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.page = page
        self.found = [{"url": page, "title": "", "text": ""}]
        self.open: list[tuple[str, set[str]]] = []

    def _is_in(self, *names: str) -> bool:
        return any(tag in names or not classes.isdisjoint(names) for tag, classes in self.open)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag in HEADINGS and self._is_in("contents") and not self._is_in(*REPEATING):
            self.found.append({"url": self.page, "title": "", "text": ""})
        if tag == "a" and self._is_in(*HEADINGS) and not self._is_in("memberdecls"):
            anchor = given.get("href", "") if self._is_in("permalink") else given.get("id", "")
            self.found[-1]["url"] += anchor and "#" + anchor.removeprefix("#")
        if tag not in INLINE:
            self.found[-1]["text"] += " "
        self.open.append((tag, set(given.get("class", "").split())))

    def handle_endtag(self, tag: str) -> None:
        while any(name == tag for name, _ in self.open) and self.open.pop()[0] != tag:
            pass

    def handle_data(self, data: str) -> None:
        if self._is_in("title", "contents") and not self._is_in("head", "script", *REPEATING):
            self.found[-1]["title" if self._is_in("title", *HEADINGS) else "text"] += data


def spelled_out(text: str) -> str:
    words: list[str] = []
    for pattern in re.findall(r"(?:\w*\{[\w,]+\})+\w*", text):
        parts = [part.split(",") for part in CHOICES.split(pattern)]
        words += map("".join, itertools.product(*parts))
    return " ".join(words)


def sections_of(page: Path) -> list[dict[str, str]]:
    parser = Sections(page.name)
    parser.feed(page.read_text(encoding="utf-8"))
    tidy = [{key: " ".join(value.split()) for key, value in each.items()} for each in parser.found]
    return [
        each | {"page": tidy[0]["title"], "names": spelled_out(each["text"])}
        for each in tidy
        if each["text"] or each is tidy[0]
    ]


def main() -> None:
    folder = Path(sys.argv[1])
    pages = [page for pattern in SEARCHED for page in sorted(folder.glob(pattern))]
    sections = [section for page in pages for section in sections_of(page)]
    # A script can be loaded from a folder, where a browser refuses to fetch JSON.
    (folder / "search_data.js").write_text(f"var SECTIONS = {json.dumps(sections)};\n")
    for page in folder.glob("*.html"):
        text = page.read_text(encoding="utf-8").replace(SCRIPTS, "")
        page.write_text(text.replace("</head>", SCRIPTS + "</head>", 1), encoding="utf-8")


if __name__ == "__main__":
    main()
