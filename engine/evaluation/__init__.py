"""Evaluation of the quantity graph on batches of variants."""
