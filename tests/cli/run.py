"""Runs test modules on the command that PITCHVIEW_COMMAND names: run.py [--gpu] MODULE...

The exit status is 77 if anything was skipped.
"""

import importlib.util
import os
import subprocess
import sys
import unittest

SKIPPED = 77


def main(arguments):
    if importlib.util.find_spec("numpy") is None:
        print("skipped: numpy is missing; install tests/requirements.txt")
        return SKIPPED
    if "--gpu" in arguments:
        arguments.remove("--gpu")
        os.environ["PV_TEST_GPU"] = "1"
        if b"cuda:0" not in subprocess.check_output([os.environ["PITCHVIEW_COMMAND"], "info"]):
            print("skipped: there is no GPU")
            return SKIPPED
    result = unittest.TextTestRunner(verbosity=2).run(
        unittest.defaultTestLoader.loadTestsFromNames(arguments)
    )
    if not result.wasSuccessful() or result.testsRun == 0:
        return 1
    return SKIPPED if result.skipped else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
