import pytest

collect_ignore_glob = ["templates/*/*.py", "templates/*/hidden"]  # they have no reference.py


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # Plain pytest plays all 90 games again for each of these, and test_wins[46] implies both.
        if item.name in ("test_wins[34]", "test_wins[40]"):
            item.add_marker(pytest.mark.slow)
        # A notebook's cells share one kernel, so pytest-xdist must keep them together.
        if item.path.suffix == ".ipynb":
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{item.path.stem}"))
