"""A problem that uses every kind of setting, in a file's shorthand."""

ALL_SETTINGS_SPEC = {
    "title": "All the settings",
    "family": "simple-regression",
    "scenario": {
        "who": "A baker",
        "x": {"name": "flour", "unit": "kg", "range": [2, 20]},
        "y": {"name": "loaves", "limits": [0, 500]},
        "others": [{"name": "yeast", "slope": [0.5, 1]}],
    },
    "n": [5, 7],
    "r_squared": [0.55, 0.85],
    "plot": True,
    "predict_at": [3, 4.5],
    "text": "  Indented, <b>bold</b> & $x_1$ for {{n}} days.\n\nAnd more.\n",
    "arithmetic": False,
    "follow_through": 0,
    "difficulty": 3,
    "skills": ["line", "prediction"],
    "tags": ["week 1, extra", "Größe"],
    "variables": [{"name": "x0", "range": [3, 9]}, {"name": "shop", "values": ["north", "south"]}],
    "steps": [{"name": "rise", "formula": "slope * x0"}],
    "conditions": ["slope > 0"],
    "parts": [
        {"slope": {"points": 2.5, "hints": ["Sxy first.", "Then\nSxx."], "tolerance": 0}},
        "intercept",
        {
            "name": "guess",
            "prompt": "Predict at {{x0}}.",
            "formula": "intercept + rise",
            "mistakes": [{"formula": "rise", "feedback": "Add the intercept."}],
        },
        {
            "name": "sign",
            "prompt": "The line",
            "options": [{"text": "rises", "correct": True}, "falls"],
            "shuffle": False,
        },
        {"name": "why", "prompt": "Why?", "solution": "Because."},
    ],
}
