//! Picking: finds the object, sketch or line under the pointer in the frame that the user sees.

use std::sync::Arc;

use glam::{Vec2, Vec3Swizzles};

use crate::base::polyline;
use crate::engine::drawing::Surface;
use crate::engine::lines;
use crate::engine::lines::{FixedLine, LineQuery};
use crate::engine::look::{Group, LineKind, LookNode, Name};
use crate::engine::marks::capture::PointerSample;
use crate::engine::marks::guide::LineGuide;
use crate::engine::marks::{MarkPoint, ProjectedLine, capture};
use crate::engine::pipeline::{EyeView, Show, SketchMarks};
use crate::engine::scene::sketches::IntendedView;
use crate::engine::scene::{OccluderRole, Occluders};

/// A click and the eraser reach this many points.
const CLICK_REACH: f32 = 16.0;
/// A stroke finds a line that is this many points from it on average.
const STROKE_REACH: f32 = 50.0;
/// The same for the selected line.
const SELECTED_REACH: f32 = 90.0;
/// A contour counts as this much farther, since it often runs along a crease.
const CONTOUR_HANDICAP: f32 = 2.0;

/// One fixed line of an object, or all of its lines of one kind.
#[derive(Clone, PartialEq)]
pub struct ObjectLine {
    pub object: Name,
    pub kind: LineKind,
    /// The fixed line, with the id of its mesh. `None` stands for all lines of the kind.
    pub fixed: Option<(u64, FixedLine)>,
}

/// What a click has selected.
#[derive(Clone)]
pub enum Selection {
    Object(Name),
    Sketch { name: String, on: Name },
    Line(ObjectLine),
}

impl Selection {
    pub fn object(&self) -> Name {
        let (Self::Object(object)
        | Self::Sketch { on: object, .. }
        | Self::Line(ObjectLine { object, .. })) = self;
        object.clone()
    }
}

/// The frame that the user sees, and the show that it is of.
#[derive(Clone)]
pub struct EditorView {
    pub view: Arc<EyeView>,
    pub show: Arc<Show>,
}

/// A segment of a sketch near the pointer.
struct NearSegment<'a> {
    spines: &'a SketchMarks,
    /// The identity of the drawn stroke that it comes from, or 0 if it has none.
    stroke: u32,
    distance: f32,
}

impl EditorView {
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
                .map(|surface| (surface.posed.clone(), OccluderRole::default())),
        )
    }

    /// How `object` is seen in this frame, which a sketch stores as the view that it was drawn for.
    pub fn intended_view(&self, object: &str) -> Option<IntendedView> {
        Some(capture::intended_view(
            &self.surfaces()[self.index_of(object)?].posed,
            &self.view.drawing.eye,
        ))
    }

    /// Casts a ray through `position`. Returns the surface that it hits, and the depth there.
    fn hit(&self, position: Vec2) -> Option<(&Surface, f32)> {
        let eye = &self.view.drawing.eye;
        let (index, position) = capture::pick(
            self.surfaces().iter().map(|surface| &surface.posed),
            eye,
            position,
        )?;
        let surface = &self.surfaces()[index];
        Some((
            surface,
            eye.object_view(surface.posed.scene_from_mesh)
                .project(position)
                .depth,
        ))
    }

    pub fn surface_at(&self, position: Vec2) -> Option<&Surface> {
        self.hit(position).map(|(surface, _)| surface)
    }

    /// The visible segments of sketches that are within reach of `path`.
    fn segments_near(&self, path: &[Vec2]) -> Vec<NearSegment<'_>> {
        let low = path.iter().copied().fold(Vec2::MAX, Vec2::min);
        let high = path.iter().copied().fold(Vec2::MIN, Vec2::max);
        let mut near = Vec::new();
        for spines in self.view.sketches.iter() {
            for segment in spines.batches.iter().flat_map(|batch| batch.windows(2)) {
                let start = &segment[0];
                let ends = [start.screen, segment[1].screen];
                // The bounding box of the path rules most segments out cheaply.
                let slack = CLICK_REACH + ends[0].distance(ends[1]);
                let is_candidate = !start.is_last
                    && start.weight > 0.0
                    && ends[0].distance(ends[0].clamp(low, high)) < slack;
                if !is_candidate {
                    continue;
                }
                let distance = path
                    .iter()
                    .map(|position| polyline::distance_to_segment(*position, ends))
                    .fold(f32::INFINITY, f32::min);
                if distance < CLICK_REACH && (spines.is_on_top || self.is_visible(start)) {
                    near.push(NearSegment {
                        spines,
                        stroke: start.source_id,
                        distance,
                    });
                }
            }
        }
        near
    }

    fn is_visible(&self, mark: &MarkPoint) -> bool {
        self.hit(mark.screen)
            .is_none_or(|(_, depth)| mark.depth <= depth)
    }

    /// The identities of the strokes that an eraser takes: the nearest to a click, or all that a
    /// drag touches.
    pub fn strokes_under(&self, path: &[PointerSample]) -> Vec<u32> {
        let positions: Vec<Vec2> = path.iter().map(|touch| touch.xy()).collect();
        let mut near = self.segments_near(&positions);
        near.retain(|segment| segment.stroke != 0);
        near.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        let is_drag = positions
            .iter()
            .any(|position| position.distance(positions[0]) > CLICK_REACH / 2.0);
        if is_drag {
            near.retain(|segment| segment.distance < CLICK_REACH / 3.0);
        } else {
            near.truncate(1);
        }
        let mut strokes: Vec<u32> = near.iter().map(|segment| segment.stroke).collect();
        strokes.sort_unstable();
        strokes.dedup();
        strokes
    }

    /// The nearest sketch within reach of `position`, or else the object there.
    pub fn sketch_or_object_at(&self, position: Vec2) -> Option<Selection> {
        let near = self.segments_near(&[position]);
        if let Some(nearest) = near.iter().min_by(|a, b| a.distance.total_cmp(&b.distance)) {
            let sketch = &nearest.spines.sketch;
            return Some(Selection::Sketch {
                name: sketch.name.clone(),
                on: sketch.on.as_str().into(),
            });
        }
        Some(Selection::Object(self.surface_at(position)?.object.clone()))
    }

    /// The visible stretches of a line, or of all that it stands for.
    pub fn guides(&self, line: &ObjectLine) -> Vec<LineGuide> {
        self.index_of(&line.object)
            .map(|index| self.guides_on(line, index, &self.occluders()))
            .unwrap_or_default()
    }

    fn guides_on(&self, line: &ObjectLine, index: usize, occluders: &Occluders) -> Vec<LineGuide> {
        let posed = &self.surfaces()[index].posed;
        let eye = &self.view.drawing.eye;
        let drawn = self.view.lines.iter().find(|drawn| {
            drawn.object == line.object && drawn.kind == line.kind && !drawn.is_hidden
        });
        let contour = |path: &lines::Path| LineGuide::contour(path, line.kind, posed);
        match (&line.fixed, drawn) {
            (Some((mesh, _)), _) if *mesh != posed.mesh.id => Vec::new(),
            (Some((_, fixed)), _) => vec![LineGuide::fixed(
                &ProjectedLine::new(fixed, occluders, index, eye),
                posed,
            )],
            (None, Some(drawn)) => drawn
                .track
                .patterned_paths
                .iter()
                .map(|strand| contour(&strand.path))
                .collect(),
            (None, None) => lines::find(occluders, eye, LineQuery::plain(index, line.kind))
                .visible
                .iter()
                .map(contour)
                .collect(),
        }
    }

    /// The lines of one object that may be within `reach` of `position`. Its silhouettes and fixed
    /// lines count even if no brush draws them.
    fn candidates(
        &self,
        Surface { object, posed, .. }: &Surface,
        position: Vec2,
        reach: f32,
    ) -> Vec<ObjectLine> {
        let view = self.view.drawing.eye.object_view(posed.scene_from_mesh);
        let passes_near = |line: &FixedLine| {
            let points: Vec<Vec2> = line
                .curve(&posed.mesh)
                .points
                .iter()
                .map(|point| view.project(point.0).screen)
                .collect();
            points
                .windows(2)
                .any(|pair| position.distance(pair[0]) < reach + pair[0].distance(pair[1]))
        };
        let candidate = |kind, fixed| ObjectLine {
            object: object.clone(),
            kind,
            fixed,
        };
        let mut candidates = Vec::new();
        for (line, _) in FixedLine::all(posed.mesh.rest()) {
            if passes_near(&line) {
                candidates.push(candidate(line.kind, Some((posed.mesh.id, line))));
            }
        }
        for drawn in self.view.lines.iter() {
            let is_other_contour = !drawn.kind.is_fixed() && drawn.kind != LineKind::Silhouette;
            if drawn.object == *object && !drawn.is_hidden && is_other_contour {
                candidates.push(candidate(drawn.kind, None));
            }
        }
        candidates.push(candidate(LineKind::Silhouette, None));
        candidates
    }

    /// The line with the least mean distance from `path`, if that is less than `reach`.
    fn nearest_line(&self, path: &[PointerSample], reach: f32) -> Option<(ObjectLine, LineGuide)> {
        let occluders = self.occluders();
        let middle = path[path.len() / 2].xy();
        let mut nearest = None;
        let mut least_distance = reach;
        for (index, surface) in self.surfaces().iter().enumerate() {
            for line in self.candidates(surface, middle, 3.0 * reach) {
                let handicap = if line.fixed.is_some() {
                    0.0
                } else {
                    CONTOUR_HANDICAP
                };
                for guide in self.guides_on(&line, index, &occluders) {
                    let distance = guide.distance(path) + handicap;
                    if distance < least_distance {
                        least_distance = distance;
                        nearest = Some((line.clone(), guide));
                    }
                }
            }
        }
        nearest
    }

    pub fn line_at(&self, position: Vec2) -> Option<ObjectLine> {
        self.nearest_line(&[position.extend(1.0)], CLICK_REACH)
            .map(|(line, _)| line)
    }

    /// The line that a stroke was drawn over: the `selected` one, unless the stroke plainly follows
    /// another.
    pub fn line_under(
        &self,
        path: &[PointerSample],
        selected: Option<&ObjectLine>,
    ) -> Option<(ObjectLine, LineGuide)> {
        if let Some(line) = selected
            && let Some((distance, guide)) = self.nearest_guide_of(line, path)
        {
            let rival = if distance > CLICK_REACH {
                self.nearest_line(path, distance / 3.0)
            } else {
                None
            };
            return rival.or(Some((line.clone(), guide)));
        }
        self.nearest_line(path, STROKE_REACH)
    }

    /// The stretch of the selected `line` that is nearest to `path` and within reach, with its
    /// distance.
    fn nearest_guide_of(
        &self,
        line: &ObjectLine,
        path: &[PointerSample],
    ) -> Option<(f32, LineGuide)> {
        self.guides(line)
            .into_iter()
            .map(|guide| (guide.distance(path), guide))
            .filter(|(distance, _)| *distance < SELECTED_REACH)
            .min_by(|(a, _), (b, _)| a.total_cmp(b))
    }

    /// The name of the sketch that draws `line`: an over-sketch of it, or else its brush's
    /// prototype.
    pub fn sketch_of(&self, line: &ObjectLine) -> Option<String> {
        let newest_first = || {
            self.show
                .sketches
                .iter()
                .rev()
                .filter(|laid| *laid.sketch.on == *line.object)
        };
        if let Some((_, fixed)) = &line.fixed {
            for laid in newest_first() {
                if laid.oversketches.iter().any(|over| over.line == *fixed) {
                    return Some(laid.sketch.name.clone());
                }
            }
        }
        let key = LookNode::named(Group::Object, &line.object).key(line.kind.setting());
        let brush = self.show.look.setting(&key).value.text()?;
        let prototype = newest_first().find(|laid| *laid.sketch.name == **brush)?;
        Some(prototype.sketch.name.clone())
    }
}
