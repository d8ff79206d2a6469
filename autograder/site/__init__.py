"""A static JupyterLite site of released assignments, so that students install nothing."""

__all__: list[str] = []
