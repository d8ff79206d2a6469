"""Release, grade and report on Jupyter assignments. Use the `autograder` command."""

__all__: list[str] = []
