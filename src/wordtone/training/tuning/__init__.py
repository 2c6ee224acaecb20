"""The search for training settings, on Optuna."""
