"""What each process does in test_team.py: python replica.py SET OUT."""

import sys
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

from wordtone.training import team
from wordtone.training.recipe import Recipe, descend
from wordtone.training.runs import Run


class Echo(Recipe):
    name, decay = "flow", False

    def __init__(self, pictures):
        torch.manual_seed(team.rank())  # they must be made equal, not merely start so
        self.pictures, self.chances = pictures, []
        self.nets = nn.ModuleDict({"net": nn.Sequential(nn.Conv2d(3, 3, 3, padding=1), nn.BatchNorm2d(3))})
        self.nets.to(memory_format=torch.channels_last)
        self.optimisers = [torch.optim.SGD(self.nets.parameters(), 0.1, momentum=0.9)]

    def step(self):
        batch = self.pictures.draw(2)
        descend(self.optimisers[0], loss := (self.nets["net"](batch) - batch).square().mean())
        self.chances.append(torch.rand(()))
        return {"loss": loss}


data, out = map(Path, sys.argv[1:])
for name, legs in (("whole", [4]), ("resumed", [2, 4])):
    for steps in legs:
        run = Run(data, out / name, steps, device="cpu")
        recipe = Echo(run.pictures("pictures", run.rows(pictures=data)["pictures"], 32))
        run.teach(recipe, run.begin("flow", {}), steps)
    state = {key: tensor.contiguous() for key, tensor in recipe.nets.state_dict().items()}
    save_file(state, out / f"{name}{team.rank()}.safetensors")
seen = [*(row.path.name for row in recipe.pictures.rows), *map(str, recipe.chances)]
(out / f"seen{team.rank()}.txt").write_text("\n".join(seen))
