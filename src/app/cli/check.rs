//! `inkloop check`: loads and validates the inputs, and reports what they hold.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use clap::Args;
use glam::DVec3;
use serde_json::{Value, json};

use super::{CliError, SourceArgs, print};
use crate::assets::files::Disk;
use crate::base::diagnostic::printable;
use crate::engine::look::{self, Group, LookNode, ModelItemKind, Moment};
use crate::engine::mesh::bounding_box;
use crate::engine::pipeline::Show;
use crate::engine::scene::animation::Clip;
use crate::engine::scene::{ModelInstance, PosedScene, SceneObject};
use crate::session::listening::{self, LiveInput};

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    sources: SourceArgs,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

/// The things besides objects and clips that scripts can name, each with its heading.
const NAME_LISTS: [(&str, ModelItemKind); 4] = [
    ("nodes", ModelItemKind::Node),
    ("patches", ModelItemKind::Patch),
    ("cameras", ModelItemKind::Camera),
    ("lights", ModelItemKind::Light),
];

impl CheckArgs {
    pub fn run(self) -> Result<(), CliError> {
        let (mut session, _) = self.sources.open(Arc::new(Disk))?;
        let show = session.show();
        let mut listeners = listening::live_inputs(&show);
        for cue_show in session.document.cue_shows().into_iter().flatten() {
            listeners.extend(listening::live_inputs(&cue_show));
        }
        let report = if self.json {
            json_report(&show, &listeners).to_string()
        } else {
            text_report(&show, &listeners)
        };
        print(&report)
    }
}

/// One of the scene's objects, as it is at time 0.
struct ListedObject<'a> {
    object: &'a SceneObject,
    /// The lowest and the highest corner of its box in the world. `None` if it has no vertices.
    bounds: Option<[DVec3; 2]>,
    is_shown: bool,
}

fn list_objects(show: &Show) -> Vec<ListedObject<'_>> {
    let ignored_errors = RefCell::default();
    let start = Moment::new(0.0, &ignored_errors);
    let posed = PosedScene::new(&show.scene, &show.look, start);
    let mut objects = Vec::new();
    for object in &show.scene.objects {
        let (instance, part) = object.indices;
        let pose = &posed.poses[instance][part];
        let positions = object.part().mesh.positions(&pose.deform_state);
        let in_world = positions
            .iter()
            .map(|position| pose.world_from_mesh.transform_point3(position.as_dvec3()));
        objects.push(ListedObject {
            object,
            bounds: (!positions.is_empty()).then(|| without_rounding_noise(bounding_box(in_world))),
            is_shown: pose.is_shown,
        });
    }
    objects
}

/// Rounds a box to six digits of its size. A mesh's `f32` positions hold no more than that.
fn without_rounding_noise([low, high]: [DVec3; 2]) -> [DVec3; 2] {
    const DIGITS: i32 = 6;
    let size = (high - low).max_element();
    if !size.is_normal() {
        return [low, high];
    }
    let decimals = DIGITS - 1 - size.log10().floor() as i32;
    let steps_per_unit = 10_f64.powi(decimals.max(0));
    // Adding zero turns −0 into 0.
    [low, high].map(|corner| (corner * steps_per_unit).round() / steps_per_unit + 0.0)
}

/// The things of one kind that are left out of one model's file.
struct ListedOmission<'a> {
    instance: &'a ModelInstance,
    kind: &'static str,
    names: &'a BTreeSet<String>,
}

fn list_omissions(show: &Show) -> Vec<ListedOmission<'_>> {
    let mut omissions = Vec::new();
    for instance in &show.scene.instances {
        let is_first_copy = instance.instance.index == 0;
        if !is_first_copy {
            continue;
        }
        for (kind, names) in &instance.model.omissions {
            omissions.push(ListedOmission {
                instance,
                kind,
                names,
            });
        }
    }
    omissions
}

/// An animation clip of one of the scene's models.
struct ListedClip<'a> {
    instance: &'a ModelInstance,
    /// The clip's index in its model.
    number: usize,
    clip: &'a Clip,
}

fn list_clips(show: &Show) -> Vec<ListedClip<'_>> {
    let mut clips = Vec::new();
    for instance in &show.scene.instances {
        for (number, clip) in instance.model.rigging.clips.iter().enumerate() {
            clips.push(ListedClip {
                instance,
                number,
                clip,
            });
        }
    }
    clips
}

/// A hint for each model that seems to have Z up, unless a setting gives its up axis.
fn up_axis_hints(show: &Show) -> Vec<String> {
    let ignored_errors = RefCell::default();
    let mut hints = Vec::new();
    for instance in &show.scene.instances {
        if !instance.model.seems_z_up {
            continue;
        }
        let name = &instance.name;
        let moment = Moment::new(0.0, &ignored_errors);
        let settings = show.look.read::<look::Object>(Some(name), moment);
        if settings.up.is_none() {
            let object = LookNode::named(Group::Object, name);
            hints.push(format!(
                "{name} looks like a Z-up model. If it lies on its back, use {object}.up(\"z\")"
            ));
        }
    }
    hints
}

fn json_report(show: &Show, listeners: &BTreeSet<LiveInput>) -> Value {
    let mut report = json!({
        "objects": list_objects(show).iter().map(object_json).collect::<Value>(),
        "animations": list_clips(show).iter().map(clip_json).collect::<Value>(),
        "left_out": list_omissions(show).iter().map(omission_json).collect::<Value>(),
        "hints": up_axis_hints(show),
        "opens": listeners.iter().map(LiveInput::to_string).collect::<Value>(),
    });
    for (heading, content) in NAME_LISTS {
        let names = show.look.item_names(content);
        report[heading] = names.into_iter().map(|name| &**name).collect();
    }
    report
}

fn object_json(listed: &ListedObject) -> Value {
    let object = listed.object;
    let corners = |[low, high]: [DVec3; 2]| json!({"min": low.to_array(), "max": high.to_array()});
    let part = object.part();
    let features = &part.mesh.rest().features;
    json!({
        "name": *object.name,
        "triangles": part.triangles,
        "area": printed_area(object),
        "bounds": listed.bounds.map(corners),
        "visible": listed.is_shown,
        "creases": features.creases.len(),
        "borders": features.borders.len(),
        "polylines": features.polylines.len(),
        "repairs": part.mesh.repairs,
    })
}

/// An object's area. That of a curve is an empty sum, which is −0 in Rust and would print so.
fn printed_area(object: &SceneObject) -> f64 {
    object.part().area.abs()
}

fn omission_json(listed: &ListedOmission) -> Value {
    json!({
        "object": *listed.instance.name,
        "kind": listed.kind,
        "names": listed.names,
    })
}

fn clip_json(listed: &ListedClip) -> Value {
    json!({
        "name": listed.clip.name.as_deref(),
        "seconds": listed.clip.seconds,
        "object": *listed.instance.name,
        "number": listed.number,
    })
}

fn text_report(show: &Show, listeners: &BTreeSet<LiveInput>) -> String {
    let mut lines = Vec::new();
    for listed in list_objects(show) {
        let object = listed.object;
        lines.push(object_line(object));
        lines.extend(listed.bounds.map(bounds_line));
        if !listed.is_shown {
            lines.push("  hidden at the start by its file".into());
        }
        let repairs = object.part().mesh.repairs.to_string();
        if !repairs.is_empty() {
            lines.push(format!("  repaired on load: {repairs}"));
        }
    }
    lines.extend(list_clips(show).iter().map(clip_line));
    for (heading, content) in NAME_LISTS {
        let names = show.look.item_names(content);
        let quoted: Vec<String> = names.iter().map(|name| format!("{name:?}")).collect();
        if !quoted.is_empty() {
            lines.push(format!("{heading}: {}", quoted.join(", ")));
        }
    }
    lines.extend(list_omissions(show).iter().map(omission_line));
    for listener in listeners {
        lines.push(format!("opens {listener}"));
    }
    for hint in up_axis_hints(show) {
        lines.push(format!("hint: {hint}"));
    }
    lines.push("ok".into());
    let lines: Vec<String> = lines.iter().map(|line| printable(line)).collect();
    lines.join("\n")
}

fn object_line(object: &SceneObject) -> String {
    let part = object.part();
    let features = &part.mesh.rest().features;
    let area = printed_area(object) as f32;
    let mut line = format!("{}: {} triangles, area {area}", object.name, part.triangles);
    for (noun, count) in [
        ("creases", features.creases.len()),
        ("borders", features.borders.len()),
        ("polylines", features.polylines.len()),
    ] {
        if count > 0 {
            line += &format!(", {count} {noun}");
        }
    }
    line
}

fn bounds_line(corners: [DVec3; 2]) -> String {
    let [low, high] = corners.map(|DVec3 { x, y, z }| format!("({x}, {y}, {z})"));
    format!("  bounds: {low} to {high}")
}

fn omission_line(listed: &ListedOmission) -> String {
    /// The JSON report has the rest.
    const MAX_NAMES: usize = 8;
    let first_names: Vec<&str> = listed
        .names
        .iter()
        .take(MAX_NAMES)
        .map(String::as_str)
        .collect();
    let mut line = format!(
        "{}: left out {}: {}",
        listed.instance.name,
        listed.kind,
        first_names.join(", ")
    );
    if listed.names.len() > MAX_NAMES {
        line += &format!(" and {} more", listed.names.len() - MAX_NAMES);
    }
    line
}

fn clip_line(listed: &ListedClip) -> String {
    let name = match &listed.clip.name {
        Some(name) => format!(" {name:?}"),
        None => String::new(),
    };
    format!(
        "{}: clip {}{name}, {:.3} s",
        listed.instance.name, listed.number, listed.clip.seconds
    )
}
