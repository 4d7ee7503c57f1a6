//! Reads each object's style for one frame.

use std::sync::Arc;

use crate::coherence;
use crate::lines::{LineKind, Posed};
use crate::look::{self, Brush, Clock, Color, Group, Hatching, Look, Moment, Name, Patch};
use crate::scene::Object;
use crate::screen::Eye;
use crate::stroke::{Pen, Surface};

pub struct Styled<'a> {
    pub object: &'a Object,
    pub surface: Surface,
    pub size: f32,
    pub lines: Vec<(LineKind, Pen, coherence::Settings)>,
    /// With its spacing at time 0.
    pub hatching: Option<(Hatching, f32, Pen)>,
}

pub fn style<'a>(
    objects: Vec<(&'a Object, Posed)>,
    look: &Look,
    moment: Moment,
    eye: &Eye,
) -> Vec<Styled<'a>> {
    let recolor = |name: &Name| Some((name.clone(), look.read::<Patch>(Some(name), moment).color?));
    let recolors: Arc<[(Name, Color)]> = look.defined_names(Group::Patch).filter_map(recolor).collect();
    let styled = |(object, posed): (&'a Object, Posed)| {
        let size = eye.apparent_radius(posed.centre(), posed.rest_radius()) / object.opening.apparent_radius;
        let moment = Moment { size, ..moment };
        let style: look::Object = look.read(Some(&object.name), moment);
        Styled {
            lines: lines(&style, &posed, look, moment),
            hatching: style.hatch.as_ref().map(|name| hatching(name, look, moment)),
            surface: Surface {
                basecoat: style.basecoat,
                color: style.color,
                shade: style.shade,
                bands: style.bands.round(),
                tint: style.tint,
                patches: object.model.patches.clone(),
                recolors: recolors.clone(),
                posed,
            },
            object,
            size,
        }
    };
    objects.into_iter().map(styled).collect()
}

fn pen(name: Option<&Name>, look: &Look, moment: Moment) -> Pen {
    let brush: Brush = look.read(name, moment);
    let lod = look.read(brush.lod.as_ref(), moment);
    Pen::new(brush, &lod)
}

fn lines(
    style: &look::Object,
    posed: &Posed,
    look: &Look,
    moment: Moment,
) -> Vec<(LineKind, Pen, coherence::Settings)> {
    let line = |(kind, name): (LineKind, Option<&Name>)| {
        let pen = pen(Some(name?), look, moment);
        let weights = look.read(pen.brush.coherence.as_ref(), moment);
        let settings = coherence::Settings {
            weights,
            period: pen.brush.period.into(),
            rate: pen.rate,
            taper: pen.brush.taper,
        };
        Some((kind, pen, settings))
    };
    let kinds = [
        (LineKind::Polyline, style.polyline.as_ref().filter(|_| !posed.mesh.polylines.is_empty())),
        (LineKind::Crease, style.crease.as_ref()),
        (LineKind::Border, style.border.as_ref().filter(|_| !posed.mesh.borders.is_empty())),
        (LineKind::Silhouette, style.silhouette.as_ref()),
    ];
    kinds.into_iter().filter_map(line).collect()
}

fn hatching(name: &Name, look: &Look, moment: Moment) -> (Hatching, f32, Pen) {
    let now: Hatching = look.read(Some(name), moment);
    let first: Hatching = look.read(Some(name), Moment { clock: Clock::default(), size: 1.0, ..moment });
    let pen = pen(now.brush.as_ref(), look, moment);
    (now, first.spacing, pen)
}
