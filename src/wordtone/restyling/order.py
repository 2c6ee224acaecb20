"""Restyling files: everything that one `wordtone restyle` command asks for."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wordtone.errors import LookError, PictureError, WordtoneError
from wordtone.looks.look import check_amounts, check_look_name, check_table_name
from wordtone.pictures import Picture, read, write
from wordtone.pictures.video import is_video_name, map_frames, sample_frames
from wordtone.restyling import batch
from wordtone.restyling.api import Look, samples, spread
from wordtone.restyling.planning import Job, plan
from wordtone.restyling.restyler import restyler
from wordtone.restyling.wish import Wish

_FRAMES = 16
_ALBUM = 8


@dataclass(frozen=True)
class Order:
    """The fields are the command's options."""

    photos: Sequence[str]
    out: str | None
    text: str | None
    like: Path | None
    style: str | None
    keep_colors: bool
    stroke_size: float
    look: Path | None
    one_look: bool
    strength: float
    texture: float | None
    seed: int
    variations: int
    stages: bool
    model: Path | None
    save_look: Path | None
    lut: Path | None
    quality: int
    max_size: int | None
    keep_gps: bool
    force: bool
    resume: bool

    def carry_out(self) -> tuple[list[Path], list[batch.Failure]]:
        """Check everything that can be checked, then write. Returns the files written and the inputs that failed."""
        self._check()
        kept = [path for path in (self.save_look, self.lut) if path]
        jobs = plan(
            self.photos,
            self.out,
            force=self.force,
            resume=self.resume,
            outputs=self._outputs,
            also_read=[path for path in (self.look, self.like) if path],
            also_written=kept,
        )
        if kept and len(jobs) > 1 and not (self.one_look or self.look):
            raise LookError("each photo gets a look of its own, so there is no one look to save: add --one-look")
        if self.stages and any(is_video_name(job.source) for job in jobs):
            raise WordtoneError("--stages is for still pictures, not video")
        looks = self._shared_looks(jobs) if self.look or self.one_look or kept else []
        for path in list(kept):
            if path.exists() and not self.force:
                print(f"wordtone: {path} already exists, and is left as it was", file=sys.stderr)
                kept.remove(path)
            else:
                (looks[0].save if path == self.save_look else looks[0].export)(path, self.force)
        if self.lut in kept and looks[0].brushwork:
            print(f"wordtone: {self.lut} carries colour alone; --save-look keeps the brushwork too", file=sys.stderr)
        jobs = [job for job in jobs if job.outputs and not (self.resume and job.done)]
        failures = batch.run(jobs, lambda job: self._restyle(job, looks))
        failed = {failure.job for failure in failures}
        return [*(path for job in jobs if job not in failed for path in job.outputs), *kept], failures

    def _check(self) -> None:
        keeps, wishes = self.save_look or self.lut, self.text is not None or self.like or self.style is not None
        shapes = self.keep_colors or self.stroke_size != 1 or self.seed or self.variations > 1
        mistakes = {
            "say what look you want: -t TEXT, --like PAINTING, --style NAME or --look FILE": not (wishes or self.look),
            "a stored --look is fixed: of the look's options it takes only --strength and --texture": self.look
            and (wishes or shapes),
            "give a photo to restyle, or --lut or --save-look for a look alone": not self.photos
            and (self.out or not keeps),
            "say where the result goes: -o OUT": self.photos and not self.out and not keeps,
            "--stages writes pictures, so it needs -o OUT": self.stages and not self.out,
            "a LUT carries colour alone, so with --keep-colors it would do nothing": self.lut and self.keep_colors,
            "--variations makes several looks: choose one with --seed to save it": keeps and self.variations > 1,
            "--stages shows how a text is fitted to one photo: it needs -t, and no --one-look": self.stages
            and (self.one_look or self.text is None),
        }
        for message, made in mistakes.items():
            if made:
                raise WordtoneError(message)
        check_amounts(self.strength, self.texture)
        if self.save_look:
            check_look_name(self.save_look)
        if self.lut:
            check_table_name(self.lut)
        if not self.look:
            _ = self._wish.painting  # a text or painting that cannot be used is one error, not one for each photo

    @cached_property
    def _wish(self) -> Wish:
        return Wish(self.text, self.like, self.style, self.keep_colors, self.stroke_size, self.model)

    @property
    def _seeds(self) -> range:
        return range(self.seed, self.seed + self.variations)

    def _outputs(self, target: Path) -> list[Path]:
        """For each seed, the result and then its stages."""
        stages = [f"-stage{stage + 1}" for stage in range(restyler(self.model).stage_count)] if self.stages else []
        takes = [f"-seed{seed}" for seed in self._seeds] if self.variations > 1 else [""]
        return [target.with_stem(target.stem + take + stage) for take in takes for stage in ["", *stages]]

    def _fit(self, pictures: Sequence[Picture]) -> list[Look]:
        looks = [Look(*self._wish.grant(pictures, seed)) for seed in self._seeds]
        return [look.scaled(self.strength, self.texture) for look in looks]

    def _shared_looks(self, jobs: Sequence[Job]) -> list[Look]:
        """Fitted on inputs from the whole list, done or not, so that a resumed run matches the first."""
        if self.look:
            return [Look.load(self.look, self.model).scaled(self.strength, self.texture)]
        if not jobs:
            return self._fit(samples())
        pictures, errors = [], []
        for job in spread(jobs, _ALBUM):
            try:
                if is_video_name(job.source):
                    pictures += sample_frames(job.source, max(2, _FRAMES // len(jobs)))
                else:
                    pictures.append(read(job.source, max_size=self.max_size if len(jobs) == 1 else 256))
            except PictureError as error:
                errors.append(error)  # its own job will name it
        if errors and (self.out is None or len(errors) == len(jobs)):
            raise errors[0]
        return self._fit(pictures or samples())

    def _restyle(self, job: Job, looks: list[Look]) -> None:
        force = self.force or self.resume
        if is_video_name(job.source):
            for look, path in zip(looks or self._fit(sample_frames(job.source, _FRAMES)), job.outputs, strict=True):
                map_frames(
                    job.source,
                    path,
                    look.render,
                    force=force,
                    keep_gps=self.keep_gps,
                    max_size=self.max_size,
                    progress=True,
                )
            return
        picture, paths = read(job.source, max_size=self.max_size), iter(job.outputs)
        for seed, look in zip(self._seeds, looks or self._fit([picture]), strict=True):
            stages = restyler(self.model).stages(picture, self.text or "", seed) if self.stages else []
            for result in [look.render(picture), *stages]:
                write(result, next(paths), quality=self.quality, keep_gps=self.keep_gps, force=force)
