"""CTest can only show a whole entry as skipped, so it asks for a status if any test was."""

import os


def pytest_sessionfinish(session, exitstatus):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus == 0 and "skipped" in reporter.stats and "PV_SKIP_STATUS" in os.environ:
        session.exitstatus = int(os.environ["PV_SKIP_STATUS"])
