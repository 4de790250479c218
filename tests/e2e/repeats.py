"""What the tests of --repeatable share."""

OF_THE_RUN_ITSELF = {"engine", "stepped", "pid", "tid"}


def comparable(report):
    """The report without the keys that may differ between two repeatable runs, at any depth."""
    if isinstance(report, dict):
        return {key: comparable(it) for key, it in report.items() if key not in OF_THE_RUN_ITSELF}
    return [comparable(it) for it in report] if isinstance(report, list) else report
