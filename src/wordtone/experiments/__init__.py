"""Evaluations with their controls, ablations and user studies."""
