import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.rendering.number_formatting import format_column, format_number
from engine.text import Html, Tex, TextError, check_template, data_table, render, render_inline, render_plain


@pytest.mark.parametrize(
    ("value", "decimals", "text"),
    [
        (-0.8, None, "−0.8"),
        (0.1 + 0.2, None, "0.3"),
        (1 / 3, None, "0.3333"),
        (1 / 30000, None, "0.00003333"),
        (12.345678, None, "12.345678"),
        (100.0, None, "100"),
        (2.675, 2, "2.68"),
        (-0.001, 2, "0.00"),
        (1234567.5, 1, "1\u202f234\u202f567.5"),
        (float("nan"), 2, "undefined"),
    ],
)
def test_format_number_returns_expected_text(value, decimals, text):
    assert format_number(value, decimals) == text


def test_format_column_uses_common_decimals():
    assert format_column([1, 2.5, -3.25]) == ["1.00", "2.50", "−3.25"]


def test_placeholders_render_in_prose_and_maths():
    values = {"b": -2.5, "x": np.array([1, 2.5]), "symbol": Tex("b_1")}
    assert render("**{{b:2}}** and {{ x }}", values) == "<p><strong>−2.50</strong> and 1, 2.5</p>"
    assert render_inline("${{b:()}}^2$", values) == "<math><msup><mn>(−2.5)</mn><mn>2</mn></msup></math>"
    assert "<mfrac><mn>−2.5</mn><mrow><msub>" in render_inline(r"$\frac{{b}}{{{symbol}}}$", values)
    assert render_plain(r"$R^2 = \frac{1}{n-1} {{b:+}}$, {{symbol}}", values) == "R² = 1/(n−1) − 2.5, b₁"


@pytest.mark.parametrize("template", ["{{v}}", "${{v}}$", r"$\text{a {{v}}}$", "`{{v}}`"])
def test_placeholder_values_are_escaped(template):
    html = render(template, {"v": "<b>*a* $x$ {{v}}"})
    assert "&lt;b&gt;*a* $x$ {{v}}" in html


def test_author_markup_is_sanitized():
    html = render(
        '<script>a</script> [b](javascript:c) ![d](e) [f]({{v}} "{{v}}") &#xF0009; \U000f0009 '
        r"$\text{<i>} \color{red} x$",
        {"v": "javascript:c"},
    )
    assert set(re.findall(r"<(\w+)", html)) == {"p", "a", "math", "mtext", "mrow", "mi"}
    assert not re.search('href="javascript|style=|title=', html)


def test_alignment_needs_no_style_attribute():
    html = render("$$\n\\begin{aligned} a &= 1 \\\\\n- b &= 2 \\end{aligned}\n$$")
    assert 'class="math-right math-tight-right"' in html
    assert "style=" not in html.replace("displaystyle=", "")


@pytest.mark.parametrize(
    "prose",
    [
        "It costs $5 or $6.",
        "From $5-$10, or $20,$30.",
        "Between ${{a}} and ${{a}}, or ${{a}}/${{a}}.",
        "Price ($) against rent ($), in $/month.",
        "Price in $1000s and rent in US$.",
        "Either 5 $ or 6 $ each, or 5$ and 6$.",
    ],
)
def test_currency_is_not_maths(prose):
    assert render_inline(prose, {"a": 5}) == prose.replace("{{a}}", "5")


@pytest.mark.parametrize("template", ["$5 buys $x$", "$2x + 1$", r"$ \bar x $", r"\(x\)", r"\[x\]", r"$\$5$"])
def test_maths_delimiters_are_detected(template):
    assert render(template).count("<math") == 1


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (r"$\fraq{{slope}}$", r"fraq\{\{slope\}\}.*Unknown command"),
        ("{{slop}}", "no value called {{slop}}. You can use: slope"),
        ("{{slope * 2}}", "is not a placeholder"),
        (r"$\newcommand{\a}{x}\a$", "not allowed"),
        ("$" + r"\sqrt" * 500 + " x$", "nested too deeply"),
        ("a" * 20_001, "longer than"),
    ],
    ids=["maths", "unknown", "mistyped", "macro", "deep", "long"],
)
def test_invalid_template_error_names_cause(template, message):
    with pytest.raises(TextError, match=message):
        check_template(template, ["slope"])
    with pytest.raises(TextError, match=message):
        render(template, {"slope": 1})


PIECES = [
    *"$$$ \n\\{}^_&<>*`|[]()x1\x01",
    "{{v}}",
    "{{v:+}}",
    r"\text{",
    r"\frac",
    r"\hat",
    r"\mathrm",
    "<b>",
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join), st.sampled_from(["{}", "${}$"]))
def test_arbitrary_template_renders_safely_or_raises_error(body, frame):
    with suppress(TextError):
        html = render(frame.format(body), {"v": "<b>"})
        assert "<b>" not in html
        assert max(html + render_plain(frame.format(body), {"v": -1}), default="") < "\U000f0000"


def test_data_table_escapes_cells_and_renders_total_row():
    html = data_table(
        {"<Shop>": ["<A>", "Total"], Html("<i>x</i>"): [-1.5, 2]}, row_headers=True, total_row=True
    )
    assert re.findall(r">([^<]+)<", html) == ["&lt;Shop&gt;", "x", "&lt;A&gt;", "−1.5", "Total", "2.0"]
    assert '<tfoot><tr><th scope="row"' in html
