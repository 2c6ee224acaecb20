"""The studio: a local web page and its HTTP API. Its modules need the `studio` extra."""
