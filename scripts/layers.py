#!/usr/bin/env python3
"""Check that the sources under src/ form layers, and that no two types there share a name.

It reads the text alone, so it sees every branch of an #if, and needs no compiler.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# The layers, lowest first. A file may include those of its own layer and of earlier ones.
# "folder/" stands for the files directly in a folder, and "folder/name" for name.h and name.c,
# which it takes out of their folder's layer.
LAYERS = [
    "base/",
    "codec/",
    "view/",
    "plan/",
    "program/",
    "cpu/tuning",
    "cpu/isa",
    "cpu/pool",
    "cpu/threads",
    "cpu/reference",
    "cpu/simd/",
    "cpu/kernels/",
    "cpu/schedule/",
    "cpu/run/",
    "cpu/reduce/",
    "cpu/",
    "cuda/tuning",
    "cuda/runtime/",
    "cuda/device/",
    "cuda/convert/",
    "cuda/convert/rows/",
    "cuda/convert/any_rows/",
    "cuda/convert/permute/",
    "cuda/convert/steps/",
    "cuda/convert/tile/",
    "cuda/convert/records/",
    "cuda/reduce/",
    "cuda/jit/",
    "cuda/",
    "memory/",
    "transfer/",
    "exec/",
    "formats/",
    "ops/",
    "io/",
    "cli/base/",
    "cli/args/",
    "cli/source/",
    "cli/models/",
    "cli/stream/",
    "cli/commands/",
    "cli/commands/convert/",
    "cli/commands/show/",
    "cli/",
]

# The back ends know nothing of each other.
BACK_ENDS = {"cpu", "cuda"}

# The command uses only the public API. These files are plain POSIX, and it compiles its own copy.
SHARED_WITH_COMMAND = {"io/descriptor.h", "io/whole_file.h"}

SUFFIXES = {".c", ".h", ".cu", ".cuh"}
COMMENT_OR_LITERAL = re.compile(
    r"""/\*.*?\*/|//[^\n]*|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')""", re.DOTALL
)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)', re.MULTILINE)

# The forms of a type's definition. clang-format starts those at file scope in the first column,
# which tells them from the local and nested ones.
DEFINITIONS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in [
        # struct name {
        r"^(?:typedef |template <.*> )?(?:struct|union|class|enum(?: class)?) "
        r"(?:alignas\(\w+\) )?(\w+)(?: : [^{;]+)? \{",
        # typedef struct { ... } name;
        r"^typedef [^;{]*\{\n(?:(?:[ #].*)?\n)*\} (\w+);",
        # typedef int name; and likewise for functions and arrays. `typedef struct name name;`
        # only declares.
        r"^typedef (?!struct (\w+) \1;)(?:[\w *]+?[ *])(?:\(\*)?(\w+)(?:[;()\[]| __attribute__)",
        r"^(?:template <.*> )?using (\w+) =",
    ]
]

Sources = dict[str, str]  # The text of each file, by its path from src/.


def without_comments(text: str) -> str:
    """Remove the comments, and keep the numbers of the lines."""
    return COMMENT_OR_LITERAL.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


def read_sources(src: Path) -> Sources:
    paths = sorted(path for path in src.rglob("*") if path.suffix in SUFFIXES)
    return {path.relative_to(src).as_posix(): without_comments(path.read_text()) for path in paths}


def line_of(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start()) + 1


def error(file: str, line: int, message: str) -> str:
    return f"src/{file}:{line}: error: {message}"


def includes_of(file: str, sources: Sources) -> dict[str, int]:
    """Give the line of each #include, leaving out those of system and public headers."""
    return {
        found[2]: line_of(found)
        for found in INCLUDE.finditer(sources[file])
        if found[1] == '"' or found[2] in sources
    }


def layer_of(file: str) -> str | None:
    candidates = (file.rpartition(".")[0], file.rpartition("/")[0] + "/")
    return next((layer for layer in candidates if layer in LAYERS), None)


def why_forbidden(file: str, header: str) -> str | None:
    top, header_top = file.split("/")[0], header.split("/")[0]
    if {top, header_top} == BACK_ENDS:
        return "one back end must not know the other"
    if top == "cli" and header_top != "cli" and header not in SHARED_WITH_COMMAND:
        return "the command must use only the public API"
    layer, header_layer = layer_of(file), layer_of(header)
    if layer and header_layer and LAYERS.index(header_layer) > LAYERS.index(layer):
        return f"{header_layer} is a later layer than {layer}"
    return None


def check_layers(sources: Sources) -> Iterator[str]:
    for file in sources:
        if layer_of(file) is None:
            yield error(file, 1, "this file's folder is missing from LAYERS in scripts/layers.py")
        for header, line in includes_of(file, sources).items():
            if header not in sources:
                yield error(file, line, f"includes {header}, which is no file's path from src/")
            elif reason := why_forbidden(file, header):
                yield error(file, line, f"includes {header}, but {reason}")


def check_circles(sources: Sources) -> Iterator[str]:
    graph = {file: includes_of(file, sources) for file in sources}
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as found:
            circle = found.args[1][::-1]
        # Dropping one #include of this circle lets the next round find another.
        line = graph[circle[0]].pop(circle[1])
        yield error(circle[0], line, "a circle of includes: " + " -> ".join(circle))


def types_of(text: str) -> dict[str, int]:
    """Give the line of each type that a file defines. The branches of an #if count as one."""
    return {
        found.groups()[-1]: line_of(found) for form in DEFINITIONS for found in form.finditer(text)
    }


def check_type_names(sources: Sources) -> Iterator[str]:
    first_place: dict[tuple[bool, str], str] = {}
    for file, text in sources.items():
        for name, line in types_of(text).items():
            # The command never sees the library's private names, so it has a set of its own.
            key = (file.startswith("cli/"), name)
            if key in first_place:
                yield error(file, line, f"the type {name} is also defined at {first_place[key]}")
            first_place.setdefault(key, f"src/{file}:{line}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[1] / "src"
    parser.add_argument("src", nargs="?", type=Path, default=default, help="another src/ to check")
    src = parser.parse_args().src
    sources = read_sources(src)
    if not sources:
        sys.exit(f"there are no sources under {src}")

    errors = [*check_layers(sources), *check_circles(sources), *check_type_names(sources)]
    print("\n".join(errors) or f"{len(sources)} files keep to their layers")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
