//! `inkloop check`: loads and validates the inputs, and reports what they hold.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use clap::Args;
use serde_json::{Value, json};

use super::{CliError, SourceArgs, print};
use crate::assets::files::Disk;
use crate::base::diagnostic::printable;
use crate::engine::look::{self, Group, LookNode, ModelItemKind, Moment};
use crate::engine::pipeline::Show;
use crate::engine::scene::animation::Clip;
use crate::engine::scene::{ModelInstance, SceneObject};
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
const NAME_LISTS: [(&str, ModelItemKind); 3] = [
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
        "objects": show.scene.objects.iter().map(object_json).collect::<Value>(),
        "animations": list_clips(show).iter().map(clip_json).collect::<Value>(),
        "hints": up_axis_hints(show),
        "opens": listeners.iter().map(LiveInput::to_string).collect::<Value>(),
    });
    for (heading, content) in NAME_LISTS {
        let names = show.look.item_names(content);
        report[heading] = names.into_iter().map(|name| &**name).collect();
    }
    report
}

fn object_json(object: &SceneObject) -> Value {
    let part = object.part();
    let features = &part.mesh.rest().features;
    json!({
        "name": *object.name,
        "triangles": part.triangles,
        "area": part.area,
        "creases": features.creases.len(),
        "borders": features.borders.len(),
        "polylines": features.polylines.len(),
        "repairs": part.mesh.repairs,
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
    for object in &show.scene.objects {
        lines.push(object_line(object));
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
    let area = part.area as f32;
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
