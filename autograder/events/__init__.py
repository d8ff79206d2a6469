"""The tournament and the test fest. They read submissions, and never touch a mark."""

__all__: list[str] = []
