"""To and from learning management systems, one module a system."""

__all__: list[str] = []
