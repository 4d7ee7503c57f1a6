//! Sets up the faces of one chunk of one object for a view, in two steps. First they are projected,
//! for the depth buffer. Those that the finished buffer does not hide then get their planes.

use glam::{DAffine3, DVec3, Mat4, Vec2, Vec3A, Vec4};

use super::depth_buffer::{DepthBuffer, GridTriangle};
use super::triangle::{TrianglePlanes, ViewTriangle};
use super::view_space::{GridBox, ViewSpace};
use crate::engine::camera::Eye;
use crate::engine::look::Sides;
use crate::engine::mesh::{CHUNK_FACES, Face};
use crate::engine::scene::PosedMesh;

/// A face needs no clipping if its corners are within this many points of the grid.
const GUARD_BAND: f32 = 1024.0;
/// Nor may its farthest corner be more than this many times as deep as its nearest, or single
/// precision would not do for its planes.
const MAX_DEPTH_RATIO: f32 = 8.0;

/// An object that is in the view's frustum.
pub struct ObjectInView<'a> {
    /// Its index among the occluders.
    pub index: usize,
    pub posed: &'a PosedMesh,
    pub view_from_mesh: DAffine3,
    pub bounds: GridBox,
    /// See [`PosedMesh::rounding`].
    pub rounding: f32,
}

/// The faces of a chunk that are in view and turned towards the eye.
pub struct ProjectedChunk<'a> {
    object: &'a ObjectInView<'a>,
    index: usize,
    pub bounds: GridBox,
    /// The chunk's vertices in view space.
    vertices: Vec<Vec3A>,
    faces: Vec<ProjectedFace>,
    /// The opaque faces, for the depth buffer. A face that was clipped may have several triangles.
    pub depth_triangles: Vec<GridTriangle>,
}

struct ProjectedFace {
    bounds: GridBox,
    /// Its index within the chunk.
    index: u8,
    is_opaque: bool,
    is_clipped: bool,
}

/// The faces of a chunk that are set up for one view.
pub struct ViewChunk {
    /// The index of its object among the occluders.
    pub object: usize,
    /// Its index among the chunks of its mesh. `None` stands for a whole object whose faces are not
    /// set up, so that its own BVH must be searched.
    pub index: Option<usize>,
    pub bounds: GridBox,
    /// See [`PosedMesh::rounding`].
    pub rounding: f32,
    /// The faces that hide what is behind them.
    pub triangles: Vec<ViewTriangle>,
    /// A bit for each face that may be seen, whether it is opaque or not.
    pub seen_faces: u128,
}

impl<'a> ObjectInView<'a> {
    /// `None` if the object is out of view.
    pub fn new(space: &ViewSpace, index: usize, posed: &'a PosedMesh) -> Option<Self> {
        let mesh = &posed.mesh;
        let corners = match mesh.bvh.bounds() {
            Some(corners) if mesh.topology.wires.is_empty() => corners,
            _ => [-1.0, 1.0].map(|side| (mesh.bounds.centre + side * mesh.bounds.radius).as_vec3()),
        };
        let view_from_mesh = space.view_from_scene * posed.scene_from_mesh.as_daffine3();
        let rounding = posed.rounding();
        Some(Self {
            index,
            posed,
            bounds: space.bounds_of_box(&view_from_mesh, corners, rounding)?,
            view_from_mesh,
            rounding,
        })
    }

    /// About how many faces are in the chunks that are in view, from a sample of them.
    pub fn faces_in_view(&self, space: &ViewSpace) -> usize {
        const SAMPLE_COUNT: usize = 128;
        /// Stands for the faces that are out of view, in chunks that are not.
        const EXTRA_SAMPLES: usize = 3;
        let topology = &self.posed.mesh.topology;
        let count = topology.corners.len();
        let is_in_view = |&sample: &usize| {
            let face = Face((sample * count / SAMPLE_COUNT) as u32);
            let [corner, ..] = topology.triangle(face);
            space
                .bounds_of_box(&self.view_from_mesh, [corner; 2], self.rounding)
                .is_some()
        };
        let in_view = (0..SAMPLE_COUNT).filter(is_in_view).count() + EXTRA_SAMPLES;
        count * in_view.min(SAMPLE_COUNT) / SAMPLE_COUNT
    }

    /// A chunk without faces, which stands for the whole object.
    pub fn as_one_box(&self) -> ViewChunk {
        ViewChunk {
            object: self.index,
            index: None,
            bounds: self.bounds,
            rounding: self.rounding,
            triangles: Vec::new(),
            seen_faces: 0,
        }
    }

    /// Projects the chunk with this `index`.
    pub fn project_chunk(
        &'a self,
        space: &ViewSpace,
        eye: &Eye,
        index: usize,
    ) -> ProjectedChunk<'a> {
        let posed = self.posed;
        let mesh = &posed.mesh;
        let indices = &mesh.chunk_indices()[index];
        let to_view = |&vertex: &u32| self.to_view(vertex).as_vec3a();
        let vertices: Vec<Vec3A> = indices.vertices.iter().map(to_view).collect();
        let on_grid: Vec<Vec3A> = vertices.iter().map(|&it| space.project(it)).collect();
        let guard_low = Vec2::splat(-GUARD_BAND).extend(space.near).to_vec3a();
        let guard_high = (space.size + GUARD_BAND).extend(f32::MAX).to_vec3a();
        let grid_high = space.size.extend(f32::MAX).to_vec3a();

        let mut culler = BackFaceCuller::new(posed, eye);
        let mut chunk = ProjectedChunk {
            object: self,
            index,
            bounds: GridBox::EMPTY,
            vertices,
            faces: Vec::with_capacity(indices.corners.len()),
            depth_triangles: Vec::with_capacity(indices.corners.len()),
        };
        for (in_chunk, corners) in indices.corners.iter().enumerate() {
            let face = Face((index * CHUNK_FACES + in_chunk) as u32);
            if culler.is_turned_away(face) {
                continue;
            }
            let is_opaque = posed.materials.are_all_opaque() || posed.material(face).is_opaque();
            let corner = |i: usize| on_grid[usize::from(corners[i])];
            let [a, b, c] = [corner(0), corner(1), corner(2)];
            let mut low = a.min(b).min(c);
            let mut high = a.max(b).max(c);
            let is_near_view = (low.cmpgt(guard_low) & high.cmplt(guard_high)).all()
                && (space.is_parallel || high.z < MAX_DEPTH_RATIO * low.z);
            if is_near_view {
                if (high.cmplt(Vec3A::ZERO) | low.cmpgt(grid_high)).any() {
                    continue;
                }
                if is_opaque {
                    chunk.depth_triangles.push([a, b, c]);
                }
            } else {
                let polygon = space.clip_to_grid(self.precise_corners(face));
                let Some((&first, rest)) = polygon.split_first() else {
                    continue;
                };
                low = rest.iter().copied().fold(first, Vec3A::min);
                high = rest.iter().copied().fold(first, Vec3A::max);
                if is_opaque {
                    let fan = rest.array_windows().map(|&[b, c]| [first, b, c]);
                    chunk.depth_triangles.extend(fan);
                }
            }
            let bounds = GridBox::between(low, high);
            chunk.bounds = chunk.bounds.union(bounds);
            chunk.faces.push(ProjectedFace {
                bounds,
                index: in_chunk as u8,
                is_opaque,
                is_clipped: !is_near_view,
            });
        }
        chunk
    }

    #[inline]
    fn to_view(&self, vertex: u32) -> DVec3 {
        let position = self.posed.mesh.topology.positions[vertex as usize];
        self.view_from_mesh.transform_point3(position.as_dvec3())
    }

    fn precise_corners(&self, face: Face) -> [DVec3; 3] {
        self.posed.mesh.topology.corners[face.0 as usize].map(|vertex| self.to_view(vertex))
    }
}

impl ProjectedChunk<'_> {
    /// Sets up the faces that `depth` does not hide. `None` if there are none.
    pub fn finish(self, space: &ViewSpace, depth: Option<&DepthBuffer>) -> Option<ViewChunk> {
        let is_hidden = |bounds: &GridBox| depth.is_some_and(|depth| depth.hides(bounds));
        if self.faces.is_empty() || is_hidden(&self.bounds) {
            return None;
        }
        let object = self.object;
        let corners = &object.posed.mesh.chunk_indices()[self.index].corners;
        let mut triangles = Vec::with_capacity(self.faces.len());
        let mut seen_faces = 0;
        for projected in self.faces.iter().filter(|face| !is_hidden(&face.bounds)) {
            seen_faces |= 1 << projected.index;
            if !projected.is_opaque {
                continue;
            }
            let in_chunk = usize::from(projected.index);
            let face = Face((self.index * CHUNK_FACES + in_chunk) as u32);
            let planes = if projected.is_clipped {
                TrianglePlanes::anywhere(space, object.precise_corners(face))
            } else {
                let corner = |i: usize| self.vertices[usize::from(corners[in_chunk][i])];
                TrianglePlanes::near_view(space, [corner(0), corner(1), corner(2)])
            };
            triangles.push(ViewTriangle::new(space, face, planes, projected.bounds));
        }
        (seen_faces != 0).then_some(ViewChunk {
            object: object.index,
            index: Some(self.index),
            bounds: self.bounds,
            rounding: object.rounding,
            triangles,
            seen_faces,
        })
    }
}

/// Tells which faces of one object an eye cannot see, because of the way that they are turned.
struct BackFaceCuller<'a> {
    posed: &'a PosedMesh,
    planes: &'a [Vec4],
    eye: &'a Eye,
    /// The centre of projection in the mesh's space, in homogeneous coordinates.
    eye_in_mesh: Vec4,
    /// The latest component that was asked about, and whether it hides its own back faces.
    known_component: Option<(usize, bool)>,
}

impl<'a> BackFaceCuller<'a> {
    fn new(posed: &'a PosedMesh, eye: &'a Eye) -> Self {
        let mesh_from_scene = Mat4::from(posed.scene_from_mesh.inverse());
        Self {
            posed,
            planes: posed.mesh.face_planes(),
            eye,
            eye_in_mesh: mesh_from_scene * eye.centre_of_projection(),
            known_component: None,
        }
    }

    #[inline]
    fn is_turned_away(&mut self, face: Face) -> bool {
        let is_front = self.planes[face.0 as usize].dot(self.eye_in_mesh) >= 0.0;
        let sides = if self.posed.materials.are_all_solid() {
            Sides::Both
        } else {
            self.posed.seen_sides(face)
        };
        !sides.includes(is_front) || (!is_front && self.hides_own_back(face))
    }

    /// Whether `face` is on a solid that the eye sees from outside.
    #[inline]
    fn hides_own_back(&mut self, face: Face) -> bool {
        let posed = self.posed;
        let components = &posed.mesh.components;
        let component = components.groups.of(face);
        if let Some((known, answer)) = self.known_component
            && known == component
        {
            return answer;
        }
        let shape = components.shape_at(face);
        // A deformation may turn part of a solid inside out.
        let is_solid =
            shape.is_closed && !posed.mesh.is_deformed() && !posed.materials.exposes_inside();
        let answer = is_solid && {
            let centre = posed.scene_from_mesh.transform_point3(shape.centre);
            let radius = shape.radius * posed.rest_radius();
            !self.eye.near_plane_may_cut(centre, radius)
        };
        self.known_component = Some((component, answer));
        answer
    }
}
