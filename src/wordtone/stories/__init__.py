"""Scenes, picture choice and books. Importing this needs no extra."""

from wordtone.stories.api import illustrate
from wordtone.stories.book import Book, Match, Scene

__all__ = ["Book", "Match", "Scene", "illustrate"]
