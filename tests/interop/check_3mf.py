"""Prints what lib3mf, the 3MF Consortium's library, makes of a file in its strict mode, as JSON."""

import importlib
import json
import sys
from collections.abc import Iterator
from typing import Any


def items(iterator: Any) -> Iterator[Any]:
    while iterator.MoveNext():
        yield iterator.GetCurrent()


model = importlib.import_module("lib3mf").get_wrapper().CreateModel()
reader = model.QueryReader("3mf")
reader.SetStrictModeActive(True)
reader.ReadFromFile(sys.argv[1])
meshes = [model.GetMeshObjectByID(mesh.GetResourceID()) for mesh in items(model.GetMeshObjects())]
found = {
    "warnings": [reader.GetWarning(index) for index in range(reader.GetWarningCount())],
    "manifold": all(mesh.IsManifoldAndOriented() for mesh in meshes),
    "textures": model.GetTexture2Ds().Count(),
}
print(json.dumps(found))
