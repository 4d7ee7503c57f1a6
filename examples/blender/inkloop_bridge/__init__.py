"""Sends a Blender scene to inkloop, and bakes inkloop's strokes back as Grease Pencil."""

import tempfile
from pathlib import Path

import bpy

from . import bake, program, scene_state, send
from .program import BridgeError

bl_info = {
    "name": "inkloop",
    "description": "Draws the scene with inkloop, live or as Grease Pencil",
    "version": (1, 0, 0),
    "blender": (5, 0, 0),
    "location": "3D Viewport > Sidebar > inkloop",
    "category": "Render",
}


class InkloopPreferences(bpy.types.AddonPreferences):
    bl_idname = __name__

    # Blender declares a property as an annotation.
    program: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Program",
        description="The inkloop program: its path, or its name if it is on the PATH",
        default="inkloop",
        subtype="FILE_PATH",
    )

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.prop(self, "program")


def find_program(context: bpy.types.Context) -> str:
    setting = context.preferences.addons[__name__].preferences.program
    return program.find(bpy.path.abspath(setting))


class ReportingOperator(bpy.types.Operator):
    """An operator that shows a `BridgeError` to the user, and is cancelled by it."""

    def run(self, context: bpy.types.Context) -> str:
        """Does the work, and returns a message that says what was done."""
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            self.report({"INFO"}, self.run(context))
        except (BridgeError, OSError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for message in scene_state.omissions(context.scene):
            self.report({"WARNING"}, message)
        return {"FINISHED"}


class SendScene(ReportingOperator):
    """Export the scene for inkloop, and open its window. Saving sends the scene again"""

    bl_idname = "inkloop.send"
    bl_label = "Send to inkloop"

    def run(self, context: bpy.types.Context) -> str:
        inkloop = find_program(context)
        shot = send.send(context.scene)
        program.run(inkloop, ["check", *shot.inputs()])
        if not bpy.app.background:
            program.open_window(inkloop, shot.inputs(), shot.log)
        return f"Sent. Edit the style in {shot.style}"


class BakeStrokes(ReportingOperator):
    """Draw the frame range with inkloop, and add the strokes as a Grease Pencil object"""

    bl_idname = "inkloop.bake"
    bl_label = "Bake to Grease Pencil"
    bl_options = {"UNDO"}  # noqa: RUF012

    def run(self, context: bpy.types.Context) -> str:
        scene = context.scene
        inkloop = find_program(context)
        shot = send.send(scene)
        with tempfile.TemporaryDirectory(dir=shot.folder) as folder:
            strokes = Path(folder) / "strokes.jsonl"
            flags = [*send.render_flags(scene), f"--strokes={strokes}"]
            program.run(inkloop, ["render", *shot.inputs(), *flags])
            drawing = bake.bake(scene, strokes)
        return f"Baked {drawing.name}"


class InkloopPanel(bpy.types.Panel):
    bl_idname = "VIEW3D_PT_inkloop"
    bl_label = "inkloop"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "inkloop"

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.operator(SendScene.bl_idname, icon="EXPORT")
        self.layout.operator(BakeStrokes.bl_idname, icon="GREASEPENCIL")


def send_after_saving(path: str, *_others: object) -> None:
    """Sends a file that has been sent before. inkloop reloads what changes."""
    is_copy = path != bpy.data.filepath
    if not is_copy and send.ShotFiles.of_open_file().script.exists():
        send.send(bpy.context.scene)


CLASSES = (InkloopPreferences, SendScene, BakeStrokes, InkloopPanel)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    bpy.app.handlers.save_post.append(bpy.app.handlers.persistent(send_after_saving))


def unregister() -> None:
    bpy.app.handlers.save_post.remove(send_after_saving)
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
