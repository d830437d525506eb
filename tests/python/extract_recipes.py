"""Writes the C blocks of a Markdown page as one source file: extract_recipes.py PAGE SOURCE."""

import re
import sys
from pathlib import Path

page, source = map(Path, sys.argv[1:])
text = page.read_text()
with source.open("w") as out:
    for block in re.finditer(r"^```c\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        line = text.count("\n", 0, block.start(1)) + 1
        out.write(f'#line {line} "{page}"\n{block[1]}')
