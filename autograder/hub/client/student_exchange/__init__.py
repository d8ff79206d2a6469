"""nbgrader's exchange, through a course's service on JupyterHub.

Students can read all of this, so it imports nothing of the kit.
"""
