"""Prepares the scene for an export, and puts it back as the user had it."""

import contextlib
from collections.abc import Iterator
from typing import Any

import bpy

TRANSFORM = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")

# The owner of a property, the property's name, and its value.
SavedValue = tuple[Any, str, Any]


@contextlib.contextmanager
def as_rendered(scene: bpy.types.Scene) -> Iterator[None]:
    """Gives the modifiers their render settings, which the glTF exporter would not use.

    Afterwards the current frame comes back. So does a pose that has not been keyed yet, which
    any change of frame discards.
    """
    frame = scene.frame_current
    saved = list(posed_values(scene))
    try:
        for owner, name, value in render_values(scene):
            saved.append((owner, name, read(owner, name)))
            write(owner, name, value)
        yield
    finally:
        scene.frame_set(frame)
        for owner, name, value in saved:
            write(owner, name, value)


def read(owner: Any, name: str) -> Any:
    value = getattr(owner, name)
    return value if isinstance(value, int | float) else tuple(value)


def write(owner: Any, name: str, value: Any) -> None:
    if read(owner, name) != value:
        setattr(owner, name, value)


def shape_keys(thing: bpy.types.Object) -> list[bpy.types.ShapeKey]:
    keys = getattr(thing.data, "shape_keys", None)
    return list(keys.key_blocks) if keys else []


def posed_values(scene: bpy.types.Scene) -> Iterator[SavedValue]:
    for thing in scene.objects:
        bones = thing.pose.bones if thing.pose else []
        for owner in [thing, *bones]:
            yield from ((owner, name, read(owner, name)) for name in TRANSFORM)
        yield from ((key, "value", key.value) for key in shape_keys(thing))
        if thing.type == "CAMERA":
            yield (thing.data, "lens", thing.data.lens)


def render_values(scene: bpy.types.Scene) -> Iterator[SavedValue]:
    for thing in scene.objects:
        for modifier in thing.modifiers:
            yield (modifier, "show_viewport", modifier.show_render)
            if modifier.type in {"SUBSURF", "MULTIRES"}:
                yield (modifier, "levels", modifier.render_levels)


def omissions(scene: bpy.types.Scene) -> list[str]:
    """A message for each kind of animation in the scene that glTF cannot carry."""
    messages = []
    for thing in scene.objects:
        has_modifier = any(it.show_render and it.type != "ARMATURE" for it in thing.modifiers)
        if has_modifier and shape_keys(thing):
            messages.append(f"The shape keys of {thing.name} stand still. Apply its modifiers.")
        if has_keyed_visibility(thing):
            messages.append(f"The keyed visibility of {thing.name} is ignored. Key its scale.")
    return messages


def has_keyed_visibility(thing: bpy.types.Object) -> bool:
    animation = thing.animation_data
    if animation is None or animation.action_slot is None:
        return False
    strips = [strip for layer in animation.action.layers for strip in layer.strips]
    bags = [strip.channelbag(animation.action_slot) for strip in strips]
    return any(bag and bag.fcurves.find("hide_render") for bag in bags)
