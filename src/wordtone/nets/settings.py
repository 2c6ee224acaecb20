"""The sizes and switches that define the networks. A model's card stores them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FlowSettings:
    side: int = 64  # pictures are shrunk to side x side to be measured
    squeezes: int = 0  # a block for each; 0 is one block at the picture's own resolution
    spare: int = 21  # channels of zeros joined to the picture's three
    depth: int = 3  # actnorm, 1x1 convolution and coupling, for each block
    hidden: int = 64
    kernel: int = 1
    floor: float = 1e-3  # added to each variance, so a flat picture has a usable style

    @property
    def channels(self) -> int:
        return int((3 + self.spare) * 4**self.squeezes)

    @property
    def stride(self) -> int:
        """A flow that treats each pixel alone can learn from every stride-th one, which is far quicker."""
        return 1 if self.squeezes or self.kernel > 1 else self.side // 16


@dataclass(frozen=True)
class GanSettings:
    text_encoder: str = "minilm"  # or "lstm"
    text_width: int = 64  # of the sentence and word features
    condition: int = 32
    noise: int = 8
    hidden: int = 256
    grid: int = 16  # Stage II pools the latent to grid x grid first
    cross_map: tuple[int, int] = (32, 8)  # channels and side of v_ca
    self_map: tuple[int, int] = (64, 4)  # channels and side of v_sa
    relative: bool = True  # predict a move from the picture's own style, not a style
    stage_two: bool = True
    content: bool = True  # Stage II sees the picture
    self_attention: bool = True
    image_critics: bool = True  # the branches D^i and D^ci
    critic_width: int = 16


@dataclass(frozen=True)
class PainterSettings:
    width: int = 24


@dataclass(frozen=True)
class DrawingSettings:
    tiled: bool = False  # StackGAN's own networks, with the text and the style tiled as channels
    z_dim: int = 64
    embedding_dim: int = 32  # of the caption, after conditioning augmentation
    gf_dim: int = 32  # every width of the generators is in proportion to this
    df_dim: int = 32  # and of the critics, to this
