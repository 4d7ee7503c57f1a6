"""Turns a file of finished strokes into a Grease Pencil object, with a layer for each brush."""

import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .program import BridgeError

FORMAT_VERSION = 1
NAME = "inkloop strokes"
# The custom property that marks an object as a bake.
MARK = "inkloop_bake"

Stroke = dict[str, Any]


def bake(scene: bpy.types.Scene, path: Path) -> bpy.types.Object:
    """Adds a new object. Earlier bakes may have been edited, so they are hidden and kept."""
    pencil = bpy.data.grease_pencils.new(NAME)
    pencil.stroke_depth_order = "2D"
    material = bpy.data.materials.new(NAME)
    bpy.data.materials.create_gpencil_data(material)
    pencil.materials.append(material)

    layers: dict[str, bpy.types.GreasePencilLayer] = {}
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            record = json.loads(line)
            if record["inkloop_strokes"] != FORMAT_VERSION:
                raise BridgeError("This inkloop is newer than the add-on. Update the add-on.")
            add_frame(pencil, layers, scene.frame_start + record["frame"], record["strokes"])

    for earlier in scene.objects:
        if MARK in earlier:
            earlier.hide_render = True
            earlier.hide_viewport = True
    drawing = bpy.data.objects.new(NAME, pencil)
    drawing[MARK] = True
    # inkloop has removed what is hidden, and a surface would cover half of each line on it.
    drawing.show_in_front = True
    scene.collection.objects.link(drawing)
    return drawing


def add_frame(
    pencil: bpy.types.GreasePencil,
    layers: dict[str, bpy.types.GreasePencilLayer],
    number: int,
    strokes: list[Stroke],
) -> None:
    # A layer shows its latest frame, so one with no strokes now needs an empty frame.
    by_brush: dict[str, list[Stroke]] = {brush: [] for brush in layers}
    for stroke in strokes:
        by_brush.setdefault(stroke["brush"], []).append(stroke)
    for brush, own_strokes in by_brush.items():
        if brush not in layers:
            layers[brush] = pencil.layers.new(brush or "brush")
            layers[brush].use_lights = False
        drawing = layers[brush].frames.new(number).drawing
        if own_strokes:
            fill_drawing(drawing, own_strokes)


def fill_drawing(drawing: bpy.types.GreasePencilDrawing, strokes: list[Stroke]) -> None:
    def joined(field: str) -> np.ndarray:
        return np.concatenate([stroke[field] for stroke in strokes]).astype(np.float32)

    def write(name: str, kind: str, field: str, values: np.ndarray) -> None:
        attribute = drawing.attributes.get(name) or drawing.attributes.new(name, kind, "POINT")
        attribute.data.foreach_set(field, values.ravel())

    drawing.add_strokes([len(stroke["world"]) for stroke in strokes])
    x, y, z = joined("world").T
    write("position", "FLOAT_VECTOR", "vector", np.stack([x, -z, y], axis=1))
    write("radius", "FLOAT", "value", joined("world_width") / 2)
    colors = joined("color")
    write("opacity", "FLOAT", "value", colors[:, 3])
    colors[:, :3] = linear_from_srgb(colors[:, :3])
    # A vertex colour's alpha says how far it replaces the material's colour.
    colors[:, 3] = 1
    write("vertex_color", "FLOAT_COLOR", "color", colors)


def linear_from_srgb(values: np.ndarray) -> np.ndarray:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
