//! Sketches in a session: laying them on the models, and the commands that change and keep them.

use std::sync::Arc;

use glam::DVec3;

use super::pad::{Edit, Pad, pen_of};
use super::{Errors, Report, Session, Typed};
use crate::diagnostic::{Diagnostic, printable};
use crate::look::{Group, Look, Moment, Name, SketchStyle};
use crate::marks::{FITTING_REACH, Laid};
use crate::scene::sketches::{Level, Seen, Sketch, SketchKind, Sketchbook};
use crate::scene::{Object, Scene};

/// A script's places may lie anywhere within this many radii of the surface.
const SCRIPTED_REACH: f32 = 4.0;

/// One that a script draws is meant for its object's opening view.
fn scripted(name: &Name, style: &SketchStyle, object: &Object, look: &Look) -> Sketch {
    let runs = style.strokes.iter().flat_map(|lists| lists.runs()).filter(|run| run.len() > 1);
    let strokes =
        runs.map(|run| run.iter().map(|place| DVec3::from_slice(place).extend(1.0).into()).collect());
    let seen = Seen {
        scale: f64::from(object.opening.apparent_radius) / object.part().body.rest().fit.radius,
        eye: object.opening.view_from_mesh.inverse().z_axis.normalize().as_dvec3().extend(0.0).into(),
    };
    let kind = if style.structured { SketchKind::Structured } else { SketchKind::Detail };
    Sketch {
        name: name.to_string(),
        on: object.name.to_string(),
        kind,
        brush: pen_of(look),
        levels: vec![Level { seen, strokes: strokes.collect() }],
    }
}

/// Every sketch on its object, and a warning for each that does not wholly show. Those in `known` are not laid again.
pub fn lay(
    book: &Sketchbook,
    scene: &Scene,
    look: &Look,
    start: Moment,
    known: &[Arc<Laid>],
) -> (Vec<Arc<Laid>>, Errors) {
    let (mut laid, mut warnings) = (Vec::new(), Vec::new());
    let object_named = |name: &str| scene.objects.iter().find(|object| *object.name == *name);
    let mut sketches: Vec<(Arc<Sketch>, f32)> =
        book.0.iter().map(|sketch| (sketch.clone(), FITTING_REACH)).collect();
    for name in
        look.defined_names(Group::Sketch).filter(|name| book.0.iter().all(|drawn| *drawn.name != ***name))
    {
        let style: SketchStyle = look.read(Some(name), start);
        match style.on.as_deref().filter(|_| style.strokes.is_some()) {
            Some(on) => sketches.extend(
                object_named(on).map(|object| (scripted(name, &style, object, look).into(), SCRIPTED_REACH)),
            ),
            None => warnings.push(
                Diagnostic::warning(format!("sketch({name:?}) was not drawn, and lacks `on` or `strokes`"))
                    .suggest(name, book.0.iter().map(|drawn| &*drawn.name)),
            ),
        }
    }
    for (sketch, reach) in sketches {
        let mut warn = |fault: String| {
            warnings.push(Diagnostic::warning(format!("sketch({:?}) is kept, but {fault}", sketch.name)))
        };
        let Some(mesh) = object_named(&sketch.on).map(|object| object.part().body.rest()) else {
            warn(format!("its object {:?} is not in the scene", sketch.on));
            continue;
        };
        let same = known.iter().find(|known| {
            known.mesh == mesh.id && (Arc::ptr_eq(&known.sketch, &sketch) || known.sketch == sketch)
        });
        let fresh = same.cloned().unwrap_or_else(|| Laid::new(sketch.clone(), mesh, reach).into());
        if fresh.misfits > 0 {
            warn(format!("the model is too far from {} of its strokes", fresh.misfits));
        }
        if !look.names(Group::Brush).iter().any(|brush| ***brush == *sketch.brush) {
            warn(format!("nothing defines its brush {:?}", sketch.brush));
        }
        laid.push(fresh);
    }
    (laid, warnings)
}

impl Session {
    /// Reads the sketches, unless they have been read.
    pub(super) fn open_sketches(&mut self) -> Result<(), Errors> {
        if let Some(book) = self.shelf.open().map_err(|error| vec![error])? {
            let versions = self.undo.iter_mut().chain(&mut self.redo).chain([&mut self.typed]);
            versions.for_each(|typed| typed.pad = Pad::of(book.clone()));
        }
        Ok(())
    }

    pub fn sketch(&mut self, edit: Edit) -> Result<Report, Errors> {
        let (mut pad, is_stroke) = (self.typed.pad.clone(), matches!(edit, Edit::Draw { .. }));
        let done = self
            .shelf
            .check_is_open()
            .and_then(|()| pad.apply(edit, &self.built.show.look))
            .map_err(|error| vec![error])?;
        let is_news = !is_stroke || pad.book.0.len() > self.typed.pad.book.0.len();
        let warnings = self.take_step(Typed { pad, last_step: done.clone(), ..self.typed.clone() })?;
        self.noting(Report { lines: is_news.then(|| printable(&done)).into_iter().collect(), warnings })
    }

    /// Brings the journal up to date. A failure leaves the strokes in the picture and in memory.
    pub(super) fn noting(&mut self, report: Report) -> Result<Report, Errors> {
        self.shelf.note(&self.typed.pad.book).map(|()| report).map_err(|error| vec![error])
    }

    pub fn has_unkept_sketches(&self) -> bool {
        !self.shelf.is_kept(&self.typed.pad.book)
    }

    pub fn keep(&mut self) -> Result<Report, Errors> {
        self.shelf.keep(&self.typed.pad.book).map_err(|error| vec![error])?;
        Ok(Report {
            lines: vec![format!("kept the sketches in {}", self.shelf.path.display())],
            warnings: Vec::new(),
        })
    }

    pub fn recover(&mut self) -> Result<Report, Errors> {
        let pad = Pad::of(self.shelf.recover().map_err(|error| vec![error])?);
        let warnings = self.take_step(Typed { pad, last_step: ":recover".into(), ..self.typed.clone() })?;
        self.noting(Report { lines: self.sketches(), warnings }).inspect(|_| self.shelf.forget_orphan())
    }

    /// A line for each.
    pub fn sketches(&self) -> Vec<String> {
        let line = |sketch: &Arc<Sketch>| {
            let strokes: usize = sketch.levels.iter().map(|level| level.strokes.len()).sum();
            let Sketch { name, on, brush, levels, .. } = &**sketch;
            format!("sketch({name:?}) on {on:?} in {brush:?}: strokes {strokes}, levels {}", levels.len())
        };
        let state = if self.has_unkept_sketches() {
            "not kept yet: :keep writes them"
        } else {
            "nothing is waiting to be kept"
        };
        self.typed.pad.book.0.iter().map(line).chain([state.into()]).collect()
    }
}
