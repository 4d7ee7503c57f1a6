//! A depth image made without a GPU, for shadows and for SVG.

use glam::{Mat4, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};
use rayon::prelude::*;

use crate::engine::camera::Eye;
use crate::engine::mesh::Face;
use crate::engine::scene::PosedMesh;

/// The image is drawn in this many bands at once.
const BANDS: usize = 4;

pub struct Raster<Tag> {
    pub size: UVec2,
    /// Row by row: the depth as the GPU's buffer has it, and what lies there.
    pub pixels: Vec<(f32, Tag)>,
}

/// Some rows of a raster.
struct Band<'a, Tag> {
    pixels: &'a mut [(f32, Tag)],
    size: UVec2,
    rows: [f32; 2],
}

impl<Tag: Copy + Default + Send> Raster<Tag> {
    /// `tag` is given the index of an object, and one of its faces.
    pub fn new(
        eye: &Eye,
        size: UVec2,
        objects: &[PosedMesh],
        tag: impl Fn(usize, Face) -> Tag + Sync,
    ) -> Self {
        let to_pixels = |clip: Vec4| {
            ((clip.xy() * vec2(0.5, -0.5) + 0.5 * clip.w) * size.as_vec2())
                .extend(clip.z)
                .extend(clip.w)
        };
        let projected = |posed: &PosedMesh| -> Vec<Vec4> {
            let clip_from_mesh = eye.clip_from_scene * Mat4::from(posed.scene_from_mesh);
            posed
                .mesh
                .topology
                .positions
                .iter()
                .map(|position| to_pixels(clip_from_mesh * position.extend(1.0)))
                .collect()
        };
        let vertices: Vec<Vec<Vec4>> = objects.par_iter().map(projected).collect();
        let mut pixels = vec![(1.0, Tag::default()); size.element_product() as usize];
        let (width, rows) = (size.x as usize, (size.y as usize).div_ceil(BANDS));
        pixels
            .par_chunks_mut(rows * width)
            .enumerate()
            .for_each(|(index, pixels)| {
                let rows =
                    [index * rows, index * rows + pixels.len() / width].map(|row| row as f32);
                let mut band = Band { pixels, size, rows };
                for (object, (posed, vertices)) in objects.iter().zip(&vertices).enumerate() {
                    for (face, corners) in posed
                        .mesh
                        .topology
                        .faces()
                        .zip(posed.mesh.topology.corners.iter())
                    {
                        band.clip_and_fill(
                            corners.map(|vertex| vertices[vertex as usize]),
                            tag(object, face),
                        );
                    }
                }
            });
        Self { size, pixels }
    }

    /// The nearest pixel, for one that is outside.
    pub fn at(&self, pixel: Vec2) -> (f32, Tag) {
        let pixel = pixel.as_uvec2().min(self.size - 1);
        self.pixels[(pixel.y * self.size.x + pixel.x) as usize]
    }
}

impl<Tag: Copy> Band<'_, Tag> {
    /// Cuts off what lies before the near plane.
    fn clip_and_fill(&mut self, corners: [Vec4; 3], tag: Tag) {
        let flat = |corner: Vec4| corner.xyz() / corner.w;
        if corners
            .iter()
            .all(|corner| corner.y < self.rows[0] * corner.w)
            || corners
                .iter()
                .all(|corner| corner.y > self.rows[1] * corner.w)
        {
            return;
        }
        if corners.iter().all(|corner| corner.z >= 0.0) {
            return self.fill([flat(corners[0]), flat(corners[1]), flat(corners[2])], tag);
        }
        let mut kept: Vec<Vec3> = Vec::new();
        for (a, b) in [(0, 1), (1, 2), (2, 0)].map(|(a, b)| (corners[a], corners[b])) {
            kept.extend((a.z >= 0.0).then(|| flat(a)));
            kept.extend(((a.z >= 0.0) != (b.z >= 0.0)).then(|| flat(a.lerp(b, a.z / (a.z - b.z)))));
        }
        (2..kept.len()).for_each(|i| self.fill([kept[0], kept[i - 1], kept[i]], tag));
    }

    fn fill(&mut self, [a, b, c]: [Vec3; 3], tag: Tag) {
        let (top, bottom) = (
            a.y.min(b.y).min(c.y).max(self.rows[0]),
            a.y.max(b.y).max(c.y).min(self.rows[1]),
        );
        let normal = (b - a).cross(c - a);
        let slope = -normal.truncate() / normal.z;
        // A pixel is filled if its centre is inside.
        for row in (top + 0.5) as usize..(bottom + 0.5) as usize {
            let y = row as f32 + 0.5;
            let sides = [(a, b), (b, c), (c, a)]
                .into_iter()
                .filter(|(p, q)| (p.y < y) != (q.y < y));
            let crossings = sides.map(|(p, q)| p.x + (q.x - p.x) * (y - p.y) / (q.y - p.y));
            let (left, right) = crossings.fold((f32::MAX, 0.0), |(left, right), x| {
                (x.min(left), x.max(right))
            });
            let line = &mut self.pixels[(row - self.rows[0] as usize) * self.size.x as usize..]
                [..self.size.x as usize];
            for (column, pixel) in line
                .iter_mut()
                .enumerate()
                .take((right + 0.5) as usize)
                .skip((left + 0.5) as usize)
            {
                let depth = a.z + slope.dot(vec2(column as f32 + 0.5, y) - a.truncate());
                if depth < pixel.0 {
                    *pixel = (depth, tag);
                }
            }
        }
    }
}
