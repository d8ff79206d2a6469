"""To and from learning management systems, one module a system."""

__all__: list[str] = []

# In the order in which they are tried: a Canvas name is the easiest to match by chance.
SYSTEM_MODULES = ("moodle", "blackboard", "brightspace", "canvas")
