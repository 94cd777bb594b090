"""Times the mesh readers and writers beside assimp and trimesh. docs/performance.md gives the method.

    pip install trimesh lxml networkx scipy xxhash    # and assimp's command
    cargo build --release
    python tests/bench/meshes.py [FORMAT...]
"""

import argparse
import importlib
import os
import re
import shlex
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

# Milliseconds to read and to write.
Times = tuple[float, float]

# For each format: its extension, the name that trimesh and assimp have for it, and facetry's options.
FORMATS: dict[str, tuple[str, str, str, list[str]]] = {
    "stl": ("stl", "stl", "stlb", []),
    "ascii-stl": ("stl", "stl_ascii", "stl", ["--ascii"]),
    "obj": ("obj", "obj", "obj", []),
    "ply": ("ply", "ply", "plyb", []),
    "glb": ("glb", "glb", "glb2", []),
    "3mf": ("3mf", "3mf", "3mf", []),
}
# How trimesh is told to write normals, where facetry writes them.
NORMALS = {"obj": "include_normals", "ply": "vertex_normal", "glb": "include_normals"}
# With these, glibc keeps all memory that is freed, so that a repeated conversion pays for no fresh pages.
WARM = {"MALLOC_TRIM_THRESHOLD_": str(1 << 32), "MALLOC_MMAP_MAX_": "0"}


def best(runs: list[Times]) -> Times:
    return min(run[0] for run in runs), min(run[1] for run in runs)


def torus(around: int) -> Any:
    creation = importlib.import_module("trimesh").creation
    return creation.torus(20, 8, major_sections=around, minor_sections=around // 2)


def time_trimesh(source: Path, output: Path, kind: str, warm: bool) -> Times:
    """Times one conversion, after one of a small file that loads the modules; if `warm`, the best of three."""
    trimesh = importlib.import_module("trimesh")
    options = {NORMALS[kind]: True} if kind in NORMALS else {}
    small = output.with_stem("small")
    torus(8).export(small, file_type=kind)
    runs = []
    for path in [small] + [source] * (3 if warm else 1):
        started = time.perf_counter()
        loaded = trimesh.load(path, process=False)
        reading = time.perf_counter() - started
        mesh = loaded.to_mesh() if isinstance(loaded, trimesh.Scene) else loaded
        if options:
            assert len(mesh.vertex_normals) == len(mesh.vertices)
        output.unlink(missing_ok=True)
        started = time.perf_counter()
        mesh.export(output, file_type=kind, **options)
        runs.append((1e3 * reading, 1e3 * (time.perf_counter() - started)))
        del loaded, mesh
    return best(runs[1:])


def run_trimesh(source: Path, output: Path, kind: str, warm: bool) -> Times:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as fresh:
        return fresh.submit(time_trimesh, source, output, kind, warm).result()


def run_command(command: list[str | Path], output: Path, pattern: str, unit: float) -> Times:
    """Runs a program that prints its two times."""
    output.unlink(missing_ok=True)
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=True)
    reading, writing = (unit * float(number) for number in re.findall(pattern, done.stdout))
    return reading, writing


def compare(name: str, mesh: Any, folder: Path, options: argparse.Namespace) -> None:
    extension, kind, assimp_kind, arguments = FORMATS[name]
    source, output = folder / f"torus.{extension}", folder / f"out.{extension}"
    mesh.export(source, file_type=kind)
    command = [options.facetry, "convert", source, "-o", output, "--stats", *arguments]
    library: list[str | Path] = [*shlex.split(options.library), source, output, *arguments]
    assimp: list[str | Path] = ["assimp", "export", source, output, f"-f{assimp_kind}"]
    stages = r"(?:read|write) +([\d.]+) ms"
    programs = {
        "facetry": lambda: run_command(command, output, stages, 1),
        "assimp": lambda: run_command(assimp, output, r"took approx\. ([\d.]+)", 1e3),
        "trimesh": lambda: run_trimesh(source, output, kind, False),
        "facetry, warm": lambda: run_command(library, output, stages, 1),
        "trimesh, warm": lambda: run_trimesh(source, output, kind, True),
    }
    for program, run in programs.items():
        runs: list[Times] = []
        started = time.perf_counter()
        with patch.dict(os.environ, WARM if program.endswith("warm") else {}):
            while len(runs) < options.runs and time.perf_counter() - started < options.patience:
                runs.append(run())
        reading, writing = best(runs)
        print(f"{name:10}{program:14}read {reading:7.1f} ms   write {writing:7.1f} ms   {len(runs)} runs", flush=True)
    source.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the mesh readers and writers beside assimp and trimesh.")
    parser.add_argument("formats", nargs="*", default=list(FORMATS), help=", ".join(FORMATS))
    parser.add_argument("--facetry", default="target/release/facetry")
    parser.add_argument("--library", default="cargo bench --quiet --bench conversion --")
    parser.add_argument("--folder", help="where the files are written")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--patience", type=float, default=15, help="seconds after which a program is not run again")
    options = parser.parse_args()
    mesh = torus(1000)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        for name in options.formats:
            compare(name, mesh, Path(folder), options)


if __name__ == "__main__":
    main()
