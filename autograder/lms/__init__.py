"""To and from learning management systems."""

__all__: list[str] = []

# The modules of `systems`, in the order in which they are tried.
# A Canvas name is the easiest to match by chance.
SYSTEM_MODULES = ("moodle", "blackboard", "brightspace", "canvas")
