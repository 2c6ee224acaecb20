"""The two presets, and `--set`, which changes one setting of either."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from wordtone.errors import DataError
from wordtone.nets.settings import FlowSettings, GanSettings, PainterSettings
from wordtone.training.drawing.presets import DrawingPreset


@dataclass(frozen=True)
class FlowPreset:
    net: FlowSettings = field(default_factory=FlowSettings)
    rate: float = 5e-3
    decay: bool = True
    batch: int = 48  # regraded pictures in a step
    regrade_weight: float = 1.0
    painting_batch: int = 1  # pairs of a picture and a painting in a step
    vgg_depth: int = 3
    content_weight: float = 3.0
    style_weight: float = 1.0


@dataclass(frozen=True)
class GanPreset:
    net: GanSettings = field(default_factory=GanSettings)
    batch: int = 64
    rate: float = 2e-3
    critic_rate: float = 1e-3
    text_rate: float = 1e-3
    betas: tuple[float, float] = (0.9, 0.99)
    decay: bool = True
    made_pairs: bool = True  # also learn from pictures graded to suit a labelled text
    reader_share: float = 1.5  # steps that the text reader first takes alone, for each step of the GAN
    adversarial_weight: float = 0.02
    pearson_weight: float = 0.1  # the paper's lambda
    colour_weight: float = 1.0  # on the mean CIELAB distance from the real picture
    divergence_weight: float = 1e-3  # on conditioning augmentation
    mismatched: bool = True  # the critics also see real pictures under the wrong text


@dataclass(frozen=True)
class PainterPreset:
    net: PainterSettings = field(default_factory=PainterSettings)
    batch: int = 1
    rate: float = 2.5e-3
    examples: int = 16  # made of each medium
    content_weight: float = 0.1
    medium_weight: float = 0.2
    departure_weight: float = 0.08  # on departing from the manner of a painting's medium
    touch_weight: float = 0.012


PAINTER = {"default": PainterPreset()}
FLOW = {
    "default": FlowPreset(),
    "paper": FlowPreset(
        FlowSettings(side=256, squeezes=2, spare=0, depth=8, hidden=512, kernel=3),
        rate=1e-4,
        decay=False,
        regrade_weight=0,
        painting_batch=2,
        vgg_depth=4,
        content_weight=0.1,
    ),
}
GAN = {
    "default": GanPreset(),
    "paper": GanPreset(
        GanSettings(
            text_encoder="lstm",
            text_width=256,
            condition=100,
            noise=100,
            grid=64,
            cross_map=(128, 16),
            self_map=(256, 8),
            relative=False,
            critic_width=64,
        ),
        batch=16,
        rate=2e-4,
        critic_rate=2e-4,
        text_rate=2e-3,
        betas=(0.5, 0.999),
        decay=False,
        made_pairs=False,
        adversarial_weight=1,
        colour_weight=0,
        divergence_weight=0,
        mismatched=False,
    ),
}

# TSG-GAN's default preset, where it goes on from a trained model.
FINE_TUNING = ("batch=32", "rate=1e-3", "text_rate=3e-3")

Preset = TypeVar("Preset", DrawingPreset, FlowPreset, GanPreset, PainterPreset)
_MAY_BE_ZERO = (
    "weight",
    "rate",
    "betas",
    "squeezes",
    "spare",
    "_epoch",
    "paired_share",
    "iterations",
    "loose_steps",
    "both_batch",
)
_ALLOWED: dict[str, tuple[Callable[[Any], bool], str]] = {
    "betas": (lambda betas: max(betas) < 1, "below 1"),
    "both_batch": (lambda batch: batch != 1, "0, or at least 2"),
    "df_dim": (lambda width: width % 2 == 0, "even"),
    "gf_dim": (lambda width: width % 4 == 0, "a multiple of 4"),
    "paired_share": (lambda share: share <= 0.75, "at most 0.75"),
    "second_batch": (lambda batch: batch >= 4, "at least 4"),
    "kernel": (lambda kernel: kernel % 2 == 1, "odd"),
    "side": (lambda side: side >= 32 and side.bit_count() == 1, "a power of two from 32 up"),
    "squeezes": (lambda squeezes: squeezes <= 2, "at most 2"),
    "vgg_depth": (lambda depth: depth <= 4, "at most 4"),
}


def choose(presets: dict[str, Preset], name: str, changes: Sequence[str]) -> Preset:
    """A preset with `changes` such as `stage_two=false` or `cross_map=[256,8]`."""
    if name not in presets:
        raise DataError(f"there is no preset '{name}': choose {' or '.join(presets)}")
    preset = presets[name]
    for change in changes:
        key, _, text = change.partition("=")
        own, net = ([f.name for f in fields(part) if f.name != "net"] for part in (preset, preset.net))
        if key not in own + net:
            raise DataError(f"there is no setting '{key}': choose from {', '.join(own + net)}")
        changed: dict[str, Any] = {key: _value(key, text, getattr(preset if key in own else preset.net, key))}
        preset = replace(preset, **(changed if key in own else {"net": replace(preset.net, **changed)}))
    return preset


def _value(key: str, text: str, current: Any) -> Any:
    def fits(value: Any, like: Any) -> bool:
        if isinstance(like, tuple):
            return isinstance(value, list) and len(value) == len(like) and all(map(fits, value, like))
        if isinstance(like, bool):
            return isinstance(value, bool)
        if isinstance(like, str):
            return value in ("minilm", "lstm")
        kinds = (int, float) if isinstance(like, float) or key.endswith(("weight", "share")) else (int,)
        return type(value) in kinds and (value > 0 or (value == 0 and key.endswith(_MAY_BE_ZERO)))

    try:
        value = text if isinstance(current, str) else json.loads(text)
    except ValueError:
        value = None
    if not fits(value, current):
        raise DataError(f"'{text}' is no value for {key}, which is now {json.dumps(current)}")
    if key in _ALLOWED and not _ALLOWED[key][0](value):
        raise DataError(f"{key} must be {_ALLOWED[key][1]}, not {text}")
    return tuple(map(type(current[0]), value)) if isinstance(value, list) else value
