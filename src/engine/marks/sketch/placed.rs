//! Places a stored sketch on a mesh at rest, once.
//!
//! A mesh's space is scaled to a radius of 1, so lengths in it are called radii.

use std::sync::Arc;

use glam::{DVec3, DVec4, Vec3, Vec4, Vec4Swizzles};
use rayon::prelude::*;

use super::oversketch::Oversketch;
use super::polyline::Polyline;
use super::spread::spread_copies;
use super::structured::{RankedStroke, SpreadHatching, StructuredHatching};
use super::thinning::Thinning;
use crate::base::random;
use crate::engine::lines::FixedLine;
use crate::engine::look::Hatching;
use crate::engine::marks::MAX_PHASE_PT;
use crate::engine::marks::slant::neighbour_indices;
use crate::engine::marks::stroke_set::{StrokeSet, StrokeVertex, bounding_radius};
use crate::engine::mesh::{Face, Mesh, MeshPrimitive};
use crate::engine::scene::sketches::{Sketch, SketchKind, SketchPart, SketchPoint, stroke_id};

/// A drawn point that is more than this many radii from the surface does not fit the model.
pub const MAX_FIT_DISTANCE: f32 = 0.05;
/// The distance between the vertices of a stroke, in the view that it is meant for.
const SAMPLE_STEP_PT: f32 = 4.0;
const MAX_SAMPLES: f32 = 4096.0;

/// How a sketch is placed on a mesh.
#[derive(Clone, Copy, PartialEq)]
pub struct PlacementOptions {
    /// Points that are up to this many radii off the surface are snapped to it.
    pub max_distance: f32,
    /// The mesh's upright axis, if the sketch is spread over the whole surface.
    pub spread_axis: Option<Vec3>,
}

/// A sketch on one mesh, ready to be drawn in any frame.
pub struct PlacedSketch {
    pub sketch: Arc<Sketch>,
    /// The id of the mesh.
    pub mesh_id: u64,
    pub options: PlacementOptions,
    /// The mesh's radius on screen in the most distant of the sketch's views, in points.
    pub radius: f32,
    /// Strokes on the surface, from the most distant view to the closest.
    pub levels: Vec<Arc<SketchLevel>>,
    /// Strokes over fixed lines.
    pub oversketches: Vec<Oversketch>,
    /// How many strokes do not fit the mesh. They stay in the stored sketch.
    pub misfit_count: usize,
}

impl PlacedSketch {
    /// Places `sketch`. Levels that have not changed since `earlier` are shared with it.
    pub fn new(
        sketch: Arc<Sketch>,
        mesh: &Mesh,
        laying: PlacementOptions,
        earlier: Option<&Self>,
    ) -> Self {
        let radii = sketch.parts.iter().map(|part| screen_radius(part, mesh));
        let radius = radii.fold(f32::MAX, f32::min);
        let earlier = earlier.filter(|it| {
            it.mesh_id == mesh.id && it.options == laying && it.sketch.kind == sketch.kind
        });

        let mut levels = Vec::new();
        let mut lines = Vec::new();
        let mut misfits = 0;
        match sketch.kind {
            SketchKind::Prototype => {}
            SketchKind::Lines => {
                let candidates: Vec<_> = FixedLine::all(mesh).collect();
                for part in sketch.parts.iter() {
                    match Oversketch::new(part, &candidates, mesh) {
                        Some(line) => lines.push(line),
                        None => misfits += part.strokes.len(),
                    }
                }
            }
            kind => {
                for (index, part) in sketch.parts.iter().enumerate() {
                    let level = match earlier.and_then(|it| it.level_of(index, part)) {
                        Some(unchanged) => unchanged.clone(),
                        None => Arc::new(SketchLevel::new(index, part, kind, mesh, laying)),
                    };
                    misfits += level.misfit_count;
                    levels.push(level);
                }
                levels.sort_by(|a, b| a.radius_pt.total_cmp(&b.radius_pt));
            }
        }
        Self {
            sketch,
            mesh_id: mesh.id,
            options: laying,
            radius,
            levels,
            oversketches: lines,
            misfit_count: misfits,
        }
    }

    /// The level that was made from the sketch's part `index`, if that part equals `part`.
    fn level_of(&self, index: usize, part: &SketchPart) -> Option<&Arc<SketchLevel>> {
        if self.sketch.parts.get(index) != Some(part) {
            return None;
        }
        self.levels.iter().find(|level| level.part_index == index)
    }

    /// How many strokes lie on the surface, copies included.
    pub fn mark_count(&self) -> usize {
        self.levels.iter().map(|it| it.set.strokes.len()).sum()
    }

    /// The scripted hatching that is drawn in place of the sketch, if that is structured hatching
    /// which is spread. `defaults` gives the settings that the strokes do not decide.
    pub fn as_hatching(&self, defaults: impl FnOnce() -> Hatching) -> Option<SpreadHatching> {
        let level = self.levels.first()?;
        let up = self.options.spread_axis?;
        Some(level.structure.as_ref()?.spread(level, up, defaults()))
    }
}

/// The mesh's radius on screen in the view that `part` is meant for, in points.
fn screen_radius(part: &SketchPart, mesh: &Mesh) -> f32 {
    (part.seen.scale * mesh.source_sphere.radius).clamp(1e-3, 1e9) as f32
}

/// One level of detail of a sketch: the strokes that were drawn for one view.
pub struct SketchLevel {
    part_index: usize,
    misfit_count: usize,
    /// The mesh's radius on screen in that view.
    pub radius_pt: f32,
    /// The eye of that view in the mesh's space, in homogeneous coordinates.
    pub eye: Vec4,
    /// Here each vertex's `across` is as long as one point in that view.
    pub set: StrokeSet,
    /// One for each vertex.
    pub brush_samples: Vec<BrushSample>,
    /// For each stroke, its [`Polyline::source_id`].
    pub source_ids: Vec<u32>,
    /// One for each stroke.
    pub bounds: Vec<StrokeBounds>,
    /// Structured hatching has this, and other marks have `thinning`.
    pub structure: Option<StructuredHatching>,
    pub thinning: Thinning,
}

/// What the brush needs at one vertex.
#[derive(Clone, Copy)]
pub struct BrushSample {
    pub pressure: f32,
    /// The distance along the brush's pattern, in points.
    pub t: f32,
}

impl SketchLevel {
    fn new(
        part_index: usize,
        part: &SketchPart,
        kind: SketchKind,
        mesh: &Mesh,
        laying: PlacementOptions,
    ) -> Self {
        let radius_pt = screen_radius(part, mesh);
        let mut lines: Vec<Polyline> = part
            .strokes
            .par_iter()
            .filter_map(|stroke| fit_to_mesh(stroke, mesh, laying.max_distance))
            .collect();
        let eye = DVec4::from(part.seen.eye);
        let eye = if eye.w == 0.0 {
            eye.as_vec4()
        } else {
            mesh.source_sphere.to_unit(eye.xyz() / eye.w).extend(1.0)
        };
        let mut level = Self {
            part_index,
            misfit_count: part.strokes.len() - lines.len(),
            radius_pt,
            eye,
            set: StrokeSet::default(),
            brush_samples: Vec::new(),
            source_ids: Vec::new(),
            bounds: Vec::new(),
            structure: None,
            thinning: Thinning::default(),
        };

        if kind == SketchKind::Structured && lines.len() > 1 {
            let (structure, strokes) = StructuredHatching::new(lines, radius_pt);
            level.add_strokes(&strokes, mesh);
            level.structure = Some(structure);
            return level;
        }
        if let Some(up) = laying.spread_axis {
            let examples: Vec<Polyline> = lines
                .iter()
                .filter_map(|line| snap_to_surface(line, mesh, radius_pt))
                .map(|points| Polyline::generated(points.iter().map(|it| it.point).collect()))
                .collect();
            lines.extend(spread_copies(&examples, mesh, up, radius_pt));
        }
        let strokes = lines
            .into_iter()
            .map(|line| RankedStroke { line, rank: 1.0 });
        level.add_strokes(&strokes.collect::<Vec<_>>(), mesh);
        level.thinning = Thinning::new(&level.set, radius_pt);
        level
    }

    fn add_strokes(&mut self, strokes: &[RankedStroke], mesh: &Mesh) {
        let snapped: Vec<_> = strokes
            .par_iter()
            .map(|stroke| snap_to_surface(&stroke.line, mesh, self.radius_pt))
            .collect();
        for (stroke, points) in strokes.iter().zip(snapped) {
            if let Some(points) = points {
                self.add_stroke(&points, stroke, mesh);
            }
        }
    }

    fn add_stroke(&mut self, points: &[SnappedPoint], stroke: &RankedStroke, mesh: &Mesh) {
        // The seed comes from the first point, so that it stays when other strokes are drawn or
        // erased.
        let start_bits = points[0].point.to_array().map(f32::to_bits).map(u64::from);
        let seed = start_bits.into_iter().fold(0, random::mix);
        let phase = MAX_PHASE_PT * random::unit(seed, 0);

        let first = self.set.vertices.len();
        let mut length_pt = 0.0;
        for (i, &SnappedPoint { face, point }) in points.iter().enumerate() {
            let position = point.xyz();
            let [before, after] = neighbour_indices(i, points.len()).map(|j| points[j].point.xyz());
            let on_face = mesh.locate(MeshPrimitive::Face(face), position);
            let normal = mesh.normal_at(on_face).normalize_or_zero();
            let vertex = StrokeVertex {
                position,
                normal,
                across: normal.cross(after - before).normalize_or_zero() / self.radius_pt,
            };
            self.set.push_vertex(vertex, face);
            length_pt += position.distance(before) * self.radius_pt;
            self.brush_samples.push(BrushSample {
                pressure: point.w,
                t: phase + length_pt,
            });
        }
        let step = length_pt / (points.len() - 1) as f32;
        self.set.finish_stroke(first, stroke.rank, step, seed);
        self.source_ids.push(stroke.line.source_id);
        let bounds = StrokeBounds::new(&self.set.vertices[first..], length_pt);
        self.bounds.push(bounds);
    }
}

/// A stroke's bounding sphere and normal cone, which spare a frame most of its work on the stroke.
pub struct StrokeBounds {
    center: Vec3,
    radius: f32,
    normal: Vec3,
    /// The largest distance from `normal` to the normal of any vertex.
    normal_spread: f32,
    /// Whether the stroke is so short and straight that the surface slants alike under all of it.
    pub has_uniform_slant: bool,
}

impl StrokeBounds {
    fn new(vertices: &[StrokeVertex], length_pt: f32) -> Self {
        // The limits for a uniform slant.
        const MAX_LENGTH_PT: f32 = 40.0;
        const MAX_NORMAL_SPREAD: f32 = 0.06;
        const MIN_TURN_COSINE: f32 = 0.9;
        let middle = vertices[vertices.len() / 2];
        let normal_spread = vertices
            .iter()
            .map(|vertex| vertex.normal.distance(middle.normal))
            .fold(0.0, f32::max);
        let min_dot = MIN_TURN_COSINE * middle.across.length_squared();
        let is_straight = vertices
            .iter()
            .all(|it| it.across.dot(middle.across) > min_dot);
        Self {
            center: middle.position,
            radius: bounding_radius(vertices),
            normal: middle.normal,
            normal_spread,
            has_uniform_slant: length_pt < MAX_LENGTH_PT
                && normal_spread < MAX_NORMAL_SPREAD
                && is_straight,
        }
    }

    /// Conservative back-face culling: if this is true, no vertex faces `eye`.
    pub fn faces_away(&self, eye: Vec4) -> bool {
        let to_eye = eye.xyz() - eye.w * self.center;
        self.normal.dot(to_eye) + self.normal_spread * to_eye.length() + self.radius * eye.w < 0.0
    }
}

/// A stored stroke in the mesh's space, or `None` if any of it is over `max_distance` from the
/// surface.
fn fit_to_mesh(stroke: &[SketchPoint], mesh: &Mesh, max_distance: f32) -> Option<Polyline> {
    let in_mesh = |point: &SketchPoint| {
        let pressure = point[3] as f32;
        mesh.source_sphere
            .to_unit(DVec3::from_slice(point))
            .extend(pressure)
    };
    let points: Vec<Vec4> = stroke.iter().map(in_mesh).collect();
    let is_near = |point: &Vec4| mesh.closest_point(point.xyz(), max_distance).is_some();
    if !points.iter().all(is_near) {
        return None;
    }
    Some(Polyline {
        points,
        source_id: stroke_id(stroke),
    })
}

/// A position on a face, with the pressure in `w`.
#[derive(Clone, Copy)]
struct SnappedPoint {
    face: Face,
    point: Vec4,
}

/// Subdivides `line`, and moves each point to the closest on the surface. There are at least two.
fn snap_to_surface(line: &Polyline, mesh: &Mesh, radius_pt: f32) -> Option<Vec<SnappedPoint>> {
    /// In radii, and so more than the mesh's whole width.
    const SEARCH_DISTANCE: f32 = 4.0;
    let snap = |point: Vec4| {
        let (face, position) = mesh.closest_point(point.xyz(), SEARCH_DISTANCE)?;
        let point = position.extend(point.w);
        Some(SnappedPoint { face, point })
    };
    let step = (SAMPLE_STEP_PT / radius_pt).max(line.length() / MAX_SAMPLES);
    let points: Vec<SnappedPoint> = line.subdivided(step).filter_map(snap).collect();
    (points.len() > 1).then_some(points)
}
