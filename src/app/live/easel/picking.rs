//! What lies under the pointer in the picture that the user sees.

use std::sync::Arc;

use glam::{Vec2, Vec3Swizzles};

use crate::engine::drawing::Surface;
use crate::engine::lines::{self, FixedLine, Query};
use crate::engine::look::{Group, LineKind, Name, Node};
use crate::engine::marks::capture::{self, Touch};
use crate::engine::marks::guide::Guide;
use crate::engine::marks::{MarkPoint, SeenLine};
use crate::engine::pipeline::{Show, Spines, View};
use crate::engine::scene::sketches::IntendedView;
use crate::engine::scene::{Occluders, Role};

/// In points: a click and the eraser reach this far...
const REACH: f32 = 16.0;
/// ...and a stroke finds a line that is this far from it on average, or that far if the line is picked.
const STROKE_REACH: f32 = 50.0;
const PICKED_REACH: f32 = 90.0;
/// A contour counts as this much farther, since it often runs along a crease.
const CONTOUR_HANDICAP: f32 = 2.0;

#[derive(Clone, PartialEq)]
pub struct LineOn {
    pub object: Name,
    pub kind: LineKind,
    /// With the id of its mesh. Without one, it stands for all the object's lines of that kind.
    pub fixed: Option<(u64, FixedLine)>,
}

pub enum Picked {
    Object(Name),
    Sketch { name: String, on: Name },
    Line(LineOn),
}

impl Picked {
    pub fn object(&self) -> Name {
        let (Self::Object(object)
        | Self::Sketch { on: object, .. }
        | Self::Line(LineOn { object, .. })) = self;
        object.clone()
    }
}

#[derive(Clone)]
pub struct Sight {
    pub view: Arc<View>,
    pub show: Arc<Show>,
}

impl Sight {
    fn surfaces(&self) -> &[Surface] {
        &self.view.drawing.surfaces
    }

    fn index_of(&self, object: &str) -> Option<usize> {
        self.surfaces()
            .iter()
            .position(|surface| *surface.object == *object)
    }

    fn occluders(&self) -> Occluders {
        Occluders::new(
            self.surfaces()
                .iter()
                .map(|surface| (surface.posed.clone(), Role::default())),
        )
    }

    pub fn seen(&self, object: &str) -> Option<IntendedView> {
        Some(capture::seen(
            &self.surfaces()[self.index_of(object)?].posed,
            &self.view.drawing.eye,
        ))
    }

    /// The surface there, and its depth.
    fn hit(&self, place: Vec2) -> Option<(&Surface, f32)> {
        let eye = &self.view.drawing.eye;
        let (index, position) = capture::pick(
            self.surfaces().iter().map(|surface| &surface.posed),
            eye,
            place,
        )?;
        let surface = &self.surfaces()[index];
        Some((
            surface,
            eye.seeing(surface.posed.scene_from_mesh)
                .project(position)
                .depth,
        ))
    }

    pub fn surface_at(&self, place: Vec2) -> Option<&Surface> {
        self.hit(place).map(|(surface, _)| surface)
    }

    /// The visible segments of sketches that are within reach of `path`, each with its distance.
    fn segments_near<'a>(
        &'a self,
        path: &'a [Vec2],
    ) -> impl Iterator<Item = (&'a Spines, &'a MarkPoint, f32)> {
        let (low, high) = path
            .iter()
            .fold((Vec2::MAX, Vec2::MIN), |(low, high), place| {
                (low.min(*place), high.max(*place))
            });
        self.view.sketches.iter().flat_map(move |spines| {
            let segments = spines.batches.iter().flat_map(|batch| batch.windows(2));
            segments.filter_map(move |segment| {
                let (mark, slack) = (
                    &segment[0],
                    REACH + segment[0].screen.distance(segment[1].screen),
                );
                let is_near = !mark.is_last
                    && mark.weight > 0.0
                    && mark.screen.distance(mark.screen.clamp(low, high)) < slack;
                let distance = path
                    .iter()
                    .filter(|_| is_near)
                    .map(|place| {
                        capture::distance_to_segment(*place, [mark.screen, segment[1].screen])
                    })
                    .reduce(f32::min)?;
                let shows = || {
                    spines.is_on_top
                        || self
                            .hit(mark.screen)
                            .is_none_or(|(_, depth)| mark.depth <= depth)
                };
                (distance < REACH && shows()).then_some((spines, mark, distance))
            })
        })
    }

    /// The identities of the strokes that an eraser takes: the nearest to a click, or all that a drag touches.
    pub fn strokes_under(&self, path: &[Touch]) -> Vec<u32> {
        let places: Vec<Vec2> = path.iter().map(|touch| touch.xy()).collect();
        let mut near: Vec<(u32, f32)> = self
            .segments_near(&places)
            .map(|(_, mark, distance)| (mark.origin, distance))
            .collect();
        near.retain(|(origin, _)| *origin != 0);
        near.sort_by(|a, b| a.1.total_cmp(&b.1));
        let is_drag = places
            .iter()
            .any(|place| place.distance(places[0]) > REACH / 2.0);
        let count = if is_drag {
            near.partition_point(|(_, distance)| *distance < REACH / 3.0)
        } else {
            1
        };
        let mut origins: Vec<u32> = near
            .into_iter()
            .take(count)
            .map(|(origin, _)| origin)
            .collect();
        origins.sort_unstable();
        origins.dedup();
        origins
    }

    /// A sketch, or else an object.
    pub fn thing_at(&self, place: Vec2) -> Option<Picked> {
        let nearest = self
            .segments_near(std::slice::from_ref(&place))
            .min_by(|a, b| a.2.total_cmp(&b.2))
            .map(|it| it.0.sketch.clone());
        let sketch = nearest.map(|sketch| Picked::Sketch {
            name: sketch.name.clone(),
            on: sketch.on.as_str().into(),
        });
        sketch.or_else(|| {
            self.surface_at(place)
                .map(|surface| Picked::Object(surface.object.clone()))
        })
    }

    /// The visible stretches of a line, or of all that it stands for.
    pub fn guides(&self, line: &LineOn) -> Vec<Guide> {
        self.index_of(&line.object)
            .map(|index| self.guides_on(line, index, &self.occluders()))
            .unwrap_or_default()
    }

    fn guides_on(&self, line: &LineOn, index: usize, occluders: &Occluders) -> Vec<Guide> {
        let (posed, eye) = (&self.surfaces()[index].posed, &self.view.drawing.eye);
        let drawn = self
            .view
            .lines
            .iter()
            .find(|it| (&it.object, it.kind, it.is_hidden) == (&line.object, line.kind, false));
        let contour = |path: &lines::Path| Guide::contour(path, line.kind, posed);
        match (&line.fixed, drawn) {
            (Some((mesh, _)), _) if *mesh != posed.mesh.id => Vec::new(),
            (Some((_, fixed)), _) => vec![Guide::fixed(
                &SeenLine::new(fixed, occluders, index, eye),
                posed,
            )],
            (None, Some(drawn)) => drawn
                .track
                .strands
                .iter()
                .map(|strand| contour(&strand.path))
                .collect(),
            (None, None) => lines::find(occluders, eye, Query::plain(index, line.kind))
                .visible
                .iter()
                .map(contour)
                .collect(),
        }
    }

    /// The lines of one object that may be within `reach` of `place`. Its silhouettes and fixed lines count
    /// even if no brush draws them.
    fn candidates(
        &self,
        Surface { object, posed, .. }: &Surface,
        place: Vec2,
        reach: f32,
    ) -> Vec<LineOn> {
        let view = self.view.drawing.eye.seeing(posed.scene_from_mesh);
        let passes_near = |line: &FixedLine| {
            let points: Vec<Vec2> = line
                .curve(&posed.mesh)
                .points
                .iter()
                .map(|point| view.project(point.0).screen)
                .collect();
            points
                .windows(2)
                .any(|pair| place.distance(pair[0]) < reach + pair[0].distance(pair[1]))
        };
        let fixed = FixedLine::all(posed.mesh.rest())
            .map(|(line, _)| line)
            .filter(passes_near);
        let fixed = fixed.map(|line| (line.kind, Some((posed.mesh.id, line))));
        let drawn = self
            .view
            .lines
            .iter()
            .filter(|it| it.object == *object && !it.is_hidden)
            .map(|it| it.kind);
        let moving = drawn
            .filter(|kind| !kind.is_fixed() && *kind != LineKind::Silhouette)
            .chain([LineKind::Silhouette]);
        fixed
            .chain(moving.map(|kind| (kind, None)))
            .map(|(kind, fixed)| LineOn {
                object: object.clone(),
                kind,
                fixed,
            })
            .collect()
    }

    fn nearest_line(&self, path: &[Touch], reach: f32) -> Option<(LineOn, Guide)> {
        let (occluders, middle, mut best) =
            (self.occluders(), path[path.len() / 2].xy(), (reach, None));
        for (index, surface) in self.surfaces().iter().enumerate() {
            for line in self.candidates(surface, middle, 3.0 * reach) {
                for guide in self.guides_on(&line, index, &occluders) {
                    let distance = guide.distance(path)
                        + if line.fixed.is_some() {
                            0.0
                        } else {
                            CONTOUR_HANDICAP
                        };
                    if distance < best.0 {
                        best = (distance, Some((line.clone(), guide)));
                    }
                }
            }
        }
        best.1
    }

    pub fn line_at(&self, place: Vec2) -> Option<LineOn> {
        self.nearest_line(&[place.extend(1.0)], REACH)
            .map(|(line, _)| line)
    }

    /// The line that a stroke was drawn over: the `picked` one, unless the stroke plainly follows another.
    pub fn line_under(&self, path: &[Touch], picked: Option<&LineOn>) -> Option<(LineOn, Guide)> {
        let of_picked = picked.into_iter().flat_map(|line| {
            self.guides(line)
                .into_iter()
                .map(|guide| (guide.distance(path), line.clone(), guide))
        });
        match of_picked
            .filter(|it| it.0 < PICKED_REACH)
            .min_by(|a, b| a.0.total_cmp(&b.0))
        {
            Some((distance, line, guide)) if distance > REACH => self
                .nearest_line(path, distance / 3.0)
                .or(Some((line, guide))),
            Some((_, line, guide)) => Some((line, guide)),
            None => self.nearest_line(path, STROKE_REACH),
        }
    }

    /// The name of the sketch that draws a line.
    pub fn sketch_of(
        &self,
        LineOn {
            object,
            kind,
            fixed,
        }: &LineOn,
    ) -> Option<String> {
        let sketches = || {
            self.show
                .sketches
                .iter()
                .rev()
                .filter(|laid| *laid.sketch.on == **object)
        };
        let over = sketches().find(|laid| {
            laid.lines
                .iter()
                .any(|it| Some(&it.line) == fixed.as_ref().map(|(_, line)| line))
        });
        let brush = self
            .show
            .look
            .setting(&Node::named(Group::Object, object).key(kind.setting()))
            .value
            .text();
        over.or_else(|| {
            sketches().find(|laid| Some(&*laid.sketch.name) == brush.map(|name| &**name))
        })
        .map(|laid| laid.sketch.name.clone())
    }
}
