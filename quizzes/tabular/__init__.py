"""Readers and writers for CSV files and workbooks."""
