"""Telling what is stored: status, notices, results and reports."""
