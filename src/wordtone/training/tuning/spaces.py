"""The settings that are searched, by the names that `--set` takes."""

from dataclasses import dataclass

from optuna.distributions import BaseDistribution
from optuna.distributions import CategoricalDistribution as OneOf
from optuna.distributions import FloatDistribution as Between
from optuna.distributions import IntDistribution as Whole

_RATE = Between(5e-5, 1e-2, log=True)


@dataclass(frozen=True)
class Space:
    stage: str  # the recipe whose first score is to be lowered
    settings: dict[str, BaseDistribution]


SPACES = {
    # None of these changes a network's shape, so a search can start from a trained model.
    "restyle": Space(
        "restyle",
        {
            "rate": _RATE,
            "critic_rate": _RATE,
            "text_rate": Between(1e-4, 3e-2, log=True),
            "adversarial_weight": Between(1e-3, 1, log=True),
            "pearson_weight": Between(1e-2, 3, log=True),
        },
    ),
    # The list in section 4.3 of the styled StackGAN's report.
    "generate": Space(
        "first",
        {
            "z_dim": OneOf([32, 64, 100, 128]),
            "discriminator_lr": _RATE,
            "generator_lr": _RATE,
            "lr_decay_epoch": OneOf([0, 1, 2, 5, 10, 20, 50]),
            "pretrained_epoch": OneOf([0, 1, 2, 5, 10, 20]),
            "num_embeddings": Whole(1, 5),
            "embedding_dim": OneOf([16, 32, 64, 128]),
            "gf_dim": OneOf([16, 24, 32, 48, 64, 128]),
            "df_dim": OneOf([16, 24, 32, 48, 64]),
        },
    ),
}
