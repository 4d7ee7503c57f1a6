//! `inkloop export`: writes the scene's objects as a model file.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::{CliError, SourceArgs};
use crate::assets::files::Disk;
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{Clock, Group, LookNode, Moment};
use crate::engine::mesh::MAX_TRIANGLES;
use crate::engine::pipeline::Show;
use crate::engine::scene::PosedScene;
use crate::export::model::{self, ExportedObject};
use crate::session::Errors;

#[derive(Args)]
pub struct ExportArgs {
    #[command(flatten)]
    sources: SourceArgs,
    /// The model to write: .glb, .gltf or .obj
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// The moment to write, in seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    time: f64,
}

impl ExportArgs {
    pub fn run(self) -> Result<(), CliError> {
        let (session, _) = self.sources.open(Arc::new(Disk))?;
        if session.is_watched(&self.out) {
            let error = Diagnostic::error("the model would replace this input").in_file(&self.out);
            return Err(error.hint("choose another name for the output").into());
        }
        let objects = objects_at(&session.show(), self.time)?;
        if objects.is_empty() {
            return Err(Diagnostic::error(
                "there is nothing in the scene at that time, so no model is written",
            )
            .into());
        }
        Ok(model::save(&self.out, &objects)?)
    }
}

fn objects_at(show: &Show, time: f64) -> Result<Vec<ExportedObject>, Errors> {
    let errors = RefCell::default();
    let mut moment = Moment::new(time, &errors);
    let stage = LookNode::defaults(Group::Stage);
    let tempo: f64 = show.look.read_one(&stage.key("tempo"), moment);
    let meter: f64 = show.look.read_one(&stage.key("meter"), moment);
    moment.clock = Clock {
        time,
        beat: time * tempo / 60.0,
        tempo,
        meter: meter.round(),
    };

    let posed = PosedScene::new(&show.scene, &show.look, moment);
    let mut objects = Vec::new();
    let mut triangle_count = 0;
    for object in &show.scene.objects {
        let (instance, part) = object.indices;
        let pose = &posed.poses[instance][part];
        if !pose.is_shown || !pose.world_from_mesh.matrix3.determinant().is_normal() {
            continue;
        }
        let mesh = object
            .part()
            .mesh
            .deformed(None, &pose.deform_state, &[])
            .map_err(|error| vec![error])?;
        let exported = ExportedObject::new(object.name.clone(), &mesh, pose.world_from_mesh);
        triangle_count += exported.triangle_count();
        if triangle_count > MAX_TRIANGLES {
            return Err(vec![Diagnostic::error(format!(
                "a model may have at most {MAX_TRIANGLES} triangles"
            ))]);
        }
        if !exported.is_empty() {
            objects.push(exported);
        }
    }
    let errors = errors.take();
    if errors.is_empty() {
        Ok(objects)
    } else {
        Err(errors)
    }
}
