import pytest

from tests.quizzes.banks.pages import EditorPage

pytestmark = pytest.mark.django_db

PASTED = "id,dose,site,cured\n" + "\n".join(
    f"{row + 1},{row * 7 % 23},{'ab'[row % 2]},{'yes' if row % 3 else 'no'}" for row in range(40)
)


def redraw_page(page, values, **extra):
    page.fill_fields(values)
    return page.load_response(page.client.post(page.url, page.fields | extra))


@pytest.fixture
def page(author):
    return EditorPage(author, family="linear-model")


def test_ticks_change_only_their_own_terms_of_the_typed_formula(page):
    typed = "body_mass ~ flipper_length * species + sqrt(bill_depth)"
    redraw_page(page, {"model": typed, "model_terms": ["flipper_length", "species", "sex"]})
    expected = "body_mass ~ flipper_length + species + sqrt(bill_depth) + flipper_length:species + sex"
    assert page.fields["model"] == [expected]
    terms = [term for term in page.fields["model_terms"] if term != "species"]
    redraw_page(page, {"model_terms": terms, "model_response": "log(flipper_length)"})
    assert page.fields["model"] == ["log(flipper_length) ~ sqrt(bill_depth) + sex"]


def test_new_source_replaces_only_an_unedited_formula(author):
    page = EditorPage(author, family="logistic-regression")
    redraw_page(page, {"source": "data", "data": PASTED}, source_changed="1")
    assert page.fields["model"] == ["cured ~ dose"]
    redraw_page(page, {"model": "cured ~ dose + site", "source": "simulation"}, source_changed="1")
    assert page.fields["model"] == ["cured ~ dose + site"] and "no column “dose”" in page.errors["model"]
    spec = redraw_page(page, {"source": "data"}, source_changed="1").save().latest.spec
    assert spec["data"]["site"][:2] == ["a", "b"] and spec.keys().isdisjoint(["dataset", "simulation"])


@pytest.mark.parametrize("family", ["linear-model", "logistic-regression"])
def test_simulation_opens_on_a_working_example(author, family):
    page = redraw_page(EditorPage(author, family=family), {"source": "simulation"}, source_changed="1")
    assert (page.fields["model"], page.errors) == (["y ~ x"], {})


def test_blank_cells_and_case_survive_a_formula_error(page):
    redraw_page(page, {"show": "both"})
    controls = page.response.context["editor"].controls["predict_at"].children
    values = {controls["species"].name: "Gentoo", controls["flipper_length"].name: "210"}
    rows = ["(Intercept)", "flipper_length", "speciesChinstrap", "speciesGentoo"]
    blank = [*(f"p_values[{row}]" for row in rows), "standard_errors[speciesGentoo]", "rse"]
    [model] = page.fields["model"]
    redraw_page(page, values | {"blank": blank, "model": "body_mass ~ flipper_length +"})
    assert list(page.errors) == ["model"]
    spec = redraw_page(page, {"model": model}).save().latest.spec
    assert spec["predict_at"] == {"species": "Gentoo", "flipper_length": 210}
    assert spec["blank"] == ["standard_errors[speciesGentoo]", "p_values", "rse"]


def test_unreadable_cell_is_reported_only_in_a_column_of_the_model(author):
    page = EditorPage(author, family="logistic-regression")
    redraw_page(
        page, {"source": "data", "data": PASTED.replace("\n2,7,", "\n2,7o,"), "model": "cured ~ site"}
    )
    assert page.errors == {}
    assert "is not a number" in redraw_page(page, {"model": "cured ~ dose"}).errors["data"]
