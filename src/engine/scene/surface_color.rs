//! The colour of a model's surface at a point: its material, its vertex colours and its texture.

use glam::{Mat3, U8Vec4, Vec2, Vec3};

use super::asset::{Patch, PatchTexture};
use crate::engine::look::Color;
use crate::engine::mesh::{Face, FacePaint, Mesh, MeshPrimitive};

/// The weights of red, green and blue in luma (Rec. 709).
pub const LUMA_WEIGHTS: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

/// The source of one object's colours.
pub trait SurfacePalette: Sync {
    fn patches(&self) -> &[Patch];
    /// The colour of a patch to which the model gives none.
    fn plain_color(&self, patch: usize) -> Color;
}

/// The sRGB colour in a texel or a vertex, from 0 to 1.
pub(super) fn rgb(bytes: [u8; 4]) -> Vec3 {
    U8Vec4::from(bytes).as_vec4().truncate() / 255.0
}

/// The material's colour times the vertex colour at barycentric `weights`, without the texture.
pub(super) fn untextured_color(paint: &FacePaint, patch: Option<&Patch>, weights: Vec3) -> Vec3 {
    let [a, b, c] = paint.colors;
    let of_vertices = Mat3::from_cols(rgb(a), rgb(b), rgb(c)) * weights;
    match patch.and_then(|patch| patch.color) {
        Some(Color(color)) => Vec3::from_slice(&color) * of_vertices,
        None => of_vertices,
    }
}

/// The barycentric coordinates of the point of `face` that is about the nearest to `position`.
pub(super) fn weights_within(mesh: &Mesh, face: Face, position: Vec3) -> Vec3 {
    let weights = mesh.locate(MeshPrimitive::Face(face), position).weights;
    let clamped = weights.max(Vec3::ZERO);
    clamped / clamped.element_sum()
}

/// The length in the mesh of one texel of `face`, and the number of texels that the face covers.
pub(super) fn texel_scale(mesh: &Mesh, face: Face, size: Vec2) -> (f32, f32) {
    let [a, b, c] = mesh.paint[face.0 as usize].uvs.map(|uv| uv * size);
    let texel_count = (b - a).perp_dot(c - a).abs() / 2.0;
    let area = mesh.topology.area_vector(face).length();
    ((area / texel_count).sqrt(), texel_count)
}

fn bilinear(texture: &PatchTexture, uv: Vec2) -> Vec3 {
    /// Past this many texels, `f32` has no fraction left.
    const MAX_COORDINATE: Vec2 = Vec2::splat(1e7);
    let uv = if uv.is_finite() { uv } else { Vec2::ZERO };
    let position = (uv * texture.size() - 0.5).clamp(-MAX_COORDINATE, MAX_COORDINATE);
    let corner = position.floor();
    let fraction = position - corner;
    let [x, y] = corner.as_i64vec2().to_array();
    let row = |y: i64| rgb(texture.texel([x, y])).lerp(rgb(texture.texel([x + 1, y])), fraction.x);
    row(y).lerp(row(y + 1), fraction.y)
}

/// Reads the sRGB colours of one object in one pose.
#[derive(Clone, Copy)]
pub struct SurfaceColors<'a> {
    pub mesh: &'a Mesh,
    pub palette: &'a dyn SurfacePalette,
}

impl SurfaceColors<'_> {
    /// The colour at `position`, which is on the surface but need not be on `near` itself.
    pub fn at(self, near: Face, position: Vec3) -> Vec3 {
        /// How far from the surface a position may be, in radii.
        const MAX_DISTANCE: f32 = 0.02;
        if self.mesh.paint.is_empty() {
            return self.on_face(near, position);
        }
        let (mut face, has_arrived) = self.walk(near, position);
        if !has_arrived && let Some((closest, _)) = self.mesh.closest_point(position, MAX_DISTANCE)
        {
            face = closest;
        }
        self.on_face(face, position)
    }

    /// The colour for a line through `position`: a mean over `radius` in which dark colours prevail.
    ///
    /// A line between two colours thus takes the darker, whichever of its faces it is said to lie
    /// on, and a contour that drifts across such a border changes by degrees.
    pub fn around(self, site: MeshPrimitive, position: Vec3, radius: f32) -> Vec3 {
        const TAPS: usize = 6;
        /// A tap's weight falls by a factor of e with each so much luma.
        const LUMA_FALLOFF: f32 = 0.08;
        let Some(face) = site.face() else {
            return Vec3::from_slice(&self.palette.plain_color(0).0);
        };
        let normal = self.mesh.topology.normal(face);
        if self.mesh.paint.is_empty() || normal == Vec3::ZERO {
            return self.on_face(face, position);
        }
        let radius = radius.max(self.texel_blur(face));
        let (right, up) = normal.any_orthonormal_pair();
        let mut sum = Vec3::ZERO;
        let mut total_weight = 0.0;
        for tap in 0..TAPS {
            let direction = Vec2::from_angle(std::f32::consts::TAU * tap as f32 / TAPS as f32);
            let target = position + radius * (direction.x * right + direction.y * up);
            let (tapped, _) = self.walk(face, target);
            let color = self.on_face(tapped, target);
            let weight = (-color.dot(LUMA_WEIGHTS) / LUMA_FALLOFF).exp();
            sum += weight * color;
            total_weight += weight;
        }
        sum / total_weight
    }

    /// The distance on `face` over which its texture passes from one colour to the next.
    fn texel_blur(self, face: Face) -> f32 {
        const BLUR_TEXELS: f32 = 1.5;
        /// A face with fewer texels than this only picks a colour from a palette.
        const MIN_TEXELS: f32 = 16.0;
        let patch = self.mesh.paint[face.0 as usize].patch as usize;
        let patch = self.palette.patches().get(patch);
        let Some(texture) = patch.and_then(|patch| patch.texture.as_ref()) else {
            return 0.0;
        };
        let (texel_length, texel_count) = texel_scale(self.mesh, face, texture.size());
        if texel_count >= MIN_TEXELS {
            BLUR_TEXELS * texel_length
        } else {
            0.0
        }
    }

    /// Walks from face to face towards `target`. Returns the last face, and whether it got there.
    fn walk(self, mut face: Face, target: Vec3) -> (Face, bool) {
        const MAX_STEPS: usize = 16;
        const ROUNDING: f32 = 1e-4;
        let mut previous = face;
        for _ in 0..MAX_STEPS {
            let weights = self.mesh.locate(MeshPrimitive::Face(face), target).weights;
            if weights.min_element() > -ROUNDING {
                return (face, true);
            }
            // The way out is the edge opposite the corner with the lowest weight.
            let exit = face.edges()[(weights.min_position() + 1) % 3];
            let Some(twin) = self.mesh.topology.twin(exit) else {
                break;
            };
            if twin.face() == previous {
                // The target is over the edge between the two.
                return (face, true);
            }
            previous = face;
            face = twin.face();
        }
        (face, false)
    }

    /// The colour of `face` where it is nearest to `position`.
    pub fn on_face(self, face: Face, position: Vec3) -> Vec3 {
        let paint = self.mesh.paint.get(face.0 as usize);
        let paint = paint.unwrap_or(&FacePaint::BLANK);
        let patch = self.palette.patches().get(paint.patch as usize);
        let has_own_color = paint.colors != [FacePaint::NO_COLOR; 3]
            || patch.is_some_and(|patch| patch.color.is_some() || patch.texture.is_some());
        if !has_own_color {
            return Vec3::from_slice(&self.palette.plain_color(paint.patch as usize).0);
        }
        let weights = weights_within(self.mesh, face, position);
        let color = untextured_color(paint, patch, weights);
        match patch.and_then(|patch| patch.texture.as_ref()) {
            Some(texture) => color * bilinear(texture, paint.uv_at(weights)),
            None => color,
        }
    }
}

/// A colour of a surface as strokes and marks carry it. All zeros, the default, means that none
/// was read.
#[derive(Clone, Copy, Default)]
pub struct PackedSurfaceColor([u8; 4]);

impl PackedSurfaceColor {
    pub fn new(color: Vec3) -> Self {
        Self(Color(color.extend(1.0).into()).bytes())
    }

    pub fn unpack(self) -> Option<Vec3> {
        (self.0[3] > 0).then(|| rgb(self.0))
    }
}
