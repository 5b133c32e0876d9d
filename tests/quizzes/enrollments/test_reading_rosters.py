import pytest

from quizzes.enrollments.tables import read_people, read_sheet
from quizzes.tabular.reading import TableError


def parse_students(source, *fields):
    people = [person for person in read_people(read_sheet(source)) if not person.skipped]
    return [tuple(getattr(person, field) for field in fields) for person in people]


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff"First name","Last name","Email address",Groups\nAda,King,ada@x.edu,"A; B"',
        "Prénom;Nom;Adresse de courriel\nAda;King;ada@x.edu",
        'Nombre:Apellido(s):"Dirección de correo":"Cuestionario: 1 (Real)"\nAda:King:ada@x.edu:-',
        "Name;Vorname;E-Mail\nKing;Ada;ada@x.edu",
        "First Name,Last Name,SID,Email,Sections,Q1,Q1 - Max Points\nAda,King,7,ada@x.edu,,3,4",
        "Name,SID,Email,Role\nAda King,7,ada@x.edu,Student\nPat Lee,,pat@x.edu,TA",
        "LastName,FirstName,ID,SIS Login ID,Section\n    Points Possible,,,,\nKing,Ada,51,Ada@x.edu,A",
        "FIRST_NAME\tLAST_NAME\tEMAIL\nAda\tKing\tADA@X.EDU",
        "Name,Contact\nAda King,ada@x.edu",
        "Name,Email\nAda King,Ada King <ada@x.edu>\nName,Email\nAda King,ada@x.edu",
        "First name,Last name,Email address,Suspended\nAda,King,ada@x.edu,\nBo,Li,bo@x.edu,Yes",
        "King, Ada <ada@x.edu>; ",
        "Ada King ada@x.edu",
        "ada@x.edu, Ada King",
        "Ada King\tada@x.edu",
    ],
)
def test_roster_formats_parse_to_same_student(text):
    assert parse_students(text.encode(), "given_name", "family_name", "email") == [
        ("Ada", "King", "ada@x.edu")
    ]


@pytest.mark.parametrize("separator", [", ", ";", "\n", " ", ",\r\n"])
def test_bare_emails_parse_with_any_separator(separator):
    assert parse_students(separator.join(["a@x.edu", "b@x.edu"]), "email", "given_name") == [
        ("a@x.edu", ""),
        ("b@x.edu", ""),
    ]


def test_headerless_table_keeps_first_row():
    assert parse_students("Ada,King,a@x.edu,Student\nBo,Li,b@x.edu,Student", "email") == [
        ("a@x.edu",),
        ("b@x.edu",),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Student,ID,SIS Login ID,Section\n"King, Ada",51,ada,A', ("51", "", "ada")),
        ("Name,ID,Username\nAda King,51,ada", ("", "51", "ada")),
        ("OrgDefinedId,Q Points Grade,End-of-Line Indicator\n#0051,3,#", ("", "0051", "")),
        ("Apellidos\tNombre\tNombre de usuario\tID de estudiante\nKing\tAda\tada\t051", ("", "051", "ada")),
        ('Student ID,Name\n"=""0051""",Ada\nTotal,1\nPrinted on 1 May,', ("", "0051", "")),
    ],
)
def test_id_columns_map_to_correct_fields(text, expected):
    assert parse_students(text, "lms_id", "student_id", "username") == [expected]


def test_lecture_and_lab_rows_are_joined():
    text = "Username,Section\na,301-001\nb,301-001\na,301-L01\nb,301-001"
    assert parse_students(text, "username", "section") == [("a", "301-001 and 301-L01"), ("b", "301-001")]


@pytest.mark.parametrize(
    "status",
    [
        "Withdrew",
        "Drop",
        "Not Enrolled",
        "Waitlist",
        "Wait-listed",
        "Dropped (W)",
        "W",
        "UNENROLLED",
        "Abgemeldet",
    ],
)
def test_status_other_than_enrolled_is_skipped(status):
    enrolled = ["Enrolled", "**Web Registered**", "Active", "Audit", "C", "Re-enrolled", ""]
    text = "Username,Registration Status\n" + "".join(
        f"u{n},{cell}\n" for n, cell in enumerate([*enrolled, status])
    )
    assert [person.skipped for person in read_people(read_sheet(text))] == [""] * 7 + [f"Listed as {status}."]


WEBWORK_RECORDS = """\
000-00-0001 ,King ,Ada ,C , ,001 ,R2 ,ada@x.edu ,aking ,$6$hunter2 ,0
000-00-0002 ,Li ,Bo ,D , ,001 ,R2 ,bo@x.edu ,bli ,$6$hunter2 ,0
# 000-00-0003 ,Ode ,Cy ,C , ,001 ,R2 ,cy@x.edu ,code ,$6$hunter2 ,0
prof ,Lee ,Pat ,C , , , ,pat@x.edu ,plee ,$6$hunter2 ,10
practice1 ,Practice , ,C , , , , ,practice1 , ,-5
"""


@pytest.mark.parametrize(
    "header",
    [
        "# Field order: student_id,last_name,first_name,status,comment,section,recitation,email_address,"
        "user_id,password,permission\n",
        "# Exported in May\n",
        "",
    ],
)
def test_webwork_list_keeps_ids_and_skips_staff(header):
    source = header + WEBWORK_RECORDS
    assert parse_students(
        source, "student_id", "given_name", "family_name", "username", "email", "section"
    ) == [("000-00-0001", "Ada", "King", "aking", "ada@x.edu", "001 and R2")]
    assert "hunter2" not in repr(read_sheet(source))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Martin Luther King Jr.", ("Martin Luther", "King Jr.")),
        ("Martin King, Jr.", ("Martin", "King Jr.")),
        ("King, Jr., Martin", ("Martin", "King Jr.")),
        ("King, Martin, Jr.", ("Martin", "King Jr.")),
        ("King, Martin III", ("Martin", "King III")),
        ("King Jr., Martin", ("Martin", "King Jr.")),
        ("King, JR", ("JR", "King")),
        ("Neymar Jr.", ("Neymar Jr.", "")),
        ("Naosuke Ii", ("Naosuke", "Ii")),
        ("Anna van der Berg (she/her)", ("Anna", "van der Berg")),
        ("Van Nguyen", ("Van", "Nguyen")),
        (",", ("", "")),
    ],
)
def test_full_name_splits_into_given_and_family(name, expected):
    assert parse_students(f'Name,Email\n"{name}",a@x.edu', "given_name", "family_name") == [expected]


def test_skipped_rows_have_reasons():
    text = f"Name,Email\nAda,ada@x.edu\n\nBo,bo at x.edu\nCy,\nDi,ADA@x.edu\n{'E' * 151},e@x.edu"
    assert {person.row: person.skipped for person in read_people(read_sheet(text))} == {
        2: "",
        4: "“bo at x.edu” is not an email address.",
        5: "No email, student ID or username.",
        6: "Email is the same as in row 2.",
        7: "Given name is longer than 150 characters.",
    }


def test_password_column_is_discarded():
    assert "hunter2" not in repr(read_sheet("username,password\nada,hunter2"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Wer,Kennung\nAda,7", "No column is headed Email.*Wer, Kennung"),
        ("Student ID,Name\n2.02601E+11,Ada", "Row 2 .* rounded"),
        ("Username\n" + "ada\n" * 20_001, "20,000 rows"),
    ],
    ids=["unknown headings", "rounded ID", "too long"],
)
def test_invalid_roster_error_names_cause(text, cause):
    with pytest.raises(TableError, match=cause):
        read_people(read_sheet(text))
