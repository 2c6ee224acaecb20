"""The parts of TSG-GAN that a model keeps: its text encoder and its generators."""

from torch import nn

from wordtone.nets.generator import StyleGenerator
from wordtone.nets.readers import LstmReader, PretrainedReader
from wordtone.nets.settings import GanSettings


class TsgGan(nn.Module):
    def __init__(self, settings: GanSettings, channels: int, vocabulary: int) -> None:
        """`channels` is the width of the flow's latent, and `vocabulary` the number of indices that an LSTM reads."""
        super().__init__()
        self.settings, width = settings, settings.text_width
        self.reader = LstmReader(width, vocabulary) if settings.text_encoder == "lstm" else PretrainedReader(width)
        self.generator = StyleGenerator(settings, channels)
