import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quizzes.banks.tables import ReadOptions, read_data_table
from quizzes.tabular.reading import TableError

SAMPLES = Path(__file__).with_name("datasets")
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())
COLUMNS = {"hours": [1, 2, 4, 5, 7, 8], "score": [52, 55, 61, 60, 68, 71]}
NAMES = ["Ann", "Bo Li", "Cy", "Di", "Ed", "Flo"]


def read_columns(source, **options):
    columns, errors = read_data_table(source, ReadOptions(**options)).parse_columns()
    assert errors == {}
    return columns


def format_rows(pattern):
    rows = enumerate(zip(NAMES, *COLUMNS.values(), strict=True))
    return "".join(pattern.format(i=i, name=name, x=x, y=y) + "\n" for i, (name, x, y) in rows)


PLAIN = "hours,score\n" + format_rows("{x},{y}")
NAMED = "name,hours,score\n" + format_rows("{name},{x},{y}")


@pytest.mark.parametrize("name", EXPECTED)
def test_sample_file_gives_expected_columns(name):
    assert read_columns((SAMPLES / name).read_bytes()) == EXPECTED[name]["columns"]


EQUIVALENT_FILES = {
    "total without a label column": PLAIN + "27,367",
    "total after a gap": NAMED + "\n,27,367\nSource: a survey",
    "outdated total": NAMED + ",30,425",
    "dashes for units": NAMED.replace("score\n", "score\n-,-,-\n"),
    "total of one column": NAMED + ",,367",
    "total under a name": NAMED + "World,27,367",
    "total first": NAMED.replace("score\n", "score\nAll,27,367\n"),
    "total in the first column": PLAIN + "Total,367",
    "unlabelled mean and total": NAMED + ",27,367\n,4.5,61.2\n,2.74,7.31",
    "many summaries": NAMED + "N,6,6\nMin,1,52\nMax,8,71\nMedian,4.5,60.5\nStd. Dev.,2.7,7.3\nSE,1.1,3.0",
    "worded summaries": NAMED + "Mean of all,4.5,61.17\nCorrelation,0.98,\nslope,2.6",
    "MATLAB comments": "% survey\n% data\nhours score\n" + format_rows("{x} {y}"),
    "German summaries": NAMED + "Summe,27,367\nMittelwert,4.5,61.17",
    "subtotals": NAMED.replace("Di,", "Day total,7,168\nDi,") + "Night total,20,199\nGrand Total,27,367",
    "title with a comma": "Study time, in hours per week\n" + PLAIN,
    "metadata": "Course:,STAT 201\nYear:,2026\n\n" + PLAIN,
    "title in a padded sheet": "Survey,,\nYear,2026,\n,,\n" + NAMED,
    "units": PLAIN.replace("score\n", "score\nh,points\n"),
    "descriptions": PLAIN.replace("score\n", "score\nHours studied in a week,Score in the final exam\n"),
    "units in cells": "hours,score\n" + format_rows("{x} h,{y}pts"),
    "repeated header": PLAIN.replace("5,60", "hours,score\n5,60"),
    "comments": '# a "survey; of 6, or so\n#hours;score\n' + PLAIN.replace("5,60", "#3,99\n# 3, 99\n5,60"),
    "NumPy": "# hours score\n" + format_rows("{x:.18e} {y:.18e}"),
    "NumPy with commas": "# hours,score\n" + format_rows("{x},{y}"),
    "pandas CSV": ",hours,score\n" + format_rows("{i},{x},{y}"),
    "pandas console": "   hours  score\n" + format_rows("{i}  {x:5}  {y:5}") + "\n[6 rows x 2 columns]",
    "tibble": "# A tibble: 6 × 2\n  hours score\n  <dbl> <dbl>\n" + format_rows("{i} {x:5} {y:5}"),
    "R with tabs": "hours\tscore\n" + format_rows("{name}\t{x}\t{y}"),
    "R with commas": '"hours","score"\n' + format_rows('"{i}",{x},{y}'),
    "row names with numbers": "          hours score\n"
    + format_rows("{name:9} {x:5} {y:5}").replace("Cy    ", "Cy 128"),
    "unaligned names": "name hours score\n" + format_rows("{name} {x} {y}"),
    "aligned total": "name   hours score\n" + format_rows("{name:6} {x:5} {y:5}") + "          27   367",
    "title and total with spaces": "Survey of 2026\nhours score\n" + format_rows("{x} {y}") + "Total 27 367",
    "spaces and decimal commas": "hours score\n" + format_rows("{x},0 {y},00"),
    "trailing separators": "hours,score\n" + format_rows("{x},{y},"),
    "Markdown": "| hours | score |\n|---|--:|\n" + format_rows("| {x} | {y} |"),
    "transposed with a title": "Table 2\nhours,1,2,4,5,7,8\nscore,52,55,61,60,68,71",
    "transposed with names": "name,A,B,C,D,E,F,Total\nhours,1,2,4,5,7,8,27\nscore,52,55,61,60,68,71,367",
    "transposed with spaces": "hours 1 2 4 5 7 8\nscore 52 55 61 60 68 71",
    "lists": "hours: 1, 2, 4, 5, 7, 8\nscore: 52, 55, 61, 60, 68, 71",
    "R vectors": "hours <- c(1,2,4,5,7,8)\nscore <- c(52,55,61,60,68,71)",
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_equivalent_file_gives_same_columns(name):
    assert read_columns(EQUIVALENT_FILES[name]) == COLUMNS


@pytest.mark.parametrize(
    "text",
    [
        NAMED + "Max,3,58",
        NAMED + "SD,3,58",
        NAMED + ",3,58",
        NAMED + "Total Wine,3,58",
        PLAIN + "4.5,61.17",
        PLAIN + "8,",
        "x,y\n1,2\n2,4\n3,6",
        "x,y\n1,2\n2,5\n4,4\n5,5\n3,4",
        "x,y,z\n-1,-1,0\n1,-1,0\n-1,1,0\n1,1,0\n0,0,0",
        "rating,x,y\nAverage,1,2\nGood,2,5\nPoor,4,4\nGood,5,5",
    ],
)
def test_case_that_resembles_a_summary_is_kept(text):
    assert read_data_table(text).layout.omitted_rows == {}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2019,2020\n1.5,2\n3,4", {"2019": [1.5, 3], "2020": [2, 4]}),
        ("Rates\n,2015,2020\nA,1,2\nB,3,4", {"2015": [1, 3], "2020": [2, 4]}),
        ("    2019 2020\nOak    1    2\nElm    3    4", {"2019": [1, 3], "2020": [2, 4]}),
        ("2019,2020\n2020,2400", {"Column 1": [2019, 2020], "Column 2": [2020, 2400]}),
        ("Year,2019,2020,2021\nSales,3,4,6", {"Year": [2019, 2020, 2021], "Sales": [3, 4, 6]}),
        (",sales\n2019,3\n2020,4", {"Column 1": [2019, 2020], "sales": [3, 4]}),
        ("#,# of rooms\n1,3\n2,4", {"#": [1, 2], "# of rooms": [3, 4]}),
        ("# of rooms,y\n1,3\n2,4", {"# of rooms": [1, 2], "y": [3, 4]}),
        ('x,y\n1,"($1,200.50)"\n2,$(3)\n3,4.5-\n4,$ -', {"x": [1, 2, 3, 4], "y": [-1200.5, -3, -4.5, 0]}),
        ("x;y\n1;(1,5)\n2;2,25", {"x": [1, 2], "y": [-1.5, 2.25]}),
        (
            "  x    y   z\n1.5       10\n2.5   20  30\n3.5   21  31",
            {"x": [1.5, 2.5, 3.5], "y": [None, 20, 21], "z": [10, 30, 31]},
        ),
        ("g,y\nDay,1\nday,2\nday,3\nDAY.,4", {"g": ["day"] * 4, "y": [1, 2, 3, 4]}),
        ("g,y\nAA,1\nAa,2\naa,3\nAa,4", {"g": ["AA", "Aa", "aa", "Aa"], "y": [1, 2, 3, 4]}),
        ("plant,10,20\nA,1,2\nB,2,3\nC,1,4", {"10": [1, 2, 1], "20": [2, 3, 4]}),
        ("land,1990,2020\nA,1,2\nB,2,3\nC,1,4", {"1990": [1, 2, 1], "2020": [2, 3, 4]}),
        (
            "x,y\n1950,1955\n900,800\n2400,2600\n1500,1400",
            {"x": [1950, 900, 2400, 1500], "y": [1955, 800, 2600, 1400]},
        ),
        ("Study hours 1 2 4\nExam score 5 6 9", {"Study hours": [1, 2, 4], "Exam score": [5, 6, 9]}),
        ('x,y\n1,"Rs. 45,00,000"\n2,Rs. 900', {"x": [1, 2], "y": [4_500_000, 900]}),
        ("height (cm) mass (kg)\n1 3\n2 4", {"height (cm)": [1, 2], "mass (kg)": [3, 4]}),
        ("dose,y\nnone,1\nlow,2\nNA,..\nlow,4", {"dose": ["none", "low", None, "low"], "y": [1, 2, None, 4]}),
    ],
)
def test_heading_and_value_variants_give_expected_columns(text, expected):
    assert read_columns(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,2\n2,1,250\n3,5\n4,6", "Row 3 has 3 values under 2 headings"),
        ("x,y\n1,2,5\n2,3,7\n3,4,5", "Row 2 has 3 values under 2 headings"),
        ("x y z\n1 20 3\n10 5\n200 4 66\n3 4 5", "Line 3 has 2 values, where most have 3"),
        ("a,b\n1,2\n3,4\n\nc,d\n5,6\n7,8", "Row 5 looks like the headings of a second table"),
    ],
)
def test_ambiguous_file_is_rejected_with_cause(text, cause):
    with pytest.raises(TableError, match=cause):
        read_data_table(text)


def test_first_case_with_typo_is_not_header():
    assert read_data_table(",x,y\n1a,1,52\n2,2,55\n3,4,61").layout.header.number == 1


def test_options_override_detection():
    assert read_columns(NAMED + "Total,27,367", kept_rows=frozenset([8]))["hours"][-1] == 27
    assert read_columns(NAMED + ",27,367", excluded_rows=frozenset([2]))["hours"] == [2, 4, 5, 7, 8]
    assert read_columns("2019,2020\n1,2", header_row=0) == {"Column 1": [2019, 1], "Column 2": [2020, 2]}


PIECES = [*'0123456789,;\t \n\n\n".#-()', "x", "NA", "Total", "SD", "2019", "2020", "  ", "1e300", ":", "kg"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join), st.sampled_from([None, True]))
def test_any_text_gives_a_table_or_a_table_error(text, transpose):
    try:
        table = read_data_table(text, ReadOptions(transpose=transpose))
    except TableError as error:
        assert str(error)
    else:
        assert {len(values) for values in table.parse_columns()[0].values()} <= {len(table.layout.cases)}


def test_command_needs_no_database(tmp_path):
    def run_command(*arguments):
        return subprocess.run(
            [Path(sys.executable).with_name("leastwise"), "read_dataset", *arguments],
            env=os.environ | {"LEASTWISE_DATA": str(tmp_path / "data")},
            capture_output=True,
            text=True,
            check=False,
        )

    file = tmp_path / "data.csv"
    file.write_text("Długość,y\n1,2\n2,NA\n3,5\n", encoding="cp1250")
    assert json.loads(run_command(file, "--encoding", "cp1250", "--exclude-rows", "4").stdout) == {
        "columns": {"Długość": [1, 2], "y": [2, None]},
        "notes": [
            "Row 4 left out: at your request.",
            "The file was read as Windows-1250 (Central European).",
        ],
    }
    file.write_text("x,y\n1,2\n2,4o\n3,5\n")
    result = run_command(file)
    assert result.returncode == 1 and "“4o”, in row 3 of “y”" in result.stderr
    assert not (tmp_path / "data").exists()
