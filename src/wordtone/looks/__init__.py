"""A look is a colour table and a texture. This package applies, saves and exports it."""

from wordtone.looks.look import FixedLook
from wordtone.looks.table import Table, identity, lookup
from wordtone.looks.texture import Texture

__all__ = ["FixedLook", "Table", "Texture", "identity", "lookup"]
