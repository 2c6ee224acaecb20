"""Scores for restyled and drawn pictures, each with its interval."""
