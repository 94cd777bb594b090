"""Compares the path tracer with Mitsuba 3, and ray queries with Embree. docs/performance.md gives the method.

    pip install mitsuba embreex numpy pillow
    export DRJIT_LIBLLVM_PATH=/usr/lib/x86_64-linux-gnu/libLLVM-19.so    # LLVM 15 is too old for it
    python tests/bench/tracing.py room MODEL...

`room` is a closed matte room with a lamp. Any other model is drawn matte under a sky with a soft sun.
"""

import argparse
import importlib
import json
import math
import resource
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.float64]
Triple = tuple[float, float, float]
# Draws a picture with so many samples and a seed.
Draw = Callable[[int, int], Pixels]

WIDTH, HEIGHT, FOV = 320, 240, 40
# Every sampler of Mitsuba's takes this number as it is.
SAMPLES = 64
WHITE, RED, GREEN = (220, 220, 220), (200, 60, 50), (70, 170, 80)
LAMP = 14.0
# The corner, size and colour of each box of the room. The last one is the lamp.
ROOM: list[tuple[Triple, Triple, tuple[int, int, int]]] = [
    ((-1, -1, -1), (12, 26, 1), WHITE),
    ((-1, -1, 10), (12, 26, 1), WHITE),
    ((-1, -1, 0), (1, 26, 10), RED),
    ((10, -1, 0), (1, 26, 10), GREEN),
    ((0, -1, 0), (10, 1, 10), WHITE),
    ((0, 24, 0), (10, 1, 10), WHITE),
    ((1.5, 19, 0), (3, 3, 6), WHITE),
    ((5.5, 15.5, 0), (3, 3, 3), WHITE),
    ((3.5, 16.5, 9.9), (3, 3, 0.1), (0, 0, 0)),
]


@dataclass
class Case:
    """One scene, as the arguments of `facetry render` and as the objects of a Mitsuba scene."""

    arguments: list[str]
    objects: Callable[[Any], dict[str, Any]]
    eye: Triple
    target: Triple


def linear(stored: Any) -> Pixels:
    share = np.asarray(stored, dtype=np.float64) / 255
    return np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)


def matte(color: tuple[int, int, int]) -> dict[str, Any]:
    return {"type": "twosided", "inner": {"type": "diffuse", "reflectance": {"type": "rgb", "value": linear(color)}}}


def code(color: tuple[int, int, int]) -> str:
    return "#" + bytes(color).hex()


def run(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def room(folder: Path) -> Case:
    text = ""
    for index, (corner, size, color) in enumerate(ROOM):
        emission = f", emission = {[LAMP] * 3}" if index == len(ROOM) - 1 else ""
        text += f'[[object]]\nshape = "box"\nsize = {list(size)}\ntranslate = {list(corner)}\n'
        text += f'material = {{ color = "{code(color)}", specular = "black"{emission} }}\n'
    (folder / "room.toml").write_text(text)

    def objects(mi: Any) -> dict[str, Any]:
        boxes = {}
        for index, (corner, size, color) in enumerate(ROOM):
            half = np.array(size) / 2
            placement = mi.ScalarTransform4f().translate(list(corner + half)).scale(list(half))
            boxes[f"box{index}"] = {"type": "cube", "to_world": placement, "bsdf": matte(color)}
        boxes[f"box{len(ROOM) - 1}"]["emitter"] = {"type": "area", "radiance": {"type": "rgb", "value": LAMP}}
        return boxes

    return Case([str(folder / "room.toml")], objects, (5, 1, 5), (5, 24, 5))


def under_sky(facetry: str, model: str, folder: Path, mi: Any) -> Case:
    run(facetry, "convert", model, "--color", "white", "-o", folder / "mesh.ply")
    facts = json.loads(run(facetry, "info", model, "--json"))
    low, high = np.array(facts["bounds"])
    target = (low + high) / 2
    eye = target + np.array([1, -1, 0.8]) * np.linalg.norm(high - low) * 0.7
    across, down = np.meshgrid((np.arange(512) + 0.5) / 512, (np.arange(256) + 0.5) / 256)
    sun = 14 * np.exp(-((across - 0.1) ** 2 * 2 + (down - 0.25) ** 2) / 0.004)
    sky = (0.5 - 0.4 * down)[..., None] * [0.8, 0.9, 1.1] + sun[..., None] * [1, 0.9, 0.8]
    mi.Bitmap(sky.astype(np.float32)).write(str(folder / "sky.exr"))

    def objects(mi: Any) -> dict[str, Any]:
        # Mitsuba's image has +Y up and -Z at its edges.
        turn = mi.ScalarTransform4f([[-1, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
        return {
            "mesh": {"type": "ply", "filename": str(folder / "mesh.ply"), "bsdf": matte(WHITE)},
            "sky": {"type": "envmap", "filename": str(folder / "sky.exr"), "to_world": turn},
        }

    meshing = [model, "--tolerance", str(facts["tolerance"])] if facts["tolerance"] else [model]
    looks = ["--color", code(WHITE), "--specular", "black", "--opacity", "1", "--environment", str(folder / "sky.exr")]
    return Case(meshing + looks, objects, tuple(eye), tuple(target))


def ours(facetry: str, case: Case, folder: Path) -> Draw:
    def draw(samples: int, seed: int) -> Pixels:
        eye, target = (",".join(map(str, point)) for point in (case.eye, case.target))
        options = f"--engine pathtrace --no-denoise --edges none --tone-map clip --background black --fov {FOV}"
        options += f" --size {WIDTH}x{HEIGHT} --eye {eye} --target {target} --samples {samples} --seed {seed}"
        run(facetry, "render", *case.arguments, *options.split(), "-o", folder / "ours.png")
        return linear(Image.open(folder / "ours.png"))

    return draw


def mitsuba(mi: Any, case: Case, variant: str, sampler: str, roulette: int) -> Draw:
    mi.set_variant(variant)
    objects = case.objects(mi)
    view = mi.ScalarTransform4f().look_at(list(case.eye), list(case.target), [0, 0, 1])
    film = {"type": "hdrfilm", "width": WIDTH, "height": HEIGHT, "rfilter": {"type": "box"}}
    reach = math.dist(case.eye, case.target)
    lens = {"fov": FOV, "fov_axis": "y", "near_clip": reach / 1000, "far_clip": reach * 10, "to_world": view}
    scene = mi.load_dict(
        {
            "type": "scene",
            "integrator": {"type": "path", "max_depth": 66, "rr_depth": roulette, "hide_emitters": "sky" in objects},
            "sensor": {"type": "perspective", "film": film, "sampler": {"type": sampler, "sample_count": SAMPLES}, **lens},
            **objects,
        }
    )
    return lambda samples, seed: np.minimum(np.array(mi.render(scene, spp=samples, seed=seed), dtype=np.float64), 1)


def processor_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(draw: Draw, samples: int, clock: Callable[[], float]) -> tuple[float, float, float]:
    """The lesser time of two pictures, the root mean square error of one, and the mean radiance."""
    times, pictures = [], []
    for seed in (1, 2):
        started = clock()
        pictures.append(draw(samples, seed))
        times.append(clock() - started)
    return min(times), float(np.sqrt(np.mean((pictures[0] - pictures[1]) ** 2) / 2)), float(np.mean(pictures))


def compare_pictures(mi: Any, case: Case, draw: Draw, settings: list[str], clock: Callable[[], float]) -> None:
    own = [measure(draw, samples, clock) for samples in (16, 32, 64, 128)]
    for samples, (seconds, error, mean) in zip((16, 32, 64, 128), own):
        print(f"  facetry, {samples} samples: {seconds:.2f} s, error {error:.5f}, mean {mean:.5f}")
    # Time against error is close to a straight line between logarithms.
    line = np.polyfit([math.log(row[1]) for row in own], [math.log(row[0]) for row in own], 1)
    for setting in settings:
        variant, sampler, roulette = setting.split(":")
        peer = mitsuba(mi, case, variant, sampler, int(roulette))
        seconds, error, mean = measure(peer, SAMPLES, clock)
        ratio = seconds / math.exp(np.polyval(line, math.log(error)))
        print(f"  Mitsuba {setting}: {seconds:.2f} s, error {error:.5f}, mean {mean:.5f}; ", end="")
        print(f"our mean differs by {own[-1][2] / mean - 1:+.2%}, and we reach its error {ratio:.1f} times as fast")
    blocks = [picture.reshape(HEIGHT // 16, 16, WIDTH // 16, 16, 3).mean((1, 3)) for picture in (draw(64, 3), peer(64, 3))]
    print(f"  blocks of 16 by 16 pixels differ by {np.abs(blocks[0] - blocks[1]).mean() / blocks[1].mean():.2%} on average")


def compare_rays(mi: Any, bench: str, folder: Path) -> None:
    for line in run(*shlex.split(bench), folder / "mesh.ply", folder).splitlines():
        print("  facetry:", line)
    mi.set_variant("scalar_rgb")
    mesh = mi.traverse(mi.load_dict({"type": "ply", "filename": str(folder / "mesh.ply")}))
    scene = importlib.import_module("embreex.rtcore_scene").EmbreeScene(robust=True)
    vertices, triangles = (np.array(mesh[name]).reshape(-1, 3) for name in ("vertex_positions", "faces"))
    importlib.import_module("embreex.mesh_construction").TriangleMesh(scene, vertices, triangles.astype(np.int32))
    for name in ("camera", "scattered"):
        origins, directions = np.fromfile(folder / name, "<f4").reshape(-1, 2, 3).transpose(1, 0, 2).copy()
        times = []
        for _ in range(5):
            started = time.perf_counter()
            hits = int((scene.run(origins, directions) >= 0).sum())
            times.append(time.perf_counter() - started)
        print(f"  Embree: {name} {len(origins)} rays {hits} hits {len(origins) / min(times) / 1e6:.2f} million a second")


def main() -> None:
    samplers = ["independent", "multijitter", "ldsampler"]
    settings = ["scalar_rgb:ldsampler:5", *(f"llvm_ad_rgb:{sampler}:{depth}" for sampler in samplers for depth in (2, 5))]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--facetry", default="target/release/facetry")
    parser.add_argument("--rays", default="cargo bench --quiet --bench rays --", help="the command that times our rays")
    parser.add_argument("--mitsuba", nargs="*", default=settings, metavar="VARIANT:SAMPLER:ROULETTE_DEPTH")
    parser.add_argument("--processor-time", action="store_true", help="for a machine that is not idle")
    options = parser.parse_args()
    mi = importlib.import_module("mitsuba")
    mi.set_variant("scalar_rgb")
    mi.set_log_level(mi.LogLevel.Error)
    for model in options.models:
        print(model)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            case = room(folder) if model == "room" else under_sky(options.facetry, model, folder, mi)
            if options.mitsuba:
                clock = processor_time if options.processor_time else time.perf_counter
                compare_pictures(mi, case, ours(options.facetry, case, folder), options.mitsuba, clock)
            if model != "room":
                compare_rays(mi, options.rays, folder)


if __name__ == "__main__":
    main()
