"""Training the drawing model, a stage at a time."""
