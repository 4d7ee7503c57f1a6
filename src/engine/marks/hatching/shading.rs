//! Sets the width of every vertex of a hatching stroke, each frame, from the light and from the
//! spacing of the rows on screen.

use glam::Mat3;
use rayon::prelude::*;

use super::{HatchJob, covered};
use crate::base::random;
use crate::engine::camera::{ObjectView, Projected};
use crate::engine::marks::slant::{self, Slant, neighbour_indices};
use crate::engine::marks::stroke_set::{StrokeSet, StrokeVertex, SurfaceStroke, bounding_radius};
use crate::engine::marks::{MAX_PHASE_PT, MarkPoint, TONAL_RANGE, lod};
use crate::engine::mesh::{Face, MeshPrimitive};

/// Each stroke starts at its own random tone, within this fraction of its layer's range of tone.
const RAGGEDNESS: f32 = 0.45;
/// Once no more rows can be added, strokes hold the tone by growing up to this many times as wide.
const MAX_WIDENING: f32 = 2.5;
const STROKES_PER_BATCH: usize = 128;

/// How dark the hatching should be at one vertex.
#[derive(Clone, Copy)]
pub struct HatchTone {
    /// How many layers the tone calls for, from this layer on. From 0 down nothing is drawn.
    pub coverage: f32,
    pub brightness: f32,
}

impl HatchTone {
    const BLANK: Self = Self {
        coverage: -1.0,
        brightness: 0.0,
    };
}

/// Shades one layer of hatching, for one eye in one frame.
pub struct LayerShader<'a> {
    job: &'a HatchJob<'a>,
    layer: f32,
    pub view: ObjectView,
    /// The centre eye's view, in stereo.
    center_view: Option<ObjectView>,
    scene_from_normal: Mat3,
    /// Whether back faces can be seen, and so are hatched.
    is_two_sided: bool,
    /// The relative spacing past which there are no more rows to add.
    max_spacing: f32,
}

/// Buffers that the strokes of one batch share, with an entry for each vertex of a stroke.
#[derive(Default)]
struct ShadingScratch {
    tones: Vec<HatchTone>,
    projected: Vec<Projected>,
}

impl<'a> LayerShader<'a> {
    pub fn new(job: &'a HatchJob<'a>, layer: usize, finest_level: usize) -> Self {
        let scene_from_mesh = job.posed.scene_from_mesh;
        let view = job.eye.object_view(scene_from_mesh);
        let is_stereo = job.center_eye.position() != job.eye.position();
        Self {
            job,
            layer: layer as f32,
            view,
            center_view: is_stereo.then(|| job.center_eye.object_view(scene_from_mesh)),
            scene_from_normal: job.posed.scene_from_normal(),
            is_two_sided: job.posed.shows_inside(job.eye),
            max_spacing: lod::GROWTH_START * (1 << finest_level) as f32,
        }
    }

    /// Returns the marks of one level of detail in batches, and the widest relative spacing of
    /// level 0's rows wherever the tone calls for strokes.
    pub fn shade(&self, set: &StrokeSet, level: u8) -> (Vec<Vec<MarkPoint>>, f32) {
        let mesh = &self.job.posed.mesh;
        let anchors = set.anchors(mesh);
        let shade_batch = |strokes: &[SurfaceStroke]| {
            let mut marks = Vec::new();
            let mut scratch = ShadingScratch::default();
            let mut deformed = Vec::new();
            let mut widest = 0.0_f32;
            for stroke in strokes {
                let range = stroke.vertices.clone();
                let faces = &set.faces[range.clone()];
                let (vertices, radius) = match anchors {
                    Some(anchors) => {
                        deformed.clear();
                        deformed.extend(anchors[range].iter().map(|anchor| anchor.on(mesh)));
                        (&deformed[..], bounding_radius(&deformed))
                    }
                    None => (&set.vertices[range], stroke.bounding_radius),
                };
                // Frustum culling.
                let middle = vertices[vertices.len() / 2].position;
                if self.view.may_see(middle, radius) && self.prepare(vertices, faces, &mut scratch)
                {
                    let first_mark = marks.len();
                    let spacing = self.shade_stroke(stroke, vertices, &scratch, level, &mut marks);
                    if let Some(decals) = self.job.decals
                        && marks.len() > first_mark
                    {
                        covered::blank_covered(&mut marks, vertices, faces, decals, &self.view);
                    }
                    widest = widest.max(spacing);
                }
            }
            (marks, widest)
        };
        let (batches, spacings): (Vec<_>, Vec<f32>) = set
            .strokes
            .par_chunks(STROKES_PER_BATCH)
            .map(shade_batch)
            .unzip();
        (batches, spacings.into_iter().fold(0.0, f32::max))
    }

    /// Lights and projects a stroke. Returns false if it is blank throughout, or partly behind the
    /// eye.
    fn prepare(
        &self,
        vertices: &[StrokeVertex],
        faces: &[Face],
        ShadingScratch { tones, projected }: &mut ShadingScratch,
    ) -> bool {
        let on_faces = vertices.iter().zip(faces);
        tones.clear();
        tones.extend(on_faces.map(|(vertex, &face)| self.tone(vertex, face)));
        if tones.iter().all(|tone| tone.coverage <= 0.0) {
            return false;
        }
        projected.clear();
        projected.extend(vertices.iter().map(|it| self.view.project(it.position)));
        !projected.iter().any(|at| at.depth <= 0.0)
    }

    /// Adds the marks of a prepared stroke, unless it has no width anywhere. Returns the widest
    /// relative spacing along it.
    fn shade_stroke(
        &self,
        stroke: &SurfaceStroke,
        vertices: &[StrokeVertex],
        ShadingScratch { tones, projected }: &ShadingScratch,
        level: u8,
        marks: &mut Vec<MarkPoint>,
    ) -> f32 {
        let hatching = self.job.hatching;
        let jitter = |salt| random::signed(stroke.seed, salt) * hatching.jitter * hatching.spacing;
        let tone_threshold = RAGGEDNESS * random::unit(stroke.seed, 1);
        let start_offset = jitter(2);
        let end_offset = jitter(3);
        let phase = MAX_PHASE_PT * random::unit(stroke.seed, 4);

        let last = vertices.len() - 1;
        let first_mark = marks.len();
        let mut widest = 0.0_f32;
        for (i, vertex) in vertices.iter().enumerate() {
            let at = projected[i];
            let tone = tones[i];
            let neighbours = neighbour_indices(i, vertices.len()).map(|j| projected[j]);
            let slant = Slant::measure(&self.view, vertex, at, neighbours);
            let spacing_pt = self.center_spacing(vertices, i).unwrap_or(slant.across_pt);
            let spacing = spacing_pt / hatching.spacing;
            if tone.coverage > 0.0 {
                widest = widest.max(spacing);
            }
            let by_tone = ((tone.coverage - tone_threshold) / (1.0 - RAGGEDNESS)).clamp(0.0, 1.0);
            let by_detail = lod::row_weight(spacing.min(self.max_spacing), stroke.rank);
            let widening = (spacing / self.max_spacing).clamp(1.0, MAX_WIDENING);
            marks.push(MarkPoint {
                screen: at.screen,
                depth: self.biased_depth(at, slant.tilt),
                tilt: slant.tilt,
                brightness: tone.brightness,
                t: phase + stroke.step * i as f32,
                offset: start_offset + (end_offset - start_offset) * i as f32 / last as f32,
                weight: by_tone * by_detail * widening,
                source_id: 0,
                level,
                is_last: i == last,
            });
        }
        if marks[first_mark..].iter().all(|mark| mark.weight == 0.0) {
            marks.truncate(first_mark);
        }
        widest
    }

    /// The tone at a vertex. It is blank on faces that are culled or outside the hatched patches.
    pub fn tone(&self, vertex: &StrokeVertex, face: Face) -> HatchTone {
        let job = self.job;
        let is_front = vertex.normal.dot(self.view.vector_to_eye(vertex.position)) > 0.0;
        if !(is_front || self.is_two_sided) || !self.is_hatched(face, is_front) {
            return HatchTone::BLANK;
        }
        let normal = if is_front {
            vertex.normal
        } else {
            -vertex.normal
        };
        let normal = (self.scene_from_normal * normal).normalize_or_zero();
        let position = job.posed.scene_from_mesh.transform_point3(vertex.position);
        let brightness = job.lighting.brightness(position, normal);
        let brightness = job.unlit.lift(brightness, &job.posed.mesh, face);
        let darkness = ((job.hatching.highlight - brightness) / TONAL_RANGE).min(1.0);
        let layers = job.hatching.tone.unwrap_or(job.hatching.layers * darkness);
        HatchTone {
            coverage: layers - self.layer,
            brightness,
        }
    }

    /// Whether the front of a face, or else its back, gets this hatching.
    /// Whether a decal covers a vertex.
    pub fn is_covered(&self, vertex: &StrokeVertex, face: Face) -> bool {
        let decals = self.job.decals;
        decals.is_some_and(|decals| decals.top_at(face, vertex.position).is_some())
    }

    fn is_hatched(&self, face: Face, is_front: bool) -> bool {
        let sides = self.job.posed.hiding_sides(face);
        if !sides.is_some_and(|sides| sides.includes(is_front)) {
            return false;
        }
        let Some(mask) = self.job.patches else {
            return true;
        };
        let patch = self.job.posed.mesh.patch_at(MeshPrimitive::Face(face));
        patch.and_then(|patch| mask.get(patch)) == Some(&true)
    }

    /// The cosine between the normal and the direction to the centre eye, from either side.
    pub fn facing(&self, vertex: &StrokeVertex) -> f32 {
        let view = self.center_view.as_ref().unwrap_or(&self.view);
        let to_eye = view.vector_to_eye(vertex.position);
        let to_eye = self.job.posed.scene_from_mesh.transform_vector3(to_eye);
        let normal = (self.scene_from_normal * vertex.normal).normalize_or_zero();
        normal.dot(to_eye.normalize_or_zero()).abs()
    }

    /// In stereo, the size in the scene of one point on the centre eye's screen.
    pub fn center_point_size(&self, vertex: &StrokeVertex) -> Option<f32> {
        let view = self.center_view.as_ref()?;
        Some(view.project(vertex.position).point_size)
    }

    /// In stereo, the distance between level 0's rows on the centre eye's screen, in points.
    fn center_spacing(&self, vertices: &[StrokeVertex], i: usize) -> Option<f32> {
        let view = self.center_view.as_ref()?;
        let project = |j: usize| view.project(vertices[j].position);
        let neighbours = neighbour_indices(i, vertices.len()).map(project);
        Some(Slant::measure(view, &vertices[i], project(i), neighbours).across_pt)
    }

    pub fn biased_depth(&self, at: Projected, tilt: f32) -> f32 {
        slant::biased_depth(at, tilt, self.job.magnification(), self.job.brush_reach)
    }
}
