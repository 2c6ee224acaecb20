"""From a sentence to word and sentence features."""
