"""A plugin that pytest loads before nbval, so that tests start as quickly as a command does."""

from autograder.startup import quicken_imports

quicken_imports()
