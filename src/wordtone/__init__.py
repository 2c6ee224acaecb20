"""Give a photo the colour and texture of any sentence."""

from wordtone.errors import WordtoneError
from wordtone.restyling.api import Look, restyle

__version__ = "0.1.0"
__all__ = ["Look", "WordtoneError", "restyle"]
