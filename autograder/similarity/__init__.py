"""Which submissions are alike, and why. It runs no student's code, and changes no mark."""

from importlib.util import find_spec

from autograder.errors import KitError

__all__: list[str] = []

if not find_spec("copydetect"):
    raise KitError(
        "Comparing work needs the kit's extra `similar`: copydetect, which brings numpy and "
        'matplotlib. Run: python -m pip install "copydetect>=0.5,<0.6"'
    )
