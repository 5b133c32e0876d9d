"""Map roster headings to fields."""

import re
import unicodedata

ColumnMapping = dict[str, int]  # column index by field name

FIELD_LABELS = {
    "given_name": "Given name",
    "family_name": "Family name",
    "name": "Whole name",
    "email": "Email",
    "student_id": "Student ID",
    "username": "Username",
    "section": "Section",
    "lms_id": "Canvas ID",
}
IDENTIFIER_FIELDS = ("lms_id", "student_id", "email", "username")

# Matched exactly, since "Nom" is a prefix of "Nombre". Within a field, earlier entries take precedence.
HEADINGS = {
    "given_name": "first name, given name, given names, forename, forenames, first, given, "
    "student first name, preferred first name, preferred name, vorname, prénom, voornaam, nombres",
    "family_name": "last name, family name, surname, last, family, student last name, nachname, "
    "familienname, nom de famille, apellido(s), apellido, achternaam, cognome, sobrenome",
    "name": "student name, full name, name, student, sortable name, display name, name (last first), "
    "vollständiger name, nom complet, nom, nombre completo, nombre, nome, naam",
    "email": "email, email address, student email, student email address, university email, campus email, "
    "school email, mail, e-mail-adresse, adresse de courriel, courriel, adresse e-mail, adresse mail, "
    "dirección de correo, dirección de correo electrónico, correo electrónico, correo, e-mailadres",
    "student_id": "SIS user id, student id, student number, student id number, student no, id number, "
    "OrgDefinedId, identifier, SID, SIS id, matriculation number, registration number, roll number, roll no, "
    "university id, matrikelnummer, matrikelnr, id-nummer, numéro d'identification, numéro étudiant, "
    "numéro d'étudiant, número de id, id de estudiante, matrícula, studentnummer, id",
    "username": "SIS login id, username, login, login id, login name, NetID, user id, anmeldename, "
    "benutzername, nom d'utilisateur, nombre de usuario, usuario, gebruikersnaam",
    "section": "section, sections, section name, group, groups, gruppe, gruppen, groupe, groupes, "
    "grupo, grupos",
    "lab": "recitation, recitation section, lab section, discussion section, tutorial group",
    "role": "role, roles, course role, rolle, rollen, rôles, rol",
    "permission": "permission, permission level",
    "status": "enrollment status, enrolment status, registration status, reg status, enrl status, "
    "enrollment state, course status, status, status note, student status, statut, estado",
    "available": "availability, enabledUser, disponibilidad",
    "suspended": "suspended",
}
AMBIGUOUS_NAME_HEADINGS = {"name", "nom", "nombre", "nome", "naam"}
# "Quiz (48213)" in Canvas, "Quiz [Total Pts: 10 Score] |730152" in Blackboard, and Brightspace's.
GRADE_HEADING = re.compile(r"\(\d+\)$|\|\d+$| Points Grade\b")


def normalize_cell(text: str) -> str:
    """Return the letters and digits of `text`, casefolded and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text[:200].casefold())))


_FIELDS_BY_HEADING = {
    normalize_cell(heading): (field, rank)
    for field, headings in HEADINGS.items()
    for rank, heading in enumerate(headings.split(", "))
}


def is_heading(cell: str) -> bool:
    return normalize_cell(cell) in _FIELDS_BY_HEADING


def find_columns(header: list[str]) -> ColumnMapping:
    headings = [normalize_cell(cell) for cell in header]
    columns: ColumnMapping = {}
    for (field, _), index in sorted(
        (_FIELDS_BY_HEADING[name], i) for i, name in enumerate(headings) if name in _FIELDS_BY_HEADING
    ):
        columns.setdefault(field, index)
    if "id" in headings and {"sisloginid", "sisuserid"} & set(headings):  # Canvas's internal user id
        columns["lms_id"] = headings.index("id")
        if columns["student_id"] == columns["lms_id"]:
            del columns["student_id"]
    missing = {"given_name", "family_name"} - set(columns)
    # "Nom" beside "Prénom" is the family name, and "Nombre" beside "Apellido" the given name.
    if len(missing) == 1 and "name" in columns and headings[columns["name"]] in AMBIGUOUS_NAME_HEADINGS:
        columns[missing.pop()] = columns.pop("name")
    return columns
