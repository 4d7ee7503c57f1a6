//! Occlusion: which objects and faces one eye can see, and which faces lie over each part of its
//! picture. Later stages ask this, so that their work follows what is seen.
//!
//! [`Occlusion::new`] takes these steps:
//!
//! 1. Objects, and then the chunks of their faces, are culled against the frustum.
//! 2. The chunks are visited from front to back. One that the `depth_buffer` hides is skipped. The
//!    faces of the others are projected (`chunk`), and drawn into that buffer.
//! 3. The faces that the finished buffer does not hide get their planes (`triangle`), and are sorted
//!    into `bins`.
//!
//! A mesh with very many faces for its lines, such as a scan, is not set up. Its own BVH is cheaper
//! to search, so the bins hold only its box. A wide view is only culled against its frustum.

mod bins;
mod chunk;
mod depth_band;
mod depth_buffer;
mod probe;
mod triangle;
mod view_space;

use std::ops::Range;

use glam::{Affine3A, Vec2, Vec3, Vec3A};
use rayon::prelude::*;

pub use probe::SurfaceProbe;
pub use triangle::ViewTriangle;
use view_space::{GridBox, ViewSpace};

use crate::base::bits::set_bits;
use crate::engine::camera::{Eye, MARGIN_POINTS, Projected};
use crate::engine::mesh::{CHUNK_FACES, Face, HalfEdge, ROUNDING, Topology};
use crate::engine::scene::Occluders;
use bins::{BandBuilder, Bins};
use chunk::{ObjectInView, ProjectedChunk, ViewChunk};
use depth_buffer::DepthBuffer;

/// Searching a mesh's BVH for one segment takes about as long as setting up this many faces.
const FACES_PER_SEARCH: f32 = 15.0;
/// A mesh with more faces than this is judged by the part of it that is in view.
const MIN_SAMPLED_FACES: usize = 4096;
/// At most this many faces are set up for one view, which bounds the memory. Farther objects are
/// searched by their BVHs.
const MAX_SET_UP_FACES: usize = 2_000_000;
/// The depth buffer is not worth drawing for a scene that has fewer segments than this, and whose
/// objects' boxes cover the grid less than once.
const MIN_CULLED_SEGMENTS: f32 = 4000.0;
/// The first wave has this many chunks. Each is tested against the waves before it, and each wave
/// is twice as large as the last, up to a size that stays in the processor's cache.
const FIRST_WAVE_CHUNKS: usize = 16;
const MAX_WAVE_CHUNKS: usize = 128;
const OBJECTS_PER_TASK: usize = 256;

/// What one eye can see of a scene.
pub struct Occlusion {
    /// For each object, whether any of it may be seen.
    is_seen: Vec<bool>,
    /// `None` in a wide view.
    pub faces: Option<FacesInView>,
}

/// The faces that one eye with a linear projection may see, by their place in its picture.
pub struct FacesInView {
    pub space: ViewSpace,
    /// `None` if it is not worth drawing.
    depth: Option<DepthBuffer>,
    chunks: Vec<ViewChunk>,
    /// `None` if no object's faces are set up.
    bins: Option<Bins>,
    /// For each object whose faces are set up, the indices in `seen_faces` of its chunks.
    mask_ranges: Vec<Option<Range<u32>>>,
    /// For each chunk of those objects, a bit for each face that may be seen.
    seen_faces: Vec<u128>,
}

/// Something that may hide a part of the picture.
pub enum BinnedItem<'a> {
    Triangle {
        object: usize,
        triangle: &'a ViewTriangle,
        /// An upper bound on the rounding error of its position, in the scene's units.
        rounding: f32,
    },
    /// The object with this index, whose own BVH must be searched.
    Object(usize),
}

/// The faces of one object that may be seen.
#[derive(Clone, Copy)]
pub struct SeenFaces<'a> {
    /// A mask for each chunk. `None` if nothing is known, so that all may be seen.
    masks: Option<&'a [u128]>,
}

impl SeenFaces<'_> {
    pub const ALL: Self = Self { masks: None };

    /// Whether the object's faces were set up, and so were culled one by one.
    pub fn are_known(self) -> bool {
        self.masks.is_some()
    }

    /// The faces that may be seen, if they are known.
    pub fn list(self) -> Option<impl Iterator<Item = Face>> {
        const WORD_BITS: usize = u32::BITS as usize;
        let words = self.masks?.iter().flat_map(|&mask| {
            (0..CHUNK_FACES)
                .step_by(WORD_BITS)
                .map(move |shift| (mask >> shift) as u32)
        });
        Some(words.enumerate().flat_map(|(index, word)| {
            set_bits(word).map(move |bit| Face((index * WORD_BITS + bit) as u32))
        }))
    }

    #[inline]
    pub fn contains(self, face: Face) -> bool {
        let index = face.0 as usize;
        self.masks
            .is_none_or(|masks| masks[index / CHUNK_FACES] >> (index % CHUNK_FACES) & 1 == 1)
    }

    /// Whether any of the faces that meet at `edge` may be seen. If none is, the edge is hidden.
    #[inline]
    pub fn any_at(self, topology: &Topology, edge: HalfEdge) -> bool {
        let is_seen = |edge: &HalfEdge| self.contains(edge.face());
        is_seen(&edge)
            || match topology.twin(edge) {
                Some(twin) => is_seen(&twin),
                None => topology.non_manifold_fan(edge).iter().any(is_seen),
            }
    }
}

impl Occlusion {
    pub fn new(eye: &Eye, occluders: &Occluders) -> Self {
        if eye.wide_projection.is_some() {
            let frustum = eye.object_view(Affine3A::IDENTITY);
            let spheres = occluders.spheres.iter();
            let is_seen = spheres.map(|sphere| frustum.may_see(sphere.centre, sphere.radius));
            return Self {
                is_seen: is_seen.collect(),
                faces: None,
            };
        }

        let space = ViewSpace::new(eye);
        let posed_meshes = occluders.objects.par_iter().with_min_len(OBJECTS_PER_TASK);
        let mut objects: Vec<ObjectInView> = posed_meshes
            .enumerate()
            .filter_map(|(index, posed)| ObjectInView::new(&space, index, posed))
            .collect();
        objects.sort_by(|a, b| a.bounds.nearest.total_cmp(&b.bounds.nearest));
        let (set_up, searched) = divide_by_cost(&space, &objects);

        let mut faces = FacesInView {
            space,
            depth: None,
            chunks: Vec::new(),
            bins: None,
            mask_ranges: vec![None; occluders.objects.len()],
            seen_faces: Vec::new(),
        };
        let waiting = chunks_from_front_to_back(&space, &set_up);
        if !waiting.is_empty() && is_culling_worthwhile(&space, &objects) {
            faces.depth = Some(DepthBuffer::new(space, occluder_bounds(&waiting)));
        }
        let projected = faces.project_and_draw(eye, &waiting);
        let finish = |chunk: ProjectedChunk| chunk.finish(&space, faces.depth.as_ref());
        faces.chunks = projected.into_par_iter().filter_map(finish).collect();
        faces.gather_masks(&set_up);

        let mut is_seen = vec![false; occluders.objects.len()];
        for chunk in &faces.chunks {
            is_seen[chunk.object] = true;
        }
        for object in set_up
            .iter()
            .filter(|object| has_lines_without_faces(object))
        {
            is_seen[object.index] |= !faces.hides(&object.bounds);
        }
        for object in searched {
            if !faces.hides(&object.bounds) {
                is_seen[object.index] = true;
                faces.chunks.push(object.as_one_box());
            }
        }
        if !set_up.is_empty() {
            faces.bins = Some(faces.sorted_into_bins());
        }
        Self {
            is_seen,
            faces: Some(faces),
        }
    }

    /// Whether any of the object with this index may be seen.
    pub fn may_see(&self, object: usize) -> bool {
        self.is_seen[object]
    }

    pub fn seen_faces(&self, object: usize) -> SeenFaces<'_> {
        match &self.faces {
            Some(faces) => faces.seen_faces(object),
            None => SeenFaces::ALL,
        }
    }

    /// Whether all within `padding` points of a box of the scene is hidden.
    pub fn hides_box(&self, corners: [Vec3; 2], padding: f32) -> bool {
        self.with_depth().is_some_and(|(space, depth)| {
            let bounds = space.bounds_of_box(&space.view_from_scene, corners, ROUNDING as f32);
            bounds.is_some_and(|bounds| depth.hides(&bounds.padded(padding)))
        })
    }

    /// Whether all within `padding` points of a segment is hidden. Its ends are in front of the eye.
    #[inline]
    pub fn hides_segment(&self, start: Projected, end: Projected, padding: f32) -> bool {
        let on_grid = |at: Projected| (at.screen + MARGIN_POINTS).extend(at.depth).to_vec3a();
        self.with_depth()
            .is_some_and(|(_, depth)| depth.hides_segment([on_grid(start), on_grid(end)], padding))
    }

    #[inline]
    fn with_depth(&self) -> Option<(&ViewSpace, &DepthBuffer)> {
        let faces = self.faces.as_ref()?;
        Some((&faces.space, faces.depth.as_ref()?))
    }
}

/// A chunk that is in the view's frustum.
struct WaitingChunk<'a> {
    object: &'a ObjectInView<'a>,
    index: usize,
    /// Those of its box.
    bounds: GridBox,
}

fn chunks_from_front_to_back<'a>(
    space: &ViewSpace,
    objects: &[&'a ObjectInView],
) -> Vec<WaitingChunk<'a>> {
    let chunks_of = |&object: &&'a ObjectInView| {
        let boxes = object.posed.mesh.chunk_boxes().iter().enumerate();
        boxes.filter_map(move |(index, &corners)| {
            let bounds = space.bounds_of_box(&object.view_from_mesh, corners, object.rounding)?;
            Some(WaitingChunk {
                object,
                index,
                bounds,
            })
        })
    };
    let objects = objects.par_iter().with_min_len(OBJECTS_PER_TASK);
    let mut chunks: Vec<WaitingChunk> = objects.flat_map_iter(chunks_of).collect();
    chunks.sort_by(|a, b| a.bounds.nearest.total_cmp(&b.bounds.nearest));
    chunks
}

/// The bounds of what is worth drawing into the depth buffer. `chunks` are from front to back.
fn occluder_bounds(chunks: &[WaitingChunk]) -> GridBox {
    /// A floor may reach far past everything else, where it has nothing left to hide.
    const MAX_REACH: f32 = 2.0;
    let all_bounds = chunks.iter().map(|chunk| chunk.bounds);
    let mut bounds = all_bounds.fold(GridBox::EMPTY, GridBox::union);
    if let Some(last) = chunks.last()
        && last.bounds.nearest > 0.0
    {
        bounds.farthest = bounds.farthest.min(MAX_REACH * last.bounds.farthest);
    }
    bounds
}

fn is_culling_worthwhile(space: &ViewSpace, objects: &[ObjectInView]) -> bool {
    let segments: f32 = objects.iter().map(segment_count).sum();
    let area: f32 = objects.iter().map(|object| object.bounds.area()).sum();
    segments > MIN_CULLED_SEGMENTS || area >= space.size.element_product()
}

fn face_count(object: &ObjectInView) -> usize {
    object.posed.mesh.topology.corners.len()
}

/// About how many segments the lines of an object have.
fn segment_count(object: &ObjectInView) -> f32 {
    // A contour crosses about 3√n of n faces, and is tested in pieces of a few points at least.
    let on_contour = (9.0 * face_count(object) as f32)
        .min(object.bounds.area())
        .sqrt();
    on_contour + object.posed.mesh.features.edge_count as f32
}

/// Whether an object has lines that can show although none of its faces does.
fn has_lines_without_faces(object: &ObjectInView) -> bool {
    let mesh = &object.posed.mesh;
    !mesh.topology.wires.is_empty() || !mesh.features.sections.is_empty()
}

/// Divides `objects`, which are sorted from front to back, into those whose faces are worth setting
/// up, and those whose BVHs are cheaper to search.
fn divide_by_cost<'a, 'b>(
    space: &ViewSpace,
    objects: &'a [ObjectInView<'b>],
) -> (Vec<&'a ObjectInView<'b>>, Vec<&'a ObjectInView<'b>>) {
    let all_segments: f32 = objects.iter().map(segment_count).sum();
    let all_bounds = objects.iter().map(|it| it.bounds).reduce(GridBox::union);
    let segments_per_area = all_segments / all_bounds.map_or(1.0, |it| it.area().max(1.0));

    let mut room = MAX_SET_UP_FACES;
    objects.iter().partition(|object| {
        let searches = segment_count(object).max(segments_per_area * object.bounds.area());
        let max_count = ((FACES_PER_SEARCH * searches) as usize).min(room);
        let mut count = face_count(object);
        if count > max_count.max(MIN_SAMPLED_FACES) {
            count = object.faces_in_view(space);
        }
        let is_worth_it = count > 0 && count <= max_count;
        if is_worth_it {
            room -= count;
        }
        is_worth_it
    })
}

impl FacesInView {
    /// Projects each chunk that those in front of it do not hide, and draws it into the depth buffer.
    fn project_and_draw<'a>(
        &mut self,
        eye: &Eye,
        mut waiting: &[WaitingChunk<'a>],
    ) -> Vec<ProjectedChunk<'a>> {
        let mut projected = Vec::new();
        let mut wave_size = match self.depth {
            Some(_) => FIRST_WAVE_CHUNKS,
            None => waiting.len(),
        };
        while let Some(wave) = waiting.split_off(..wave_size.min(waiting.len()))
            && !wave.is_empty()
        {
            let first = projected.len();
            let unhidden = wave.par_iter().filter(|chunk| !self.hides(&chunk.bounds));
            projected
                .par_extend(unhidden.map(|it| it.object.project_chunk(&self.space, eye, it.index)));
            if let Some(depth) = &mut self.depth {
                let chunks = projected[first..].iter_mut();
                let taken: Vec<_> = chunks
                    .map(|it| (it.bounds, std::mem::take(&mut it.depth_triangles)))
                    .collect();
                depth.draw(&taken);
            }
            wave_size = (2 * wave_size).min(MAX_WAVE_CHUNKS);
        }
        if let Some(depth) = &mut self.depth {
            depth.finish();
        }
        projected
    }

    /// Lists the chunks' masks by object.
    fn gather_masks(&mut self, objects: &[&ObjectInView]) {
        let mut mask_count = 0;
        for object in objects {
            let first = mask_count;
            mask_count += object.posed.mesh.topology.chunk_count() as u32;
            self.mask_ranges[object.index] = Some(first..mask_count);
        }
        self.seen_faces = vec![0; mask_count as usize];
        for chunk in &self.chunks {
            if let Some((range, index)) = self.mask_ranges[chunk.object].as_ref().zip(chunk.index) {
                self.seen_faces[range.start as usize + index] = chunk.seen_faces;
            }
        }
    }

    /// An item's number is its chunk's index times [`CHUNK_FACES`], plus its index in that chunk.
    fn sorted_into_bins(&self) -> Bins {
        let fill = |band: &mut BandBuilder| {
            for (first_item, chunk) in (0..).step_by(CHUNK_FACES).zip(&self.chunks) {
                if !band.overlaps(&chunk.bounds) {
                    continue;
                }
                if chunk.index.is_none() {
                    band.add_box(first_item, &chunk.bounds);
                }
                for (item, triangle) in (first_item..).zip(&chunk.triangles) {
                    if band.overlaps(&triangle.bounds) {
                        band.add_triangle(item, triangle);
                    }
                }
            }
        };
        let all_bounds = self.chunks.iter().map(|chunk| chunk.bounds);
        let bounds = all_bounds.fold(GridBox::EMPTY, GridBox::union);
        let count = self.chunks.iter().map(|chunk| chunk.triangles.len()).sum();
        Bins::new(&self.space, bounds, count, fill)
    }

    pub fn seen_faces(&self, object: usize) -> SeenFaces<'_> {
        let range = self.mask_ranges[object].as_ref();
        SeenFaces {
            masks: range.map(|it| &self.seen_faces[it.start as usize..it.end as usize]),
        }
    }

    /// Whether any faces are in bins. If not, [`Self::any_over_segment`] cannot be used.
    pub fn has_bins(&self) -> bool {
        self.bins.is_some()
    }

    /// Whether the depth buffer hides all that is within `bounds`.
    #[inline]
    fn hides(&self, bounds: &GridBox) -> bool {
        self.depth.as_ref().is_some_and(|depth| depth.hides(bounds))
    }

    /// Whether the depth buffer hides all within `padding` points of a segment on the grid.
    #[inline]
    pub fn hides_segment(&self, ends: [Vec3A; 2], padding: f32) -> bool {
        let depth = self.depth.as_ref();
        depth.is_some_and(|depth| depth.hides_segment(ends, padding))
    }

    /// Whether `accept` holds for anything that may come within `padding` points of a segment on the
    /// grid, at a depth of less than `farthest`. Things come roughly from front to back, and may
    /// come more than once.
    ///
    /// `may_matter` is a first test of a triangle, given its [`BinnedItem::Triangle::rounding`]. It is
    /// run on many triangles in a row, so that the processor can fetch them together.
    #[inline]
    pub fn any_over_segment<'a>(
        &'a self,
        ends: [Vec2; 2],
        padding: f32,
        farthest: f32,
        may_matter: impl Fn(&ViewTriangle, f32) -> bool,
        mut accept: impl FnMut(BinnedItem<'a>) -> bool,
    ) -> bool {
        let accept_batch = |items: &mut [u32]| {
            // The items that pass move to the front, with no jump that could be mispredicted.
            let mut count = 0;
            for index in 0..items.len() {
                let item = items[index];
                items[count] = item;
                count += usize::from(match self.item(item) {
                    BinnedItem::Triangle {
                        triangle, rounding, ..
                    } => may_matter(triangle, rounding),
                    BinnedItem::Object(_) => true,
                });
            }
            items[..count].iter().any(|&item| accept(self.item(item)))
        };
        let bins = self.bins.as_ref();
        bins.is_some_and(|bins| bins.any_near_segment(ends, padding, farthest, accept_batch))
    }

    /// Whether `accept` holds for anything that may lie over a position on the grid, at a depth of
    /// less than `farthest`. Things may come more than once.
    #[inline]
    pub fn any_at<'a>(
        &'a self,
        position: Vec2,
        farthest: f32,
        mut accept: impl FnMut(BinnedItem<'a>) -> bool,
    ) -> bool {
        let bins = self.bins.as_ref();
        bins.is_some_and(|bins| bins.any_at(position, farthest, |item| accept(self.item(item))))
    }

    /// The thing that has this number in the bins.
    #[inline]
    fn item(&self, number: u32) -> BinnedItem<'_> {
        let chunk = &self.chunks[number as usize / CHUNK_FACES];
        match chunk.triangles.get(number as usize % CHUNK_FACES) {
            Some(triangle) => BinnedItem::Triangle {
                object: chunk.object,
                triangle,
                rounding: chunk.rounding,
            },
            None => BinnedItem::Object(chunk.object),
        }
    }
}

#[cfg(test)]
mod tests;
