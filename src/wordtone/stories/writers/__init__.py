"""From a `Document` to a file. Each module has `write(document, target, force)`."""
