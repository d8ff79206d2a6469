"""Class events."""
