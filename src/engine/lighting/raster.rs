//! A software scanline rasterizer with a depth buffer, for shadow maps, ID images and SVG.

use glam::{Affine3A, DVec4, Mat4, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};
use rayon::prelude::*;

use crate::engine::camera::{Eye, near_clearance};
use crate::engine::mesh::{Face, clip_polygon};
use crate::engine::scene::PosedMesh;

/// The image is drawn in this many horizontal bands, in parallel.
const BANDS: usize = 4;

/// A depth buffer in which each pixel also holds a tag for the face that it shows.
pub struct Raster<Tag> {
    pub size: UVec2,
    /// The depth, as the GPU's buffer would have it, and the tag of each pixel, row by row.
    pub pixels: Vec<(f32, Tag)>,
}

/// The rows of a raster that one thread draws.
struct RasterBand<'a, Tag> {
    pixels: &'a mut [(f32, Tag)],
    width: usize,
    /// The y of the band's upper edge, in pixels of the whole raster.
    top: f32,
    /// The y of the band's lower edge.
    bottom: f32,
}

impl<Tag: Copy + Default + Send> Raster<Tag> {
    /// Draws the faces of `objects` that hide what is behind them from `eye`.
    /// `tag` is given an object's index and one of its faces.
    pub fn new(
        eye: &Eye,
        size: UVec2,
        objects: &[PosedMesh],
        tag: impl Fn(usize, Face) -> Tag + Sync,
    ) -> Self {
        let frustum = eye.object_view(Affine3A::IDENTITY);
        let is_in_view = |posed: &PosedMesh| frustum.may_see(posed.centre(), posed.radius());
        let vertices: Vec<Option<Vec<Vec4>>> = objects
            .par_iter()
            .map(|posed| is_in_view(posed).then(|| project_vertices(posed, eye, size)))
            .collect();
        let mut pixels = vec![(0.0, Tag::default()); size.element_product() as usize];
        let width = size.x as usize;
        let band_height = (size.y as usize).div_ceil(BANDS);
        pixels
            .par_chunks_mut(band_height * width)
            .enumerate()
            .for_each(|(index, pixels)| {
                let top = index * band_height;
                let bottom = top + pixels.len() / width;
                let mut band = RasterBand {
                    pixels,
                    width,
                    top: top as f32,
                    bottom: bottom as f32,
                };
                for (object, (posed, vertices)) in objects.iter().zip(&vertices).enumerate() {
                    let Some(vertices) = vertices else {
                        continue;
                    };
                    let topology = &posed.mesh.topology;
                    let view = eye.object_view(posed.scene_from_mesh);
                    for (face, corners) in topology.faces().zip(topology.corners.iter()) {
                        let to_eye = || view.vector_to_eye(topology.positions[corners[0] as usize]);
                        if !posed.materials.are_all_solid() && !posed.hides(face, to_eye()) {
                            continue;
                        }
                        let triangle = corners.map(|vertex| vertices[vertex as usize]);
                        band.draw_triangle(triangle, tag(object, face));
                    }
                }
            });
        Self { size, pixels }
    }

    /// The depth and the tag at a position in pixels, which is clamped to the image.
    pub fn at(&self, pixel: Vec2) -> (f32, Tag) {
        let pixel = pixel.as_uvec2().min(self.size - 1);
        self.pixels[(pixel.y * self.size.x + pixel.x) as usize]
    }
}

/// A mesh's vertices in homogeneous pixel coordinates: x/w and y/w are pixels, and z/w is depth.
fn project_vertices(posed: &PosedMesh, eye: &Eye, size: UVec2) -> Vec<Vec4> {
    let clip_from_mesh = eye.clip_from_scene * Mat4::from(posed.scene_from_mesh);
    let project = |position: &Vec3| {
        let clip = clip_from_mesh * position.extend(1.0);
        let pixel = (clip.xy() * vec2(0.5, -0.5) + 0.5 * clip.w) * size.as_vec2();
        pixel.extend(clip.z).extend(clip.w)
    };
    posed.mesh.topology.positions.iter().map(project).collect()
}

fn perspective_divide(vertex: Vec4) -> Vec3 {
    vertex.xyz() / vertex.w
}

impl<Tag: Copy> RasterBand<'_, Tag> {
    /// Culls a triangle against the band, clips it to the view, and fills what is left.
    fn draw_triangle(&mut self, triangle: [Vec4; 3], tag: Tag) {
        /// Triangles are clipped only this many pixels outside the band, so that few need it.
        const GUARD_BAND: f32 = 1024.0;
        let width = self.width as f32;
        // How far a vertex lies inside the left, right, upper and lower edge.
        let clearances = |vertex: Vec4| {
            let edges = Vec4::new(0.0, width, -self.top, self.bottom);
            Vec4::new(vertex.x, -vertex.x, vertex.y, -vertex.y) + edges * vertex.w
        };
        let [a, b, c] = triangle.map(clearances);
        if a.max(b).max(c).min_element() < 0.0 {
            return;
        }
        let needs_no_clipping = |vertex: Vec4| {
            near_clearance(vertex) >= 0.0
                && clearances(vertex).min_element() >= -GUARD_BAND * vertex.w
        };
        if triangle.into_iter().all(needs_no_clipping) {
            self.fill(triangle.map(perspective_divide), tag);
            return;
        }

        // What is left of a floor can be a millionth of it, so this is done in `f64`.
        let planes = [
            Vec4::new(0.0, 0.0, -1.0, 1.0),
            Vec4::new(1.0, 0.0, 0.0, GUARD_BAND),
            Vec4::new(-1.0, 0.0, 0.0, width + GUARD_BAND),
            Vec4::new(0.0, 1.0, 0.0, GUARD_BAND - self.top),
            Vec4::new(0.0, -1.0, 0.0, self.bottom + GUARD_BAND),
        ];
        let mut polygon = Vec::from(triangle.map(|vertex| vertex.as_dvec4()));
        for plane in planes {
            polygon = clip_polygon(&polygon, |vertex: DVec4| vertex.dot(plane.as_dvec4()));
        }
        let divide = |vertex: DVec4| (vertex.xyz() / vertex.w).as_vec3();
        for i in 2..polygon.len() {
            self.fill([polygon[0], polygon[i - 1], polygon[i]].map(divide), tag);
        }
    }

    /// Fills the pixels whose centres are inside a triangle, and which pass the depth test.
    fn fill(&mut self, [a, b, c]: [Vec3; 3], tag: Tag) {
        let top = a.y.min(b.y).min(c.y).max(self.top);
        let bottom = a.y.max(b.y).max(c.y).min(self.bottom);
        let normal = (b - a).cross(c - a);
        let depth_gradient = -normal.truncate() / normal.z;
        for row in (top + 0.5) as usize..(bottom + 0.5) as usize {
            let y = row as f32 + 0.5;
            let mut left = f32::MAX;
            let mut right = 0.0;
            for (from, to) in [(a, b), (b, c), (c, a)] {
                if (from.y < y) != (to.y < y) {
                    let x = from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y);
                    left = x.min(left);
                    right = x.max(right);
                }
            }

            let row_start = (row - self.top as usize) * self.width;
            let scanline = &mut self.pixels[row_start..row_start + self.width];
            let first_column = (left + 0.5) as usize;
            let end_column = (right + 0.5) as usize;
            for (column, pixel) in scanline
                .iter_mut()
                .enumerate()
                .take(end_column)
                .skip(first_column)
            {
                let centre = vec2(column as f32 + 0.5, y);
                let depth = a.z + depth_gradient.dot(centre - a.truncate());
                let (nearest_depth, _) = *pixel;
                if depth > nearest_depth {
                    *pixel = (depth, tag);
                }
            }
        }
    }
}
