"""A notebook that gives no seed gets the same numbers, and so the same mark, each time."""

import json
import sys
from contextlib import closing
from random import Random

import pytest

from autograder.course.master import load_master
from autograder.engine.grader import Grader
from autograder.files import write_files
from autograder.model import Engine, Job, Settings
from tests.helpers import asserts, named, notebook, run, solution

DRAWS = """\
import json, multiprocessing, random, sys, tempfile
warm = "numpy" in sys.modules
import numpy as np, pandas as pd
sys.path.append(tempfile.mkdtemp("-site-packages"))
with open(f"{sys.path[-1]}/restless.py", "w") as package:
    package.write("import random; random.random()")
import restless
drawn = [random.random(), np.random.rand(), pd.Series(range(10**5)).sample().item()]
for _ in range(2):
    drawn += [random.Random().random(), np.random.default_rng().random()]
    drawn += [np.random.RandomState().rand()]
    random.seed(), np.random.seed()
    drawn += [random.random(), np.random.rand()]
    ours, theirs = multiprocessing.Pipe()
    draw = lambda: theirs.send([random.random(), np.random.default_rng().random()])
    multiprocessing.get_context("fork").Process(target=draw).start()
    drawn += ours.recv()
drawn.append("".join(set("abcdefghijklm")))
random.seed(1), np.random.seed(1)
seeded = [random.randrange(100), np.random.randint(100)]
seeded.append(int(np.random.default_rng(1).integers(100)))
print(json.dumps([drawn, seeded, warm, tempfile.mktemp()[-8:]]))
"""

PUT_BACK = """\
import random, sys
from autograder.checks.calls.chance import put_aside, seed_everything

def check():
    put_back = put_aside()
    seed_everything()
    import numpy as np
    drawn = [random.random(), np.random.rand(), random.Random().random()]
    drawn.append(np.random.default_rng().random())
    put_back()
    return drawn

put_back = put_aside()
seed_everything()
put_back()
assert "numpy" not in sys.modules
first = check()
import numpy as np
outside = [random.random(), np.random.rand(), random.Random().random()]
print(*outside, np.random.default_rng().random())
random.seed(1), np.random.seed(1)
assert check() == first
assert [random.randrange(100), np.random.randint(100)] == [17, 37]
"""


@pytest.fixture
def course(quick_course):
    return quick_course


def printed(course, model, engine, times):
    source = notebook(solution("a", model), asserts("t", "assert True", 1))
    write_files(course.folder("source", "luck"), {"luck.ipynb": source})
    book = json.loads(source)
    named(book, "a")["source"] = DRAWS
    job = Job("s", {"luck.ipynb": json.dumps(book).encode()})
    with closing(Grader(load_master(course, "luck", Settings(Engine(engine))))) as grader:
        books = [json.loads(grader.grade(job).notebooks["luck"].notebook) for _ in range(times)]
    return [json.loads(named(each, "a")["outputs"][0]["text"]) for each in books]


@pytest.mark.skipif(sys.platform != "linux", reason="it compares the two engines")
def test_numbers_repeat_in_either_engine_whoever_imports_numpy(course):
    runs = printed(course, "import numpy.random, pandas", "fork", 3)
    runs += printed(course, "x = 1", "fork", 1) + printed(course, "x = 1", "kernel", 1)
    drawn, seeded, warm, temporary_names = zip(*runs, strict=True)
    assert warm == (True, True, True, False, False)
    assert drawn[0][0] == Random(0).random()
    assert all(each == drawn[0] for each in drawn)
    assert len(set(drawn[0])) == len(drawn[0]), "two generators gave the same numbers"
    assert all(each == [17, 37, 47] for each in seeded)  # what plain Python gives
    assert len(set(temporary_names)) == len(runs)


def test_a_check_repeats_and_leaves_a_students_own_notebook_to_chance():
    first, second = (run("python", "-c", PUT_BACK).split() for _ in range(2))
    assert len({*first, *second}) == 8
