"""Rosters and grade sheets: reading them, finding people in them, and writing CSV."""

__all__: list[str] = []
