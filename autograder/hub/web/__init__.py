"""The office as a JupyterHub service. docs/reference/hub.md has its routes, roles and limits."""
