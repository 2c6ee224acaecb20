"""Drawing a caption."""

from fastapi import APIRouter, Request, Response
from pydantic import Field

from wordtone.drawing.api import generate
from wordtone.drawing.drawer import MAX_CAPTION
from wordtone.studio.routes.common import Styled, attachment, gives
from wordtone.studio.workshop import Shop

router = APIRouter(tags=["draw"])


class Draw(Styled):
    """The arguments of `wordtone.generate`."""

    caption: str = Field(max_length=MAX_CAPTION)


@router.post("/draw", **gives(".png"))
async def draw(request: Request, shop: Shop, asked: Draw) -> Response:
    """One picture, 256 x 256."""
    painting = asked.painting(shop)

    def job() -> Response:
        image = generate(asked.caption, like=painting(), style=asked.style, seed=asked.seed, model=shop.model)
        return attachment("drawing.png", image.save)

    return await shop.run(request, job)
