"""Whether a value is the right one, and how to show where it differs."""
