"""Tables that crashed or stalled a reader."""

import pytest

from quizzes.banks.tables import read_data_table
from quizzes.tabular.reading import TableError


def test_rows_with_unequal_width_after_joining_names_are_rejected():
    with pytest.raises(TableError, match="Line 2 has 5 values, where most have 4"):
        read_data_table("Red Oak 1 2 3\nPine 40 50 60 70")
