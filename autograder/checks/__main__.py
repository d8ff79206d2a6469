"""Run the public checks on a notebook or .py file. The exit status is 1 if any does not pass.

Example: python -m autograder.checks bounty.ipynb --question moving
"""

import argparse
import os
import sys
from pathlib import Path

from autograder.errors import KitError

from .report.symbols import spell_what_cannot_be_printed
from .terminal import check_file


def main() -> int:
    parser = argparse.ArgumentParser("python -m autograder.checks", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--question", action="append", default=[], help="check only this one")
    parser.add_argument("--assignment", type=Path, help="the assignment's folder")
    options = parser.parse_args()
    spell_what_cannot_be_printed()
    try:
        return 0 if check_file(options.file, options.assignment, options.question) else 1
    except KitError as error:
        print(error, file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 1


if __name__ == "__main__":
    sys.exit(main())
