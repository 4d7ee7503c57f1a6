//! Sets the width of every vertex of a hatching stroke, each frame, from the light and from the
//! spacing of the rows on screen.

use glam::{FloatExt, Mat3};
use rayon::prelude::*;

use super::layout::{Handover, Tile, TileKey, generation_scale};
use super::occlusion::DepthPyramid;
use super::{HatchJob, buried, covered};
use crate::base::random;
use crate::engine::camera::{ObjectView, Projected};
use crate::engine::look::Lay;
use crate::engine::marks::slant::{self, Slant, neighbour_indices};
use crate::engine::marks::stroke_set::{StrokeVertex, SurfaceStroke, bounding_radius};
use crate::engine::marks::{MAX_PHASE_PT, MarkPoint, TONAL_RANGE, lod};
use crate::engine::mesh::{Face, MeshPrimitive};
use crate::engine::scene::max_scale_factor;

/// Each stroke starts at its own random tone, within this fraction of its layer's range of tone.
const RAGGEDNESS: f32 = 0.45;
/// Once no more rows can be added, strokes hold the tone by growing up to this many times as wide.
pub const MAX_WIDENING: f32 = 2.5;
/// Rows are farther apart on a surface that slopes along their field. They are laid for up to this
/// many times the spacing.
const ROW_STRETCH: f32 = 1.6;
/// The same for streamlines, which only perspective stretches.
const STREAMLINE_STRETCH: f32 = 1.1;
/// Where the cosine of the view is below this, strokes are only laid as densely as foreshortening
/// leaves most of them. A floor would otherwise need as many near the horizon as at one's feet.
const GRAZING_COSINE: f32 = 0.08;
const STROKES_PER_BATCH: usize = 128;

/// The factor on the density of what is laid, where the view has this cosine with the normal.
pub fn grazing_factor(cosine: f32) -> f32 {
    (cosine / GRAZING_COSINE).min(1.0)
}

/// The widest relative spacing for which strokes are laid.
///
/// Both the demand and the shading keep to it. So a stroke has grown to no width before its tile
/// drops it, and no tile's border shows.
#[derive(Clone, Copy)]
pub struct SpacingLimit {
    at_magnification_1: f32,
}

impl SpacingLimit {
    /// `affordable` is the fraction of the wanted strokes that the budget allows.
    pub fn new(job: &HatchJob, affordable: f32) -> Self {
        let stretch = match job.hatching.lay {
            Lay::Rows => ROW_STRETCH * affordable,
            Lay::Curvature => STREAMLINE_STRETCH * affordable,
            Lay::Dots => affordable.sqrt(),
        };
        Self {
            at_magnification_1: stretch * job.densification(),
        }
    }

    pub fn at(self, magnification: f32) -> f32 {
        self.at_magnification_1 * magnification
    }
}

/// How dark the hatching should be at one vertex.
#[derive(Clone, Copy)]
pub struct HatchTone {
    /// How many layers the tone calls for, from this layer on. From 0 down nothing is drawn.
    pub coverage: f32,
    pub brightness: f32,
    /// The cosine between the normal and the direction to the centre eye, from either side.
    pub facing: f32,
}

impl HatchTone {
    const BLANK: Self = Self {
        coverage: -1.0,
        brightness: 0.0,
        facing: 1.0,
    };
}

/// What the tiles of one job share, for one eye in one frame.
pub struct HatchShader<'a> {
    pub job: &'a HatchJob<'a>,
    pub view: ObjectView,
    /// The centre eye's view, in stereo.
    center_view: Option<ObjectView>,
    occlusion: &'a DepthPyramid,
    scene_from_normal: Mat3,
    /// How many times as far apart two unit normals can be in the scene as in the mesh.
    normal_stretch: f32,
    /// The mesh's radius at rest, in the scene.
    rest_radius: f32,
    /// Whether back faces can be seen, and so are hatched.
    is_two_sided: bool,
    pub limit: SpacingLimit,
    pub handover: Handover,
}

impl<'a> HatchShader<'a> {
    pub fn new(job: &'a HatchJob<'a>, occlusion: &'a DepthPyramid, affordable: f32) -> Self {
        let scene_from_normal = job.posed.scene_from_normal();
        let scene_from_mesh = job.posed.scene_from_mesh;
        let is_stereo = job.center_eye.position() != job.eye.position();
        Self {
            job,
            view: job.eye.object_view(scene_from_mesh),
            center_view: is_stereo.then(|| job.center_eye.object_view(scene_from_mesh)),
            occlusion,
            scene_from_normal,
            normal_stretch: max_scale_factor(scene_from_normal)
                * max_scale_factor(scene_from_normal.inverse()),
            rest_radius: job.posed.rest_radius(),
            is_two_sided: job.posed.shows_inside(job.eye),
            limit: SpacingLimit::new(job, affordable),
            handover: Handover::of(job.hatching.lay),
        }
    }

    fn center_view(&self) -> &ObjectView {
        self.center_view.as_ref().unwrap_or(&self.view)
    }

    /// Whether a decal covers a vertex.
    pub fn is_covered(&self, vertex: &StrokeVertex, face: Face) -> bool {
        let decals = self.job.decals;
        decals.is_some_and(|decals| decals.top_at(face, vertex.position).is_some())
    }

    /// Whether the front of a face, or else its back, gets this hatching.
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
}

/// The distance between rows of rank 1 at a stroke's vertex `i`, in points. It is infinite behind
/// the eye.
fn spacing_on_screen(view: &ObjectView, vertices: &[StrokeVertex], i: usize) -> f32 {
    let project = |j: usize| view.project(vertices[j].position);
    let at = project(i);
    if at.depth <= 0.0 {
        return f32::INFINITY;
    }
    let neighbours = neighbour_indices(i, vertices.len()).map(project);
    Slant::measure(view, &vertices[i], at, neighbours).across_pt
}

/// The factor on the width of streamlines that makes up for the gaps between their ends, at a
/// relative `spacing`. Those that remain in a distant view are short for their separation, and leave
/// more gaps. The figures are fitted to the ink on a sphere.
fn streamline_widening(spacing: f32) -> f32 {
    spacing.clamp(0.6, 1.0).remap(0.6, 1.0, 1.3, 1.1)
}

/// The coverage at which a stroke starts to show.
fn tone_threshold(stroke: &SurfaceStroke) -> f32 {
    RAGGEDNESS * random::unit(stroke.seed, 1)
}

/// Shades one tile.
pub struct TileShader<'a> {
    pub object: &'a HatchShader<'a>,
    pub key: &'a TileKey,
    /// The length in the scene of one point of the tile's generation.
    scene_per_point: f32,
    /// The relative spacing past which the tile has no more rows to add.
    max_spacing: f32,
}

/// Buffers that the strokes of one batch share, with an entry for each vertex of a stroke.
#[derive(Default)]
struct ShadingScratch {
    tones: Vec<HatchTone>,
    projected: Vec<Projected>,
}

impl<'a> TileShader<'a> {
    pub fn new(object: &'a HatchShader<'a>, key: &'a TileKey) -> Self {
        Self {
            object,
            key,
            scene_per_point: object.job.scene_per_point() / generation_scale(key.cell.generation),
            max_spacing: lod::GROWTH_START / key.lowest_rank(),
        }
    }

    /// The marks of the tile's strokes, in batches.
    pub fn shade_strokes(&self, tile: &Tile) -> Vec<Vec<MarkPoint>> {
        let mesh = &self.object.job.posed.mesh;
        let set = &tile.strokes;
        let anchors = set.anchors(mesh);
        let shade_batch = |(batch, strokes): (usize, &[SurfaceStroke])| {
            let mut marks = Vec::new();
            let mut scratch = ShadingScratch::default();
            let mut deformed = Vec::new();
            for (index, stroke) in (batch * STROKES_PER_BATCH..).zip(strokes) {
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
                let handover = tile.handovers.get(index).copied().unwrap_or(1.0);
                let middle = &vertices[vertices.len() / 2];
                // What is known of a stroke's normals holds only for the mesh at rest.
                let is_at_rest = anchors.is_none();
                if !(is_at_rest && self.is_blank(stroke, middle))
                    && self.may_show(stroke, handover, middle, radius)
                    && !(is_at_rest && self.is_crowded_out(stroke, vertices))
                    && self.prepare(vertices, faces, &mut scratch)
                {
                    self.shade_stroke(stroke, handover, vertices, faces, &scratch, &mut marks);
                }
            }
            marks
        };
        let batches = set.strokes.par_chunks(STROKES_PER_BATCH);
        batches.enumerate().map(shade_batch).collect()
    }

    /// Whether a stroke within `radius` of its vertex `middle` may be in view, and at a distance at
    /// which both its generation and its rank show.
    fn may_show(
        &self,
        stroke: &SurfaceStroke,
        handover: f32,
        middle: &StrokeVertex,
        radius: f32,
    ) -> bool {
        let object = self.object;
        let depth = object.center_view().project(middle.position).depth.abs();
        let depth_radius = radius * object.rest_radius;
        let [largest, smallest] = [-depth_radius, depth_radius].map(|offset| {
            let depth = (depth + offset).max(f32::MIN_POSITIVE);
            self.scene_per_point / object.job.center_eye.point_size(depth)
        });
        let nearest_to_1 = (smallest * handover).max(1.0).min(largest * handover);
        object.handover.share(nearest_to_1) > 0.0
            && 2.0 * stroke.rank * object.limit.at(largest) > lod::GROWTH_START
            && object.view.may_see(middle.position, radius)
            && !object.occlusion.hides_sphere(
                object.view.project(middle.position),
                depth_radius,
                object.job.ink_reach(),
            )
    }

    /// Whether the cone of a stroke's normals shows that it all faces away, or is too brightly lit
    /// for its layer. `middle` is its middle vertex.
    fn is_blank(&self, stroke: &SurfaceStroke, middle: &StrokeVertex) -> bool {
        let object = self.object;
        let to_eye = object.view.vector_to_eye(middle.position);
        let towards_eye = middle.normal.dot(to_eye);
        let slack =
            stroke.normal_spread * to_eye.length() + object.view.eye.w * stroke.bounding_radius;
        if !object.is_two_sided && towards_eye < -slack {
            return true;
        }
        let lighting = object.job.lighting;
        if !lighting.separate_lights.is_empty() {
            return false;
        }
        let normal = (object.scene_from_normal * middle.normal).normalize_or_zero();
        let mut direct = lighting.direction.dot(normal);
        if object.is_two_sided && towards_eye < slack {
            direct = if towards_eye < -slack {
                -direct
            } else {
                -direct.abs()
            };
        }
        let variation = lighting.direction.length() * stroke.normal_spread * object.normal_stretch;
        self.coverage(lighting.ambient + direct - variation) <= tone_threshold(stroke)
    }

    /// Whether rows are so close on screen that a stroke's rank has no width anywhere along it. It
    /// is only known of a stroke that is nearly straight, whose ends and middle tell all.
    fn is_crowded_out(&self, stroke: &SurfaceStroke, vertices: &[StrokeVertex]) -> bool {
        const MAX_NORMAL_SPREAD: f32 = 0.3;
        /// Between those places the spacing may be wider by this much for each unit of spread.
        const SLACK_PER_SPREAD: f32 = 0.7;
        /// Shorter strokes are shaded as quickly as they are tested.
        const MIN_VERTICES: usize = 5;
        if stroke.normal_spread > MAX_NORMAL_SPREAD || vertices.len() < MIN_VERTICES {
            return false;
        }
        let object = self.object;
        let growth_start = lod::GROWTH_START * object.job.hatching.spacing / (2.0 * stroke.rank);
        let limit_pt = growth_start / (1.0 + SLACK_PER_SPREAD * stroke.normal_spread);
        let places = [vertices.len() / 2, 0, vertices.len() - 1];
        places
            .into_iter()
            .all(|i| spacing_on_screen(object.center_view(), vertices, i) < limit_pt)
    }

    /// See [`HatchTone::coverage`].
    fn coverage(&self, brightness: f32) -> f32 {
        let hatching = self.object.job.hatching;
        let darkness = ((hatching.highlight - brightness) / TONAL_RANGE).min(1.0);
        let layers = hatching.tone.unwrap_or(hatching.layers * darkness);
        layers - f32::from(self.key.layer)
    }

    /// Lights and projects a stroke. Returns false if it is blank throughout.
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
        projected.extend(
            vertices
                .iter()
                .map(|it| self.object.view.project(it.position)),
        );
        true
    }

    /// Adds the marks of a prepared stroke, unless it has no width anywhere.
    fn shade_stroke(
        &self,
        stroke: &SurfaceStroke,
        handover: f32,
        vertices: &[StrokeVertex],
        faces: &[Face],
        ShadingScratch { tones, projected }: &ShadingScratch,
        marks: &mut Vec<MarkPoint>,
    ) {
        let object = self.object;
        let hatching = object.job.hatching;
        let jitter = |salt| random::signed(stroke.seed, salt) * hatching.jitter * hatching.spacing;
        let tone_threshold = tone_threshold(stroke);
        let start_offset = jitter(2);
        let end_offset = jitter(3);
        let phase = MAX_PHASE_PT * random::unit(stroke.seed, 4);
        let level = -stroke.rank.log2().min(0.0) as u8;

        // Only the first part of the stroke that is past the near plane is drawn.
        let near = object.job.eye.near_depth();
        let first = projected.iter().take_while(|at| at.depth <= near).count();
        let count = projected[first..]
            .iter()
            .take_while(|at| at.depth > near)
            .count();
        if count < 2 {
            return;
        }
        let first_mark = marks.len();
        for i in first..first + count {
            let vertex = &vertices[i];
            let at = projected[i];
            let tone = tones[i];
            let neighbours = neighbour_indices(i - first, count).map(|j| projected[first + j]);
            let slant = Slant::measure(&object.view, vertex, at, neighbours);
            let spacing_pt = match &object.center_view {
                Some(view) => spacing_on_screen(view, vertices, i),
                None => slant.across_pt,
            };
            let magnification = self.magnification(vertex, at);

            let by_tone = ((tone.coverage - tone_threshold) / (1.0 - RAGGEDNESS)).clamp(0.0, 1.0);
            let spacing = spacing_pt / hatching.spacing;
            let by_detail = self.detail_weight(stroke.rank, spacing, magnification, tone.facing);
            let share = object.handover.share(magnification * handover);
            // Two generations of one row overlap, so their widths do not add up.
            let by_generation = match hatching.lay {
                Lay::Rows => share.sqrt(),
                _ => streamline_widening(spacing) * share,
            };
            let along = i as f32 / (vertices.len() - 1) as f32;
            marks.push(MarkPoint {
                screen: at.screen,
                depth: self.biased_depth(at, slant.tilt, magnification),
                tilt: slant.tilt,
                brightness: tone.brightness,
                t: phase + stroke.step * i as f32,
                offset: start_offset.lerp(end_offset, along),
                weight: by_tone * by_detail * by_generation,
                source_id: 0,
                level,
                is_last: i + 1 == first + count,
            });
        }
        if marks[first_mark..].iter().all(|mark| mark.weight == 0.0) {
            marks.truncate(first_mark);
            return;
        }
        let drawn = first..first + count;
        let vertices = &vertices[drawn.clone()];
        let faces = &faces[drawn.clone()];
        self.sink_buried(&mut marks[first_mark..], vertices, faces, &projected[drawn]);
        if let Some(decals) = object.job.decals {
            covered::blank_covered(marks, vertices, faces, decals, &object.view);
        }
    }

    /// Sinks the points of one stroke whose ink would otherwise come out through another part.
    fn sink_buried(
        &self,
        marks: &mut [MarkPoint],
        vertices: &[StrokeVertex],
        faces: &[Face],
        projected: &[Projected],
    ) {
        let object = self.object;
        // How far the ink comes towards the eye: by the bias, and sideways up a slanted face.
        let lift = |i: usize, mark: &MarkPoint| {
            let sideways_pt = mark.offset.abs() + object.job.brush_reach;
            projected[i].depth - mark.depth + sideways_pt * mark.tilt.abs()
        };
        let is_buried = |i: usize, mark: &MarkPoint| {
            buried::is_buried(
                object.job,
                &object.view,
                vertices[i].position,
                faces[i],
                lift(i, mark),
            )
        };
        // A stroke that ends against a skin, or runs along under it, is buried at one of these.
        let last = marks.len() - 1;
        if ![0, last, last / 2]
            .into_iter()
            .any(|i| is_buried(i, &marks[i]))
        {
            return;
        }
        for (i, mark) in marks.iter_mut().enumerate() {
            if is_buried(i, mark) {
                mark.depth += lift(i, mark);
                mark.weight = 0.0;
            }
        }
    }

    /// The factor on the width of a row of `rank` that keeps the tone, at a relative `spacing`.
    fn detail_weight(&self, rank: f32, spacing: f32, magnification: f32, facing: f32) -> f32 {
        let grazing = grazing_factor(facing);
        let limit = (self.object.limit.at(magnification) * grazing).min(self.max_spacing);
        // A face that is seen edge on is a sliver on screen, which wide strokes would blot.
        let widening = (spacing / limit)
            .max(1.0)
            .min(1.0.lerp(MAX_WIDENING, grazing));
        lod::row_weight(spacing.min(limit), rank) * widening
    }

    /// The tone at a vertex. It is blank on faces that are culled or outside the hatched patches.
    pub fn tone(&self, vertex: &StrokeVertex, face: Face) -> HatchTone {
        let object = self.object;
        let job = object.job;
        let is_front = vertex
            .normal
            .dot(object.view.vector_to_eye(vertex.position))
            > 0.0;
        if !(is_front || object.is_two_sided) || !object.is_hatched(face, is_front) {
            return HatchTone::BLANK;
        }
        let normal = if is_front {
            vertex.normal
        } else {
            -vertex.normal
        };
        let normal = (object.scene_from_normal * normal).normalize_or_zero();
        let position = job.posed.scene_from_mesh.transform_point3(vertex.position);
        let brightness = job.lighting.brightness(position, normal);
        let brightness = job.unlit.lift(brightness, &job.posed.mesh, face);

        let to_eye = object.center_view().vector_to_eye(vertex.position);
        let to_eye = job.posed.scene_from_mesh.transform_vector3(to_eye);
        HatchTone {
            coverage: self.coverage(brightness),
            brightness,
            facing: normal.dot(to_eye.normalize_or_zero()).abs(),
        }
    }

    /// The magnification of the tile's generation at `vertex`, which this eye sees `at`.
    pub fn magnification(&self, vertex: &StrokeVertex, at: Projected) -> f32 {
        let point_size = match &self.object.center_view {
            Some(view) => view.project(vertex.position).point_size,
            None => at.point_size,
        };
        self.scene_per_point / point_size.abs()
    }

    pub fn biased_depth(&self, at: Projected, tilt: f32, magnification: f32) -> f32 {
        /// The magnification past which no generation shows.
        const MAX_MAGNIFICATION: f32 = 3.0;
        let brush_reach = self.object.job.brush_reach;
        slant::biased_depth(at, tilt, magnification.min(MAX_MAGNIFICATION), brush_reach)
    }
}
