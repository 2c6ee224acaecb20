import pytest
import torch

from wordtone.errors import DataError
from wordtone.nets.flow import Flow
from wordtone.nets.settings import FlowSettings
from wordtone.nets.tsg import TsgGan
from wordtone.text.tokens import Tokeniser
from wordtone.text.vocabulary import Vocabulary
from wordtone.training import loop
from wordtone.training.corpus import Corpus
from wordtone.training.flow_recipe import FlowRecipe
from wordtone.training.pairs import Pairs
from wordtone.training.presets import GAN, FlowPreset, choose
from wordtone.training.restyle_recipe import RestyleRecipe
from wordtone.training.sets import Pictures, rows_of

CPU = torch.device("cpu")


def flow_recipe(folder):
    torch.manual_seed(0)
    return FlowRecipe(Flow(FlowSettings()), FlowPreset(batch=8), Pictures(rows_of(folder), 64, CPU), None)


def gan_recipe(folder):
    torch.manual_seed(0)
    preset, rows = choose(GAN, "default", ["text_encoder=lstm", "batch=4"]), rows_of(folder)
    flow, words = Flow(FlowSettings()).freeze(), Vocabulary.of(text for row in rows for text in row.texts)
    gan, corpus = TsgGan(preset.net, flow.settings.channels, len(words)), Corpus(Tokeniser("lstm", words), CPU)
    return RestyleRecipe(flow, preset, Pairs(gan, flow.settings, rows, Pictures(rows, 64, CPU), [], corpus))


@pytest.mark.parametrize("make", [flow_recipe, gan_recipe])
def test_a_broken_run_resumes_to_the_same_weights(make, captioned, tmp_path, monkeypatch):
    whole, broken, resumed = (make(captioned) for _ in range(3))
    loop.train(whole, tmp_path / "whole", 5, seed=1)
    monkeypatch.setattr(loop, "_SAVE_SECONDS", 0)
    steps = iter([broken.step] * 3)
    monkeypatch.setattr(broken, "step", lambda: next(steps)())
    with pytest.raises(StopIteration):
        loop.train(broken, tmp_path / "broken", 5, seed=1)
    loop.train(resumed, tmp_path / "broken", 5, seed=1)
    torch.testing.assert_close(resumed.nets.state_dict(), whole.nets.state_dict(), rtol=0, atol=0)
    assert len(list((tmp_path / "broken").glob("samples-*.jpg"))) == 5


def test_the_flow_learns(captioned, tmp_path):
    def error():
        torch.manual_seed(5)
        copy, attempt, _ = recipe.regrading(recipe.pictures.draw(64, 4))
        return (copy - attempt).abs().mean()

    recipe = flow_recipe(captioned)
    before = error()
    loop.train(recipe, tmp_path, 60, seed=0)
    assert error() < 0.9 * before


def test_a_diverging_run_stops(captioned, tmp_path, monkeypatch):
    recipe = flow_recipe(captioned)
    monkeypatch.setattr(recipe, "step", lambda: {"loss": torch.tensor(float("nan"))})
    with pytest.raises(DataError, match="diverged at step 1"):
        loop.train(recipe, tmp_path, 3, seed=0)
