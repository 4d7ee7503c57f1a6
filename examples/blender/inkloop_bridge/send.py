"""Writes a scene as the files that inkloop reads: a glTF model, and a script with the camera."""

from dataclasses import dataclass
from pathlib import Path

import bpy

from . import cameras, scene_state
from .program import BridgeError

STYLE = """// Your style for this shot. inkloop reloads it whenever you save it.
// The Blender scene is object("scene"), and its collections and objects are below it,
// as in object("scene/Collection").

// preset("pencil");
"""


@dataclass(frozen=True)
class ShotFiles:
    """The folder beside a .blend file that holds what has been sent."""

    folder: Path

    @classmethod
    def of_open_file(cls) -> "ShotFiles":
        if not bpy.data.filepath:
            raise BridgeError("Save the .blend file first. inkloop's files are kept beside it.")
        return cls(Path(bpy.data.filepath).with_suffix(".inkloop"))

    @property
    def model(self) -> Path:
        return self.folder / "scene.glb"

    @property
    def script(self) -> Path:
        return self.folder / "shot.rhai"

    @property
    def style(self) -> Path:
        return self.folder / "style.rhai"

    @property
    def log(self) -> Path:
        return self.folder / "inkloop.log"

    def inputs(self) -> list[str]:
        return [str(self.script), str(self.style)]


def frames_per_second(scene: bpy.types.Scene) -> float:
    return float(scene.render.fps / scene.render.fps_base)


def render_flags(scene: bpy.types.Scene) -> list[str]:
    """The flags of `inkloop render` that give the scene's size, frame rate and frame range."""
    render = scene.render
    # inkloop's pixels are square.
    pixel_aspect = render.pixel_aspect_x / render.pixel_aspect_y
    width = round(pixel_aspect * (render.resolution_x * render.resolution_percentage // 100))
    height = render.resolution_y * render.resolution_percentage // 100
    return [
        f"--size={width}x{height}",
        f"--fps={frames_per_second(scene)}",
        f"--frames={scene.frame_end - scene.frame_start + 1}",
    ]


def send(scene: bpy.types.Scene) -> ShotFiles:
    shot = ShotFiles.of_open_file()
    shot.folder.mkdir(exist_ok=True)
    with scene_state.as_rendered(scene):
        export_model(shot.model)
        camera_samples = cameras.sample_frames(scene, frames_per_second(scene))

    seconds = (scene.frame_end - scene.frame_start + 1) / frames_per_second(scene)
    flags = " ".join(render_flags(scene))
    lines = [
        "// Blender writes this file on every save, so make your changes in style.rhai.",
        f"// inkloop render shot.rhai style.rhai {flags} --out film.mp4",
        f'load("scene.glb").repeat("once").scrub(time % {seconds});',
        cameras.script(camera_samples),
    ]
    shot.script.write_text("\n".join(lines), encoding="utf-8")
    if not shot.style.exists():
        shot.style.write_text(STYLE, encoding="utf-8")
    return shot


def export_model(path: Path) -> None:
    """Exports all that renders. Collections become nodes, and the first frame is at time 0."""
    # A running inkloop must never see half a file.
    draft = path.with_name("draft.glb")
    bpy.ops.export_scene.gltf(
        filepath=str(draft),
        use_active_scene=True,
        use_renderable=True,
        use_mesh_edges=True,
        export_apply=True,
        export_lights=True,
        export_hierarchy_full_collections=True,
        export_animation_mode="SCENE",
        export_anim_scene_split_object=False,
        export_anim_slide_to_zero=True,
    )
    draft.replace(path)
