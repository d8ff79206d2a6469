"""Collecting and running an assignment's checks, and what they may call on."""
