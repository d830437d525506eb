"""scripts/layers.py passes a sound tree, and names the file and line of each kind of fault."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "layers.py"


def include(*headers):
    return "".join(f'#include "{header}"\n' for header in headers)


def check(files):
    """Run the script on a tree of these files, and give its exit status and its lines."""
    with tempfile.TemporaryDirectory() as src:
        for name, text in files.items():
            Path(src, name).parent.mkdir(parents=True, exist_ok=True)
            Path(src, name).write_text(text)
        result = subprocess.run([sys.executable, SCRIPT, src], capture_output=True, text=True)
    return result.returncode, (result.stdout + result.stderr).splitlines()


class LayersTest(unittest.TestCase):
    def assert_passes(self, files):
        self.assertEqual(check(files), (0, [f"{len(files)} files keep to their layers"]))

    def assert_fails(self, files, place, words):
        status, lines = check(files)
        self.assertEqual((status, len(lines)), (1, 1), lines)
        self.assertTrue(lines[0].startswith(f"src/{place}: error: "), lines[0])
        self.assertIn(words, lines[0])

    def test_earlier_layers_and_public_headers_are_allowed(self):
        self.assert_passes(
            {
                "base/a.h": "#include <pitchview/view.h>\n#include <stdint.h>\n",
                "cuda/tuning.h": include("base/a.h"),
                "cuda/device/a.cuh": include("cuda/tuning.h"),
                "cuda/gpu.c": include("cuda/device/a.cuh"),
                "io/descriptor.h": "",
                "cli/main.c": include("io/descriptor.h"),
            }
        )

    def test_a_later_layer_is_refused(self):
        for file, header in [
            ("plan/a.c", "ops/b.h"),
            ("cpu/kernels/a.h", "cpu/run/b.h"),
            ("cpu/run/a.c", "cpu/cpu.h"),
            ("cuda/tuning.h", "cuda/runtime/b.h"),
            ("cuda/reduce/a.cu", "cuda/gpu.h"),
            ("cli/args/a.c", "cli/stream/b.h"),
        ]:
            with self.subTest(file):
                files = {file: "/* Two\n * lines. */\n" + include(header), header: ""}
                self.assert_fails(files, f"{file}:3", "a later layer")

    def test_other_spellings_of_an_include_are_no_way_around(self):
        files = {"plan/a.c": "#  include <ops/b.h>\n", "ops/b.h": ""}
        self.assert_fails(files, "plan/a.c:1", "a later layer")
        files["plan/a.c"] = include("../ops/b.h")
        self.assert_fails(files, "plan/a.c:1", "no file's path from src/")

    def test_comments_are_ignored(self):
        text = f"/*\n{include('ops/b.h')}typedef int t;\n*/\n"
        self.assert_passes({"plan/a.c": text, "ops/b.h": "typedef int t;\n"})

    def test_the_back_ends_are_kept_apart(self):
        for file, header in [("cuda/a.c", "cpu/b.h"), ("cpu/a.c", "cuda/b.h")]:
            self.assert_fails({file: include(header), header: ""}, f"{file}:1", "back end")

    def test_the_command_is_kept_to_the_public_api(self):
        files = {"cli/main.c": include("base/a.h"), "base/a.h": ""}
        self.assert_fails(files, "cli/main.c:1", "public API")

    def test_an_unknown_folder_is_refused(self):
        for file in ["extra/a.c", "cuda/extra/a.c", "a.c"]:
            self.assert_fails({file: ""}, f"{file}:1", "missing from LAYERS")

    def test_each_circle_is_named(self):
        files = {
            "plan/a.h": "\n" + include("plan/b.h"),
            "plan/b.h": include("plan/c.h"),
            "plan/c.h": include("plan/a.h"),
        }
        self.assert_fails(files, "plan/a.h:2", "plan/a.h -> plan/b.h -> plan/c.h -> plan/a.h")
        status, lines = check({**files, "view/d.h": include("view/d.h")})
        self.assertEqual((status, len(lines)), (1, 2))

    def test_each_form_of_a_second_definition_is_refused(self):
        for text in [
            "typedef struct t {\n    int a;\n} t;\n",
            "typedef struct {\n    int a;\n\n    int b;\n} t;\n",
            "typedef enum other {\n    A\n} t;\n",
            "typedef struct other *t;\n",
            "typedef void t(int a);\n",
            "typedef void (*t)(int a);\n",
            "typedef float t __attribute__((vector_size(16)));\n",
            "enum t {\n    A\n};\n",
            "struct alignas(16) t {\n};\n",
            "template <int N> struct t {\n};\n",
            "using t = int;\n",
        ]:
            with self.subTest(text):
                files = {"cpu/a.h": "\ntypedef int t;\n", "cuda/b.h": text}
                self.assert_fails(files, "cuda/b.h:1", "t is also defined at src/cpu/a.h:2")

    def test_what_is_no_second_definition_is_allowed(self):
        self.assert_passes(
            {
                "base/a.h": "#if A\ntypedef int t;\n#else\ntypedef long t;\n#endif\n",
                "cli/main.c": "typedef int t;\n",
                "cuda/nested.cuh": "struct Kernel {\n    struct t {\n    };\n};\n",
                "exec/opaque.c": "struct opaque {\n    int a;\n};\n",
                "exec/opaque.h": "typedef struct opaque opaque;\n",
            }
        )

    def test_a_folder_without_sources_is_refused(self):
        status, lines = check({})
        self.assertEqual(status, 1)
        self.assertIn("no sources", lines[0])


if __name__ == "__main__":
    unittest.main()
