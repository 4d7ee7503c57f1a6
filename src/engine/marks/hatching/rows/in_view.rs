//! Lays rows for one view alone, on a mesh whose faces last only one frame.
//!
//! Nothing can be kept for the next frame, so each row is traced once, and only where it can show: on
//! faces that are in view, turned to the eye, dark enough for its layer, and not too foreshortened for
//! its rank.

use std::ops::Range;

use foldhash::HashMap;
use glam::{Mat3A, Vec3, Vec3A};
use rayon::prelude::*;

use super::field::{RowField, ceil, floor};
use super::walk::RowWalker;
use crate::engine::marks::MarkPoint;
use crate::engine::marks::hatching::cell_pieces::NormalRange;
use crate::engine::marks::hatching::demand::{doublings_for, magnifications};
use crate::engine::marks::hatching::layout::{
    HatchLayout, Tile, TileCell, TileKey, generation_scale, power_of_two,
};
use crate::engine::marks::hatching::shading::{HatchShader, grazing_factor};
use crate::engine::marks::hatching::tile_shading::{ShadingScratch, TileShader};
use crate::engine::mesh::{Face, Mesh};

const FACES_PER_TASK: usize = 2048;
const ROWS_PER_TASK: usize = 16;
/// So many neighbouring faces are tested together, if they are small and alike.
const FACES_PER_GROUP: usize = 8;
/// The limits on such a group's radius on screen, in points, and on the spread of its normals.
const MAX_GROUP_RADIUS_PT: f32 = 30.0;
const MAX_GROUP_SPREAD: f32 = 0.5;
/// The rows on a face with a larger radius on screen would lie mostly out of view.
const MAX_FACE_RADIUS_PT: f32 = 2000.0;

/// A face in view is so large on screen that its rows must be laid cell by cell.
struct FaceTooLarge;

/// A row: the index of its field, and its number in that field.
type RowId = (usize, i64);

/// The rows that one view needs of one mesh.
pub struct RowsInView<'a> {
    shader: &'a HatchShader<'a>,
    generations: Range<i32>,
    /// For each generation and each of its layers, the main field and the second one.
    fields: Vec<RowField<'a>>,
    /// The gradient of each field in the scene.
    scene_gradients: Vec<Vec3A>,
}

/// A few neighbouring faces.
struct FaceGroup {
    faces: Range<usize>,
    centre: Vec3,
    normals: NormalRange,
    /// The greatest and the least magnification of generation 0.
    magnifications: [f32; 2],
}

/// How the centre eye sees a group of faces. The vectors are in the scene, and of unit length.
struct GroupView {
    normal: Vec3A,
    to_eye: Vec3A,
    /// How far any of the faces' normals can be from `normal`, relative to its own direction to the eye.
    spread: f32,
    /// The most points on screen that a unit of the scene can cover.
    points_per_unit: f32,
}

impl GroupView {
    /// An upper bound on the cosine between the normal and the direction to the eye.
    fn facing(&self) -> f32 {
        self.normal.dot(self.to_eye).abs() + self.spread
    }

    /// An upper bound on the distance on screen between isolines whose values are 1 apart, in points.
    ///
    /// With the normal n, the direction to the eye v and the gradient g, a field rises across the screen
    /// by |v × (g × n)| / |n · v| for each unit of the scene.
    fn isoline_spacing(&self, gradient: Vec3A) -> f32 {
        let rise = self.to_eye.cross(gradient.cross(self.normal)).length();
        let least_rise = (rise - self.spread * gradient.length()).max(f32::MIN_POSITIVE);
        self.points_per_unit * self.facing() / least_rise
    }
}

fn faces_of(range: Range<usize>) -> impl Iterator<Item = Face> + Clone {
    range.map(|face| Face(face as u32))
}

impl<'a> RowsInView<'a> {
    pub fn new(
        shader: &'a HatchShader<'a>,
        layout: &'a HatchLayout,
        generations: Range<i32>,
    ) -> Self {
        let job = shader.job;
        let doublings = doublings_for(shader.limit.at(shader.handover.max_magnification));
        let mut fields = Vec::new();
        for generation in generations.clone() {
            let cell = TileCell {
                generation,
                index: [0; 3],
            };
            for layer in 0..job.layer_count() {
                let key = TileKey {
                    layer,
                    cell,
                    doublings,
                };
                fields.extend(RowField::both(&job.posed.mesh, layout, key));
            }
        }
        let scene_from_gradient: Mat3A = job.posed.scene_from_mesh.matrix3.inverse().transpose();
        let in_scene = |field: &RowField| scene_from_gradient * field.gradient.as_vec3a();
        Self {
            shader,
            generations,
            scene_gradients: fields.iter().map(in_scene).collect(),
            fields,
        }
    }

    fn mesh(&self) -> &Mesh {
        &self.shader.job.posed.mesh
    }

    /// The marks of the rows, in batches. `None` if a face in view is too large to be laid whole.
    pub fn marks(&self) -> Option<Vec<Vec<MarkPoint>>> {
        let rows = self.faces_by_row().ok()?;
        let of_fields = rows.chunk_by(|((a, _), _), ((b, _), _)| a == b);
        let tasks: Vec<_> = of_fields
            .flat_map(|rows| rows.chunks(ROWS_PER_TASK))
            .collect();
        let new_walker = || RowWalker::new(self.mesh().topology.corners.len());
        let batches = tasks
            .into_par_iter()
            .map_init(new_walker, |walker, rows| self.lay_and_shade(walker, rows));
        Some(batches.collect())
    }

    /// The marks of some rows of one field.
    fn lay_and_shade(&self, walker: &mut RowWalker, rows: &[(RowId, Vec<Face>)]) -> Vec<MarkPoint> {
        let ((index, _), _) = rows[0];
        let field = &self.fields[index];
        let mut tile = Tile::default();
        for ((_, number), faces) in rows {
            walker.lay_row(field, &field.row(*number), faces, &mut tile);
        }
        let mut marks = Vec::new();
        let strokes = 0..tile.strokes.strokes.len();
        let shader = TileShader::new(self.shader, &field.key);
        shader.shade(&tile, strokes, &mut ShadingScratch::default(), &mut marks);
        marks
    }

    /// The rows in order, each with the faces on which it can show.
    fn faces_by_row(&self) -> Result<Vec<(RowId, Vec<Face>)>, FaceTooLarge> {
        let face_count = self.mesh().topology.corners.len();
        let crossings_from = |start: usize| {
            let end = face_count.min(start + FACES_PER_TASK);
            let mut crossings = Vec::new();
            for first in (start..end).step_by(FACES_PER_GROUP) {
                self.add_faces(first..end.min(first + FACES_PER_GROUP), &mut crossings)?;
            }
            Ok(crossings)
        };
        let starts = (0..face_count).into_par_iter().step_by(FACES_PER_TASK);
        let crossings: Vec<Vec<(RowId, Face)>> =
            starts.map(crossings_from).collect::<Result<_, _>>()?;

        let mut by_row: HashMap<RowId, Vec<Face>> = HashMap::default();
        for &(row, face) in crossings.iter().flatten() {
            by_row.entry(row).or_default().push(face);
        }
        let mut rows: Vec<_> = by_row.into_iter().collect();
        rows.sort_unstable_by_key(|&(row, _)| row);
        Ok(rows)
    }

    /// Adds each row that can show on one of `faces`, with that face.
    fn add_faces(
        &self,
        faces: Range<usize>,
        crossings: &mut Vec<(RowId, Face)>,
    ) -> Result<(), FaceTooLarge> {
        let shader = self.shader;
        let job = shader.job;
        let mesh = self.mesh();
        let seen = job.occlusion.seen_faces(job.object);
        if !faces_of(faces.clone()).any(|face| seen.contains(face)) {
            return Ok(());
        }
        let bounds = mesh.topology.bounds_of_faces(faces.clone());
        let centre = bounds[0].midpoint(bounds[1]);
        let radius = bounds[0].distance(bounds[1]) / 2.0;
        let depths = shader.depths_of_box(bounds);
        let magnifications = magnifications(job.center_eye, shader.scene_per_point, depths);
        let points_per_radius = shader.rest_radius * magnifications[0] / shader.scene_per_point;
        let ink_reach = job.ink_reach() / points_per_radius;
        if !shader.view.may_see(centre, radius + ink_reach) {
            return Ok(());
        }

        let radius_pt = radius * points_per_radius;
        let all_normals = NormalRange::of_faces(mesh, faces_of(faces.clone()));
        let mut normals = all_normals.unwrap_or(NormalRange::ALL);
        let is_alike = radius_pt < MAX_GROUP_RADIUS_PT && normals.spread < MAX_GROUP_SPREAD;
        // A stroke is laid whole if any group on its way asks for it. So the smaller the groups are, the
        // less of their variation needs to be allowed for.
        if is_alike {
            normals.spread *= radius_pt / MAX_GROUP_RADIUS_PT / 2.0;
        }
        let layer_count = shader.layers_in_box(bounds, normals);
        if layer_count == 0 {
            return Ok(());
        }
        if faces.len() > 1 && !is_alike {
            let middle = faces.start.midpoint(faces.end);
            self.add_faces(faces.start..middle, crossings)?;
            return self.add_faces(middle..faces.end, crossings);
        }
        if radius_pt > MAX_FACE_RADIUS_PT {
            return Err(FaceTooLarge);
        }
        let group = FaceGroup {
            faces,
            centre,
            normals,
            magnifications,
        };
        self.add_group(
            &group,
            layer_count,
            &self.view_of(&group, radius),
            crossings,
        );
        Ok(())
    }

    /// `radius` is that of the group in the mesh.
    fn view_of(&self, group: &FaceGroup, radius: f32) -> GroupView {
        let shader = self.shader;
        let eye = shader.job.center_eye;
        let origin = eye.centre_of_projection();
        let position = shader
            .job
            .posed
            .scene_from_mesh
            .transform_point3a(group.centre.into());
        let (to_eye, distance) =
            (Vec3A::from_vec4(origin) - origin.w * position).normalize_and_length();
        let parallax = origin.w * radius * shader.rest_radius / distance;
        // Perspective stretches what is off the line of sight. A wide view has no bound on that.
        let stretch = if eye.wide_projection.is_some() {
            f32::INFINITY
        } else {
            let at = shader.center_view().project(group.centre);
            eye.secant_near(at.screen, radius * shader.rest_radius / at.point_size)
        };
        GroupView {
            normal: (shader.scene_from_normal * group.normals.axis.to_vec3a()).normalize_or_zero(),
            to_eye,
            spread: group.normals.spread * shader.normal_stretch + parallax,
            points_per_unit: stretch * group.magnifications[0] / shader.scene_per_point,
        }
    }

    /// Adds the rows of the first `layer_count` layers, for each generation that shows on a group.
    fn add_group(
        &self,
        group: &FaceGroup,
        layer_count: u8,
        view: &GroupView,
        crossings: &mut Vec<(RowId, Face)>,
    ) {
        let shader = self.shader;
        let max_magnification = shader.handover.max_magnification;
        let fields_per_generation = 2 * usize::from(shader.job.layer_count());
        let pole_slack = f64::from(group.normals.spread);
        for (index, generation) in self.generations.clone().enumerate() {
            let [largest, smallest] = group
                .magnifications
                .map(|it| it / generation_scale(generation));
            if largest * max_magnification < 1.0 || smallest > max_magnification {
                continue;
            }
            let limit =
                shader.limit.at(largest.min(max_magnification)) * grazing_factor(view.facing());
            let first = index * fields_per_generation;
            for index in first..first + 2 * usize::from(layer_count) {
                if self.fields[index].margin(group.normals.axis) < -pole_slack {
                    continue;
                }
                let spacing_pt = view.isoline_spacing(self.scene_gradients[index]);
                let spacing = limit.min(spacing_pt / shader.job.hatching.spacing);
                self.add_crossings(
                    index,
                    doublings_for(spacing),
                    group.faces.clone(),
                    crossings,
                );
            }
        }
    }

    /// Adds the rows of one field that cross `faces`, down to the rank that `doublings` gives.
    fn add_crossings(
        &self,
        index: usize,
        doublings: i8,
        faces: Range<usize>,
        crossings: &mut Vec<(RowId, Face)>,
    ) {
        let field = &self.fields[index];
        let rows_per_unit = f64::from(power_of_two(doublings.into()));
        let number_step = 1_i64 << (field.key.doublings - doublings);
        for face in faces_of(faces) {
            let values = field.values_at(field.corners_of(face)) * rows_per_unit;
            for row in ceil(values.min_element())..=floor(values.max_element()) {
                crossings.push(((index, row * number_step), face));
            }
        }
    }
}
