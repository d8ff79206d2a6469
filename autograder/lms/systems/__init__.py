"""The forms of each system's downloads and grade sheets, one module a system."""

from importlib import import_module

from autograder.lms import SYSTEM_MODULES

from .common import System

SYSTEMS: dict[str, System] = {
    name: import_module(f".{name}", __package__).SYSTEM for name in SYSTEM_MODULES
}
