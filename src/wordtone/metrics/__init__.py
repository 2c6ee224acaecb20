"""Scores for restyled pictures."""
