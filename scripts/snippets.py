#!/usr/bin/env python3
"""Keep the code in the manual equal to the compiled files that it comes from.

In a page, `<!-- snippet: examples/x.c name -->` stands on the line above a fenced block. In the
source, two comments `// [name]` or `# [name]` stand around the lines.
"""

import argparse
import re
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(
    r"(<!-- snippet: (\S+) (\S+) -->\n```[^\n]*\n).*?^```$", re.DOTALL | re.MULTILINE
)
MARKER = re.compile(r"\s*(?://|#) \[(\S+)\]")


def snippet(source: str, name: str) -> str:
    if not (ROOT / source).is_file():
        sys.exit(f"a page asks for a snippet of {source}, which does not exist")
    lines = (ROOT / source).read_text().splitlines()
    markers = {i: found[1] for i, line in enumerate(lines) if (found := MARKER.fullmatch(line))}
    ends = [i for i, marker in markers.items() if marker == name]
    if len(ends) != 2:
        sys.exit(f"{source} has {len(ends)} markers [{name}]; a snippet needs 2")
    kept = [lines[i] for i in range(ends[0], ends[1]) if i not in markers]
    return textwrap.dedent("\n".join(kept)) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update the pages, not just check")
    write = parser.parse_args().write

    stale = False
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        fresh, count = BLOCK.subn(lambda m: m[1] + snippet(m[2], m[3]) + "```", text)
        if count != text.count("\n<!-- snippet:"):
            sys.exit(f"{page} has a snippet comment with no fenced block on the next line")
        if fresh != text and write:
            page.write_text(fresh)
        elif fresh != text:
            print(f"{page} has a stale snippet; run scripts/snippets.py --write")
            stale = True
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
