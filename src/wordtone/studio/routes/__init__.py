"""The HTTP API: a module for each tab of the page, and one for uploads."""
