"""Real grading, ours and nbgrader's, without the seconds that starting a process takes."""

import copy
from pathlib import Path

from nbgrader.coursedir import CourseDirectory

from autograder.course.folder import Course
from autograder.engine import grader
from autograder.engine.pools import Pool
from autograder.gradebook.tables import work_digest

POOL = "autograder.gradebook.dispatch.LocalPool"  # which `GradingOnce` is to replace

_masters, _results = {}, {}


class GradingOnce(Pool):
    """The real grader, in this process. The same work under the same checks is run only once."""

    workers = 1

    def __init__(self, master, workers):
        # The grader stays warm for as long as it is given the same master.
        self.master = _masters.setdefault(master.source_digest, master)

    def grade(self, jobs):
        for job in jobs:
            key = self.master.source_digest, work_digest(job.files)
            if key not in _results:
                _results[key] = grader.grade(self.master, job)
            result = copy.deepcopy(_results[key])
            result.student = job.student
            yield result

    def __exit__(self, *error):
        pass


def stock(converter, name):
    """What nbgrader's command for this converter does, with --force."""
    app = Course(Path()).app
    folders = CourseDirectory(parent=app, root=str(Path.cwd()), assignment_id=name)
    converter(coursedir=folders, parent=app, force=True).start()
