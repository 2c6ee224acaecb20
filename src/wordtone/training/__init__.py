"""Data sets, the training loop, a recipe for each model, and export."""
