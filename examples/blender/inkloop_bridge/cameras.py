"""Samples the scene's camera on every frame, and writes it as a script.

Sampling covers constraints, drivers and lens animation alike, none of which glTF carries.
"""

import itertools
import math
from dataclasses import dataclass, replace

import bpy
from mathutils import Matrix, Vector

# Blender has Z up, and inkloop has Y up.
INKLOOP_FROM_BLENDER = Matrix.Rotation(-math.pi / 2, 4, "X")
# A camera that looks this nearly up or down is leant by as much, so that its roll is defined.
MIN_LEAN = 1e-5

# A camera holds still until this long before a cut.
CUT_SECONDS = 1e-4

Numbers = tuple[float, ...]


@dataclass
class CameraSample:
    seconds: float
    camera_name: str
    # The numbers of each of inkloop's camera settings.
    settings: dict[str, Numbers]


def sample_frames(scene: bpy.types.Scene, fps: float) -> list[CameraSample]:
    """The camera on each frame, and again just before each cut and at the end."""
    samples: list[CameraSample] = []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        if scene.camera is None or scene.camera.type != "CAMERA":
            continue
        seconds = (frame - scene.frame_start) / fps
        if samples and samples[-1].camera_name != scene.camera.name:
            samples.append(replace(samples[-1], seconds=seconds - CUT_SECONDS))
        samples.append(CameraSample(seconds, scene.camera.name, read_settings(scene)))
    if samples:
        samples.append(replace(samples[-1], seconds=samples[-1].seconds + 1 / fps))
    return samples


def script(samples: list[CameraSample]) -> str:
    """The camera's settings. They loop with the frame range, and inkloop detects the cuts.

    Keys cannot turn perspective on or off, so each such change starts one of inkloop's shots.
    """
    lines = []
    runs = itertools.groupby(samples, lambda sample: list(sample.settings))
    for number, (names, run) in enumerate(runs, 1):
        in_run = list(run)
        camera = "camera()"
        if len(in_run) < len(samples):
            camera = f'shot("shot {number}")'
            lines.append(f"{camera}.start({in_run[0].seconds});")
        for name in names:
            keys = [(sample.seconds, sample.settings[name]) for sample in in_run]
            lines.append(f"{camera}.{name}({arguments(keys)});")
    return "\n".join(lines) + "\n"


def read_settings(scene: bpy.types.Scene) -> dict[str, Numbers]:
    camera = scene.camera.evaluated_get(bpy.context.evaluated_depsgraph_get())
    position, rotation, _ = (INKLOOP_FROM_BLENDER @ camera.matrix_world).decompose()
    forward = rotation @ Vector((0, 0, -1))
    up = rotation @ Vector((0, 1, 0))
    if math.hypot(forward.x, forward.z) < MIN_LEAN:
        forward += 2 * MIN_LEAN * up
    level_right = forward.cross(Vector((0, 1, 0))).normalized()
    level_up = level_right.cross(forward)
    roll = math.atan2(-up.dot(level_right), up.dot(level_up))
    # The mouse orbits the target, which is as far away as the world's origin.
    distance = max(position.length, 1.0)

    # The frame's corners allow for the sensor's fit, the picture's shape and the lens shift.
    corners = camera.data.view_frame(scene=scene)
    centre = sum(corners, Vector()) / len(corners)
    height = max(corner.y for corner in corners) - min(corner.y for corner in corners)
    settings: dict[str, Numbers] = {
        "position": tuple(position),
        "target": tuple(start + distance * step for start, step in zip(position, forward)),
        "roll": (math.degrees(roll),),
        "shift": (centre.x / height, centre.y / height),
        "near": (camera.data.clip_start,),
    }
    if camera.data.type == "ORTHO":
        settings["height"] = (height,)
    else:
        settings["fov"] = (math.degrees(2 * math.atan(height / 2 / -centre.z)),)
    return settings


def arguments(keys: list[tuple[float, Numbers]]) -> str:
    """A setting's numbers if they are constant, and otherwise a call of `keys`."""
    values = [numbers for _, numbers in keys]
    if len(set(values)) == 1:
        return written(values[0])
    # A key between two equal ones says nothing.
    needed = [key for at, key in enumerate(keys) if values[at - 1 : at + 2] != [key[1]] * 3]
    lists = ", ".join(f"[{written((seconds, *numbers))}]" for seconds, numbers in needed)
    return f'keys([{lists}], "linear", "loop")'


def written(numbers: Numbers) -> str:
    return ", ".join(f"{number:.12g}" for number in numbers)
