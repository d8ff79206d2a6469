import pytest

collect_ignore_glob = ["templates/*/*.py", "templates/*/hidden"]  # they have no reference.py


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A notebook's cells share one kernel, so pytest-xdist must keep them together."""
    for item in items:
        if item.path.suffix == ".ipynb":
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{item.path.stem}"))
