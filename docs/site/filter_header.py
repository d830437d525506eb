"""Print a public header as the site wants it, with the same line numbers.

A topic states once what its functions share: ownership, errors and waiting. Someone who comes from
the search box lands on a function, so each function gets a link up to that text.
"""

import re
import sys
from pathlib import Path

TOPIC = re.compile(r"(@defgroup (\w+) [^\n]*\n \*)(.*?@\})", re.DOTALL)
FUNCTION_COMMENT_END = re.compile(r"\*/(?=\n(?:PV_API|static inline pv_status pv_view_))")


def topic(found: re.Match[str]) -> str:
    title, name, body = found.groups()
    if body.startswith(" @{"):
        return found[0]
    note = f"@details Ownership, errors and waiting: see @ref {name}. */"
    # The topic's summary is in topics.dox, so its first sentence here is not to be taken for one.
    return f"{title} @details{FUNCTION_COMMENT_END.sub(note, body)}"


if __name__ == "__main__":
    print(TOPIC.sub(topic, Path(sys.argv[1]).read_text()), end="")
