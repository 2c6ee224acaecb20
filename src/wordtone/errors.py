"""The errors that wordtone raises for input it cannot use."""


class WordtoneError(ValueError):
    """A user's mistake. The message is one line that names the cause."""


class PictureError(WordtoneError):
    """A picture or video that cannot be read or written."""


class TextError(WordtoneError):
    """Text that gives no look, or a caption that cannot be drawn."""


class LookError(WordtoneError):
    """A look or colour table that cannot be read or written."""


class ModelError(WordtoneError):
    """A model that is missing, damaged or of a later format."""


class DataError(WordtoneError):
    """Training data or a training run that cannot be used."""


class StoryError(WordtoneError):
    """A document that cannot be read or illustrated."""


class MissingExtraError(WordtoneError):
    """A feature whose optional packages are not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f"{feature} needs the '{extra}' extra: in the wordtone folder, run pip install \".[{extra}]\"")
