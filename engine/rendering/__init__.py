"""MathML, notation, number formatting, plots and worked solutions."""
