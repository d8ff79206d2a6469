"""On the path of nbgrader's commands. jsonschema takes seconds to import the real one."""

raise ImportError("notebooks do not use the format that this checks")
