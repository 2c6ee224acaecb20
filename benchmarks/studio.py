"""The studio's previews beside the Python call, and the server under load. Prints Markdown tables.

    python benchmarks/studio.py preview
    python benchmarks/studio.py load

It starts its own server on a free port, and builds its photos from the shipped samples. It needs wordtone[dev].
"""

import argparse
import io
import random
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import numpy as np
import psutil
from PIL import Image
from skimage.color import deltaE_cie76, rgb2lab

import wordtone
from wordtone.restyling.api import SAMPLES

TEXTS = ["The lake froze overnight", "Grandpa's album", "The dragon set the sky on fire", "nobody came", "WE WON"]
SCENES = sorted(SAMPLES.glob("*.jpg"))
CLIENTS = 16


@contextmanager
def studio() -> Iterator[tuple[str, psutil.Process]]:
    words = [sys.executable, "-m", "wordtone", "serve", "--port", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[4] + "api/", psutil.Process(server.pid)
        finally:
            server.terminate()


def connect(address: str) -> httpx2.Client:
    return httpx2.Client(base_url=address, timeout=300, trust_env=False)


def jpeg(number: int, size: tuple[int, int]) -> bytes:
    """A mosaic of the samples at their own sharpness, with sensor noise."""
    mosaic, data = Image.new("RGB", size), io.BytesIO()
    corners = [(left, top) for top in range(0, size[1], 512) for left in range(0, size[0], 340)]
    for place, corner in enumerate(corners):
        mosaic.paste(Image.open(SCENES[(number + place) % len(SCENES)]), corner)
    noise = np.random.default_rng(number).integers(-3, 4, (*size[::-1], 1), np.int16)
    Image.fromarray((np.asarray(mosaic) + noise).clip(0, 255).astype(np.uint8)).save(data, "JPEG", quality=92)
    return data.getvalue()


def opened(answer: httpx2.Response) -> Image.Image:
    return Image.open(io.BytesIO(answer.raise_for_status().content))


def preview(address: str, server: psutil.Process, rounds: int = 40) -> None:
    client = connect(address)
    photo = client.post("photos", content=jpeg(0, (4000, 3000))).json()["id"]
    small = np.asarray(opened(client.get(f"photos/{photo}")))
    calls = {
        "Python call": lambda text: wordtone.restyle(small, text),
        "Preview": lambda text: client.post("restyle/preview", json={"photo": photo, "text": text}).raise_for_status(),
    }
    walls, cpu = {name: [] for name in calls}, Counter()
    for number in range(-1, rounds):
        for name, call in calls.items():
            start, start_cpu = time.perf_counter(), time.process_time() + sum(server.cpu_times()[:2])
            call(f"{TEXTS[number % len(TEXTS)]}, {1950 + number}")
            if number >= 0:  # the first call loads the models
                walls[name].append(time.perf_counter() - start)
                cpu[name] += time.process_time() + sum(server.cpu_times()[:2]) - start_cpu
    print(f"| At {small.shape[1]} x {small.shape[0]} | Python call | Preview | Ratio |\n|---|---|---|---|")
    for label, (python, served) in {
        "Mean CPU time": [cpu[name] / rounds for name in calls],
        "Median wall time": [statistics.median(walls[name]) for name in calls],
    }.items():
        print(f"| {label} | {python * 1000:.0f} ms | {served * 1000:.0f} ms | {served / python:.2f} |")

    print("\n| Mean ΔE at 640 px | Preview from download | Photo from download |\n|---|---|---|")
    for text in [*TEXTS[:3], "an oil painting"]:
        body = {"photo": photo, "text": text}
        shown, full = (opened(client.post(f"restyle/{route}", json=body)) for route in ("preview", "picture"))
        labs = [rgb2lab(np.asarray(x.resize((640, 480)))) for x in (full, shown, Image.fromarray(small))]
        print(f"| {text} | " + " | ".join(f"{deltaE_cie76(labs[0], lab).mean():.1f}" for lab in labs[1:]) + " |")


class Visitor:
    """A client with a photo and words of its own, which knows the answers that it got while it was alone."""

    def __init__(self, address: str, number: int) -> None:
        self.client, self.random = connect(address), random.Random(number)
        self.data, self.text = jpeg(number, (1200 + 8 * number, 800)), f"{TEXTS[number % len(TEXTS)]}, {1950 + number}"
        self.seed, self.statuses, self.wrong = number, Counter(), 0
        self.upload()
        routes = ["restyle/preview", "restyle/preview?size=thumbnail", "restyle/picture", "restyle/look", "draw"]
        self.expected = {route: self.ask(route).raise_for_status().content for route in routes}

    def upload(self) -> httpx2.Response:
        answer = self.client.post("photos", content=self.data)
        self.photo = answer.json()["id"]
        return answer

    def ask(self, route: str) -> httpx2.Response:
        body = {"caption": "a red flower"} if route == "draw" else {"photo": self.photo, "text": self.text}
        return self.client.post(route, json=body | {"seed": self.seed})

    def blunder(self) -> httpx2.Response:
        files = [b"", self.random.randbytes(5000), self.data[: len(self.data) // 2], b"<svg/>"]
        bodies = [{"text": "x" * 20_000}, {"text": ""}, {"strength": 9}, {"photo": "0" * 32}]
        if self.random.random() < 0.6:
            return self.client.post("photos", content=self.random.choice(files))
        return self.client.post("restyle/preview", json={"photo": self.photo} | self.random.choice(bodies))

    def visit(self, count: int) -> None:
        lost = False
        for _ in range(count):
            chance, route = self.random.random(), self.random.choice(list(self.expected))
            if lost or chance < 0.15:
                answer, lost = self.upload(), False
            elif chance < 0.35:
                answer = self.blunder()
                self.wrong += answer.is_success
            else:
                answer = self.ask(route)
                lost = answer.status_code == 404  # its photo has made room for others
                self.wrong += not lost and answer.content != self.expected[route]
            self.statuses[answer.status_code] += 1


def load(address: str, server: psutil.Process, rounds: int = 9, each: int = 7) -> None:
    visitors = [Visitor(address, number) for number in range(CLIENTS)]
    print("| Requests | Server's memory |\n|---|---|")
    with ThreadPoolExecutor(CLIENTS) as pool:
        for done in range(1, rounds + 1):
            list(pool.map(lambda visitor: visitor.visit(each), visitors))
            print(f"| {done * each * CLIENTS} | {server.memory_info().rss / 1e6:.0f} MB |", flush=True)
    print(f"\nStatuses: {dict(sorted(sum((visitor.statuses for visitor in visitors), Counter()).items()))}")
    print(f"Wrong answers: {sum(visitor.wrong for visitor in visitors)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["preview", "load"])
    measure = {"preview": preview, "load": load}[parser.parse_args().part]
    with studio() as (address, server):
        measure(address, server)
