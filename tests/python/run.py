"""Runs test modules for CTest: run.py [--gpu] MODULE...

It differs from `python3 -m unittest` in its exit status, which is 77 if anything was skipped.
"""

import importlib.util
import os
import sys
import unittest

SKIPPED = 77


def main(arguments):
    modules = [argument for argument in arguments if argument != "--gpu"]
    os.environ["PV_TEST_GPU"] = "1" if "--gpu" in arguments else "0"
    for package in ("numpy", "ml_dtypes", "onnx", "gguf"):
        if importlib.util.find_spec(package) is None:
            print(f"skipped: {package} is missing; install tests/requirements.txt")
            return SKIPPED
    suite = unittest.defaultTestLoader.loadTestsFromNames(modules)
    result = unittest.TextTestRunner(verbosity=2).run(suite)
    if not result.wasSuccessful() or result.testsRun == 0:
        return 1
    return SKIPPED if result.skipped else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
