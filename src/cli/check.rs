//! `inkloop check`.

use clap::Args;
use serde_json::json;

use super::{Failure, Sources, print};
use crate::diagnostic::printable;
use crate::scene::Object;

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    sources: Sources,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(self) -> Result<(), Failure> {
        let show = self.sources.open()?.0.show();
        let objects = show.scene.objects.iter();
        if self.json {
            let entry = |object: &Object| json!({"name": *object.name, "triangles": object.model.triangles, "area": object.model.area});
            return print(
                &json!({"objects": objects.map(entry).collect::<Vec<_>>(), "animations": []}).to_string(),
            );
        }
        let line = |Object { name, model, .. }: &Object| {
            let (creases, borders) = (model.mesh.creases.len(), model.mesh.borders.len());
            format!(
                "{}: {} triangles, area {}, {creases} creases, {borders} borders\n",
                printable(name),
                model.triangles,
                model.area as f32
            )
        };
        print(&(objects.map(line).collect::<String>() + "ok"))
    }
}
