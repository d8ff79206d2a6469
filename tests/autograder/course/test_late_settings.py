"""A late policy that is misspelt is refused, since it would charge the wrong penalty."""

import pytest

from tests.helpers import autograder, configure


@pytest.mark.parametrize("setting", ["PerDay.precent", "Perday.percent", "PerDay.percentage"])
def test_the_right_name_is_offered(quick_course, setting):
    configure(f"c.{setting} = 50")
    assert "Did you mean c.PerDay.percent?" in " ".join(autograder("status", status=1).split())
