"""What one running studio holds, and the threads that do its work."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import Depends, Request
from starlette.requests import ClientDisconnect

from wordtone.studio.bindery import Bindery
from wordtone.studio.limits import Limits
from wordtone.studio.photos import Photo, StoryPicture
from wordtone.studio.shelf import Shelf

Result = TypeVar("Result")
_WORKERS = 2  # a job uses every core, but a long one must not hold up the previews


class Workshop:
    def __init__(self, model: Path | None, limits: Limits) -> None:
        self.model, self.limits = model, limits
        self.photos = Shelf[Photo](limits.photos, limits.held_bytes)
        self.story_pictures = Shelf[StoryPicture](limits.story_pictures, limits.held_bytes)
        self.bindery = Bindery()
        self._threads = ThreadPoolExecutor(_WORKERS)
        self._turn = asyncio.Semaphore(_WORKERS)

    async def run(self, request: Request, job: Callable[[], Result]) -> Result:
        """Do a job in its turn, unless its client has left by then, as the page does with each stale preview."""
        async with self._turn:
            if await request.is_disconnected():
                raise ClientDisconnect
            return await asyncio.wrap_future(self._threads.submit(job))


async def _workshop(request: Request) -> Workshop:
    workshop: Workshop = request.app.state.workshop
    return workshop


Shop = Annotated[Workshop, Depends(_workshop)]
