"""Sending a picture once, to refer to it by its id from then on."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from wordtone.errors import PictureError
from wordtone.studio.memory import trim
from wordtone.studio.photos import Photo, StoryPicture, check_pixels, for_screen
from wordtone.studio.routes.common import Id, gives
from wordtone.studio.scratch import scratch
from wordtone.studio.workshop import Shop, Workshop

router = APIRouter(tags=["uploads"])

Item = TypeVar("Item")
Name = Annotated[str, Query(max_length=255, description="What messages call the file. It is never used as a path")]
Size = Literal["preview", "thumbnail"]
_FILE_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class Held(BaseModel):
    id: str


class HeldPhoto(Held):
    width: int
    height: int
    format: str = Field(description="The format of its download, unless another is asked for")


@router.post("/photos", status_code=201, openapi_extra=_FILE_BODY)
async def add_photo(request: Request, shop: Shop, name: Name = "the upload") -> HeldPhoto:
    """Hold a photo or a painting. The body is the file itself."""
    photo = await _receive(request, shop, name, Photo.read)
    width, height = photo.full.size
    return HeldPhoto(id=shop.photos.add(photo), width=width, height=height, format=photo.format)


@router.get("/photos/{id}", **gives(".jpg", ".webp"))
async def show_photo(request: Request, shop: Shop, id: Id, size: Size = "preview") -> Response:
    """The photo as it is, in a form that any browser shows."""
    photo = shop.photos[id]
    return await shop.run(request, lambda: for_screen(getattr(photo, size)))


@router.delete("/photos/{id}", status_code=204)
async def forget_photo(shop: Shop, id: Id) -> None:
    shop.photos.remove(id)


@router.post("/story-pictures", status_code=201, openapi_extra=_FILE_BODY)
async def add_story_picture(request: Request, shop: Shop, name: Name = "the upload") -> Held:
    """Hold a picture to offer to a story. The body is the file itself."""
    return Held(id=shop.story_pictures.add(await _receive(request, shop, name, StoryPicture.read)))


@router.get("/story-pictures/{id}", **gives(".jpg", ".webp"))
async def show_story_picture(shop: Shop, id: Id) -> Response:
    """Its thumbnail."""
    return for_screen(shop.story_pictures[id].thumbnail)


@router.delete("/story-pictures/{id}", status_code=204)
async def forget_story_picture(shop: Shop, id: Id) -> None:
    shop.story_pictures.remove(id)


async def _receive(request: Request, shop: Workshop, name: str, read: Callable[[Path], Item]) -> Item:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise PictureError("send the file itself as the body, not a form: with curl, use --data-binary @FILE")
    suffix = re.search(r"\.[A-Za-z0-9]{1,5}\Z", name)  # only its suffix tells a camera's RAW file from a TIFF
    with scratch() as folder:
        path = folder / f"upload{suffix[0] if suffix else ''}"
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)

        def decode() -> Item:
            trim()
            check_pixels(path, shop.limits.pixels)
            return read(path)

        try:
            return await shop.run(request, decode)
        except PictureError as error:
            raise PictureError(str(error).replace(str(path), name)) from error
