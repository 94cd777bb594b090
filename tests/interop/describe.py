"""Prints what trimesh makes of some mesh files, as JSON."""

import json
import sys

import trimesh
from trimesh.visual import ColorVisuals, TextureVisuals


def colors(mesh: trimesh.Trimesh) -> set[tuple[int, ...]]:
    if isinstance(mesh.visual, TextureVisuals):
        return {tuple(mesh.visual.material.main_color[:3].tolist())}
    if isinstance(mesh.visual, ColorVisuals):
        return {tuple(color) for color in mesh.visual.vertex_colors[:, :3].tolist()}
    return set()


def describe(path: str) -> dict[str, object]:
    scene = trimesh.load_scene(path)
    meshes = [mesh for mesh in scene.dump() if isinstance(mesh, trimesh.Trimesh)]
    return {
        "triangles": sum(len(mesh.faces) for mesh in meshes),
        "bounds": scene.to_mesh().bounds.tolist(),
        "colors": sorted({color for mesh in meshes for color in colors(mesh)}),
    }


print(json.dumps([describe(path) for path in sys.argv[1:]]))
