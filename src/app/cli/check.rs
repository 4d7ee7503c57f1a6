//! `inkloop check`.

use std::cell::RefCell;
use std::collections::BTreeSet;

use clap::Args;
use serde_json::{Value, json};

use super::{Failure, Sources, print};
use crate::assets::files::Disk;
use crate::base::diagnostic::printable;
use crate::engine::look::{self, Content, Group, Moment, Node};
use crate::engine::pipeline::Show;
use crate::engine::scene::animation::Clip;
use crate::engine::scene::{ModelInstance, Object};
use crate::session::listening::{self, Listener};

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    sources: Sources,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

/// The other things that scripts can name, each with its heading.
const LISTS: [(&str, Content); 3] = [
    ("patches", Content::Patch),
    ("cameras", Content::Camera),
    ("lights", Content::Light),
];

impl Check {
    pub fn run(self) -> Result<(), Failure> {
        let (mut session, _) = self.sources.open(std::sync::Arc::new(Disk))?;
        let show = session.show();
        let mut listeners = listening::listeners(&show);
        for cued in session.cue_shows().into_iter().flatten() {
            listeners.extend(listening::listeners(&cued));
        }
        print(&if self.json {
            as_json(&show, &listeners).to_string()
        } else {
            as_text(&show, &listeners)
        })
    }
}

/// Each with its number in its model.
fn clips(show: &Show) -> impl Iterator<Item = (&ModelInstance, usize, &Clip)> {
    let actors = show.scene.actors.iter();
    actors.flat_map(|actor| {
        actor
            .model
            .rigging
            .clips
            .iter()
            .enumerate()
            .map(move |(number, clip)| (actor, number, clip))
    })
}

fn hints(show: &Show) -> Vec<String> {
    let ignored = RefCell::default();
    let may_lie_down = |actor: &&ModelInstance| {
        actor.model.seems_z_up
            && show
                .look
                .read::<look::Object>(Some(&actor.name), Moment::new(0.0, &ignored))
                .up
                .is_none()
    };
    let hint = |actor: &ModelInstance| {
        let object = Node::named(Group::Object, &actor.name);
        format!(
            "{} looks like a Z-up model. If it lies on its back, use {object}.up(\"z\")",
            actor.name
        )
    };
    show.scene
        .actors
        .iter()
        .filter(may_lie_down)
        .map(hint)
        .collect()
}

fn as_json(show: &Show, listeners: &BTreeSet<Listener>) -> Value {
    let object = |object: &Object| {
        let (part, mesh) = (object.part(), object.part().body.rest());
        json!({
            "name": *object.name,
            "triangles": part.triangles,
            "area": part.area,
            "creases": mesh.features.creases.len(),
            "borders": mesh.features.borders.len(),
            "polylines": mesh.features.polylines.len(),
            "repairs": part.body.repairs,
        })
    };
    let clip = |(actor, number, clip): (&ModelInstance, usize, &Clip)| json!({"name": clip.name.as_deref(), "seconds": clip.seconds, "object": *actor.name, "number": number});
    let mut report = json!({
        "objects": show.scene.objects.iter().map(object).collect::<Value>(),
        "animations": clips(show).map(clip).collect::<Value>(),
        "hints": hints(show),
        "opens": listeners.iter().map(Listener::to_string).collect::<Value>(),
    });
    for (heading, content) in LISTS {
        report[heading] = show
            .look
            .offered(content)
            .into_iter()
            .map(|name| &**name)
            .collect();
    }
    report
}

fn as_text(show: &Show, listeners: &BTreeSet<Listener>) -> String {
    let mut lines = Vec::new();
    for object in &show.scene.objects {
        let (part, mesh) = (object.part(), object.part().body.rest());
        let counts = [
            ("creases", mesh.features.creases.len()),
            ("borders", mesh.features.borders.len()),
            ("polylines", mesh.features.polylines.len()),
        ];
        let counts = counts
            .iter()
            .filter(|(_, count)| *count > 0)
            .map(|(what, count)| format!(", {count} {what}"));
        lines.push(format!(
            "{}: {} triangles, area {}{}",
            object.name,
            part.triangles,
            part.area as f32,
            counts.collect::<String>()
        ));
        let repairs = part.body.repairs.to_string();
        lines.extend((!repairs.is_empty()).then(|| format!("  repaired on load: {repairs}")));
    }
    for (actor, number, clip) in clips(show) {
        let name = clip
            .name
            .as_ref()
            .map(|name| format!(" {name:?}"))
            .unwrap_or_default();
        lines.push(format!(
            "{}: clip {number}{name}, {:.3} s",
            actor.name, clip.seconds
        ));
    }
    for (heading, content) in LISTS {
        let names: Vec<String> = show
            .look
            .offered(content)
            .iter()
            .map(|name| format!("{name:?}"))
            .collect();
        lines.extend((!names.is_empty()).then(|| format!("{heading}: {}", names.join(", "))));
    }
    lines.extend(listeners.iter().map(|listener| format!("opens {listener}")));
    lines.extend(hints(show).into_iter().map(|hint| format!("hint: {hint}")));
    lines
        .iter()
        .map(|line| printable(line))
        .chain(["ok".into()])
        .collect::<Vec<_>>()
        .join("\n")
}
