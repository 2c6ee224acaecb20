"""The paper's ablations: how each row is trained here, its published figures, and the orderings that it claims."""

from typing import NamedTuple

PAPER_MEASURES = ("inception_score", "fid", "style_loss", "psnr")


class Variant(NamedTuple):
    preset: str
    changes: tuple[str, ...] = ()


class Table(NamedTuple):
    title: str
    rows: dict[str, tuple[float, ...]]  # the published IS, FID, SL and PSNR, if there are any
    claims: tuple[tuple[str, str], ...]  # a variant, and one that it is said to beat

    def published(self, variant: str) -> dict[str, float]:
        return dict(zip(PAPER_MEASURES, self.rows[variant], strict=False))


VARIANTS = {
    "full": Variant("paper"),
    "no-stage-two": Variant("paper", ("stage_two=false",)),
    "no-content": Variant("paper", ("content=false",)),
    "no-self-attention": Variant("paper", ("self_attention=false",)),
    "style-critics": Variant("paper", ("image_critics=false",)),
    "style-critics-alone": Variant("paper", ("image_critics=false", "pearson_weight=0")),
    "maps-16": Variant("paper", ("self_map=[128,16]",)),
    "maps-8": Variant("paper", ("cross_map=[256,8]",)),
    "default": Variant("default"),
    "default-no-stage-two": Variant("default", ("stage_two=false",)),
}
_FULL = (19.8, 4.87, 0.0163, 68.9)
TABLES = {
    "I": Table(
        "Table I: the parts of the model",
        {
            "no-stage-two": (10.6, 47.9, 0.0357, 59.8),
            "no-content": (10.1, 47.1, 0.0442, 61.5),
            "no-self-attention": (18.9, 9.96, 0.0181, 67.3),
            "style-critics": (16.3, 16.9, 0.0171, 64.6),
            "full": _FULL,
        },
        tuple(("full", worse) for worse in ("no-stage-two", "no-content", "no-self-attention", "style-critics")),
    ),
    "III": Table(
        "Table III: the sizes of the attention maps",
        {"maps-16": (20.4, 4.30, 0.0131, 70.38), "maps-8": (13.6, 24.3, 0.0325, 62.5), "full": _FULL},
        (("maps-16", "full"), ("full", "maps-8")),
    ),
    "IV": Table(
        "Table IV: the losses",
        {
            "style-critics-alone": (7.83, 69.3, 0.0462, 59.21),
            "style-critics": (16.4, 16.9, 0.0171, 64.6),
            "full": _FULL,
        },
        (("style-critics", "style-critics-alone"), ("full", "style-critics")),
    ),
    "default": Table(
        "The default preset, with and without Stage II",
        {"default-no-stage-two": (), "default": ()},
        (("default", "default-no-stage-two"),),
    ),
}
