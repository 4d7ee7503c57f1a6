"""Tests the add-on in the `bpy` module. Usage: round_trip.py INKLOOP, in an empty folder."""

import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np

INKLOOP = sys.argv[1]
ADD_ON = "inkloop_bridge"
WIDTH, HEIGHT = 640, 360
FIRST, CUT, LAST = 5, 9, 12
STYLE = """blank();
brush("pen").width(5).color("#c02010").lod("constant").wiggle(3);
hatching("shade").brush("rule").spacing(30).tone(1);
brush("rule").width(4).color("#1020c0").lod("constant");
all().silhouette("pen").crease("pen");
object("scene/Props").hatch("shade");
"""


def install():
    examples = Path(__file__).parents[2] / "examples" / "blender"
    archive = shutil.make_archive(ADD_ON, "zip", examples, ADD_ON)
    bpy.ops.preferences.addon_install(filepath=archive)
    bpy.ops.preferences.addon_enable(module=ADD_ON)
    return bpy.context.preferences.addons[ADD_ON].preferences


def add_camera(scene, frame, location, degrees):
    rotation = [math.radians(angle) for angle in degrees]
    bpy.ops.object.camera_add(location=location, rotation=rotation)
    scene.timeline_markers.new("cut", frame=frame).camera = bpy.context.object
    return bpy.context.object.data


def build_shot(scene):
    """A cube turns beside a ring. One camera zooms, and cuts to a rolled and shifted one."""
    scene.frame_start, scene.frame_end = FIRST, LAST
    scene.render.resolution_x, scene.render.resolution_y = WIDTH, HEIGHT
    cube = scene.objects["Cube"]
    for frame, angle in [(FIRST, 0), (LAST, 1)]:
        cube.rotation_euler.z = angle
        cube.keyframe_insert("rotation_euler", frame=frame)
    props = bpy.data.collections.new("Props")
    scene.collection.children.link(props)
    bpy.ops.mesh.primitive_torus_add(location=(2.2, 0, 0.3), rotation=(1, 0, 0))
    ring = bpy.context.object
    ring.users_collection[0].objects.unlink(ring)
    props.objects.link(ring)

    zooming = add_camera(scene, FIRST, (8, -8, 5), (66, 0, 42))
    for frame, lens in [(FIRST, 35), (CUT, 70)]:
        zooming.lens = lens
        zooming.keyframe_insert("lens", frame=frame)
    shifted = add_camera(scene, CUT, (-3, -11, 2), (80, 12, -18))
    shifted.shift_x, shifted.shift_y = 0.05, -0.03


def error_of(operator):
    try:
        operator()
    except RuntimeError as error:
        return str(error)
    raise AssertionError("the operator should have failed")


def pixels(path):
    image = bpy.data.images.load(str(Path(path).resolve()))
    return np.array(image.pixels[:]).reshape(HEIGHT, WIDTH, 4)


def blender_picture(scene, frame):
    scene.frame_set(frame)
    scene.render.filepath = str(Path(f"blender-{frame}.png").resolve())
    bpy.ops.render.render(write_still=True)
    return pixels(scene.render.filepath)


def fraction_apart(ink, other):
    """The fraction of the pixels of `ink` that are over one pixel from any of `other`."""
    near = np.zeros_like(other)
    for offset in [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]:
        near |= np.roll(other, offset, axis=(0, 1))
    return (ink & ~near).sum() / ink.sum()


def check_errors(preferences):
    preferences.program = "no-such-inkloop"
    assert "'no-such-inkloop' was not found" in error_of(bpy.ops.inkloop.send)
    preferences.program = INKLOOP
    assert "Save the .blend file first" in error_of(bpy.ops.inkloop.send)
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("my shot.blend").resolve()))
    bpy.ops.inkloop.send()
    Path("my shot.inkloop/style.rhai").write_text("brush().widht(2);")
    message = error_of(bpy.ops.inkloop.bake)
    assert "style.rhai:1" in message and "widht" in message, message


def check_saving_sends(scene):
    scene.objects["Cube"].name = "Crate"
    bpy.ops.wm.save_mainfile()
    report = subprocess.check_output([INKLOOP, "check", "--json", "my shot.inkloop/shot.rhai"])
    assert "scene/Crate" in [it["name"] for it in json.loads(report)["objects"]]
    assert Path("my shot.inkloop/style.rhai").read_text() == STYLE


def check_cameras(scene):
    """Blender's own projection of the cube's nearest corner lies on a traced line."""
    from bpy_extras.object_utils import world_to_camera_view

    cube = scene.objects["Crate"]
    for line in Path("trace.jsonl").read_text().splitlines():
        record = json.loads(line)
        scene.frame_set(FIRST + record["frame"])
        corners = [cube.matrix_world @ vertex.co for vertex in cube.data.vertices]
        seen = [world_to_camera_view(scene, scene.camera, corner) for corner in corners]
        x, y, _ = min(seen, key=lambda it: it.x)
        traced = np.concatenate([path["screen"] for path in record["paths"]])
        distance = np.linalg.norm(traced - (x * WIDTH, (1 - y) * HEIGHT), axis=1).min()
        assert distance < 0.3, (record["frame"], distance)


def check_bake(scene):
    assert sorted(scene.objects["inkloop strokes"].data.layers.keys()) == ["pen", "rule"]
    scene.render.engine = "BLENDER_WORKBENCH"
    scene.render.film_transparent = True
    scene.view_settings.view_transform = "Standard"
    for other in scene.objects:
        other.hide_render = other.type == "MESH"
    for frame in [FIRST, CUT - 1, CUT, LAST]:
        theirs = blender_picture(scene, frame)
        ours = pixels(f"inkloop-{frame - FIRST}.png")
        # A pixel that is half inked in one must be near one that has a quarter in the other.
        extra = fraction_apart(theirs[..., 3] > 0.5, ours[..., 3] > 0.25)
        missing = fraction_apart(ours[..., 3] > 0.5, theirs[..., 3] > 0.25)
        ratio = theirs[..., 3].sum() / ours[..., 3].sum()
        print(f"frame {frame}: {extra:.3%} extra, {missing:.3%} missing, ink ratio {ratio:.2f}")
        assert max(extra, missing) < 0.002 and abs(ratio - 1) < 0.2
        solid = (theirs[..., 3] > 0.9) & (ours[..., 3] > 0.9)
        assert np.median(np.abs(theirs - ours)[solid].max(axis=1)) < 0.1


def check_scene_is_sent_as_rendered_and_left_as_it_was(scene):
    cube = scene.objects["Crate"]
    array = cube.modifiers.new("twice", "ARRAY")
    array.show_viewport = False
    # This pose is not keyed, and the cube's rotation is animated.
    cube.rotation_euler.z = 7
    bpy.ops.inkloop.send()
    assert cube.rotation_euler.z == 7 and not array.show_viewport
    report = subprocess.check_output([INKLOOP, "check", "--json", "my shot.inkloop/shot.rhai"])
    triangles = {it["name"]: it["triangles"] for it in json.loads(report)["objects"]}
    assert triangles["scene/Crate"] == 24

    omissions = sys.modules[ADD_ON].scene_state.omissions
    assert omissions(scene) == []
    cube.shape_key_add()
    cube.keyframe_insert("hide_render", frame=FIRST)
    assert len(omissions(scene)) == 2
    cube.shape_key_clear()
    cube.keyframe_delete("hide_render", frame=FIRST)
    cube.modifiers.remove(array)


def main():
    scene = bpy.context.scene
    preferences = install()
    build_shot(scene)
    check_errors(preferences)
    Path("my shot.inkloop/style.rhai").write_text(STYLE)
    check_saving_sends(scene)
    check_scene_is_sent_as_rendered_and_left_as_it_was(scene)
    bpy.ops.inkloop.bake()
    inputs = ["my shot.inkloop/shot.rhai", "my shot.inkloop/style.rhai"]
    flags = f"--size {WIDTH}x{HEIGHT} --fps 24 --frames {LAST - FIRST + 1} --lines-only"
    outputs = "--out inkloop-#.png --trace trace.jsonl"
    subprocess.check_call([INKLOOP, "render", *inputs, *flags.split(), *outputs.split()])
    check_cameras(scene)
    check_bake(scene)


main()
