"""Printed papers, answer entry and answer sheet imports."""
