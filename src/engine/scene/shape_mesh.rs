//! The mesh of a shape from code: at rest, and in each frame if the shape moves.
//!
//! While a moving shape keeps its faces, as a waving surface does, each frame is a pose of the mesh at
//! rest, so lines and marks follow its vertices. Otherwise each frame gets a mesh of its own, and they keep
//! their place by position.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Shape;
use crate::engine::mesh::{GeneratedMesh, MAX_TRIANGLES, Mesh, MeshLifetime, MeshOptions, Sphere};
use crate::engine::shapes::{self, MAX_MOVING_SIZE, ShapeAssets};

/// How many vertices of each survey are kept, to tell how far the shape reaches.
const SURVEYED_VERTICES: usize = 2000;

/// A shape at rest.
pub struct ShapeAtRest {
    pub mesh: Mesh,
    /// `None` if the shape stands still.
    pub motion: Option<ShapeMotion>,
}

/// What it takes to build a moving shape in any frame.
pub struct ShapeMotion {
    assets: Arc<ShapeAssets>,
    options: MeshOptions,
    /// What the mesh at rest was made of, if other frames can be poses of it.
    posable: Option<GeneratedMesh>,
    /// Some of the vertices that the shape has over time, in the mesh's space.
    pub surveyed_positions: Arc<[Vec3]>,
}

/// A moving shape in one frame.
pub enum ShapeFrame {
    /// The positions of the vertices of the mesh at rest.
    Posed(Vec<Vec3>),
    Remeshed(Arc<Mesh>),
}

/// Whether a mesh can be indexed as it is, with no repair, subdivision or search for creases.
fn is_ready(source: &GeneratedMesh, options: &MeshOptions) -> bool {
    let of_geometry = MeshOptions {
        cutoff: None,
        ..options.clone()
    };
    !source.needs_repair && of_geometry == MeshOptions::default()
}

fn index(
    source: &GeneratedMesh,
    fit: Sphere,
    options: &MeshOptions,
    lifetime: MeshLifetime,
) -> Result<Mesh> {
    if is_ready(source, options) {
        return Ok(Mesh::generated(source, fit, lifetime));
    }
    let is_lasting = lifetime == MeshLifetime::Lasting;
    let limit = if is_lasting {
        MAX_TRIANGLES
    } else {
        MAX_MOVING_SIZE
    };
    let levels = options.subdivisions;
    let count = source.corners.len() << (2 * levels);
    if count > limit {
        return Err(Diagnostic::error(format!(
            "subdivide({levels}) would give {count} triangles, and the limit is {limit}"
        )));
    }
    let (mut mesh, ..) = Mesh::build(source.to_geometry(), fit, options, &|_| ());
    mesh.is_remeshed = !is_lasting;
    mesh.drift = source.drift / fit.radius;
    Ok(mesh)
}

/// A length that grows with a shape, and not as its parts move apart.
fn size_of(source: &GeneratedMesh) -> f64 {
    let position = |vertex: u32| source.positions[vertex as usize];
    let face_area = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(position);
        (b - a).cross(c - a).length() / 2.0
    };
    let area: f64 = source.corners.iter().map(face_area).sum();
    if area > 0.0 {
        return area.sqrt();
    }
    let wire_length = |&[from, to]: &[u32; 2]| position(from).distance(position(to));
    source.wires.iter().map(wire_length).sum()
}

/// Some of the vertices of each survey, in the space where `fit` is the unit sphere. The camera
/// frames them.
///
/// A part that keeps moving away cannot be framed, so then only the surveys near `fit` count.
fn surveyed_positions(sources: &[GeneratedMesh], fit: Sphere) -> Vec<Vec3> {
    /// A part is moving away if the last survey reaches this many times as far as all before it.
    const RUNAWAY_GROWTH: f32 = 1.25;
    let sample = |source: &GeneratedMesh| -> Vec<Vec3> {
        let step = source.positions.len() / SURVEYED_VERTICES + 1;
        let some = source.positions.iter().step_by(step);
        some.map(|&position| fit.to_unit(position)).collect()
    };
    let reach = |positions: &Vec<Vec3>| positions.iter().map(|it| it.length()).fold(0.0, f32::max);
    let mut surveys: Vec<Vec<Vec3>> = sources.iter().map(sample).collect();
    if let Some((last, earlier)) = surveys.split_last() {
        let earlier_reach = earlier.iter().map(reach).fold(1.0, f32::max);
        if reach(last) > RUNAWAY_GROWTH * earlier_reach {
            surveys.retain(|positions| reach(positions) < RUNAWAY_GROWTH);
        }
    }
    surveys.concat()
}

impl ShapeAtRest {
    /// `surveys` has the shape at time 0, and at some later times if it moves. The first is the shape at rest,
    /// unless it has yet to grow.
    pub fn new(surveys: &[Shape], assets: Arc<ShapeAssets>, options: &MeshOptions) -> Result<Self> {
        let mut sources = vec![shapes::build(&surveys[0], &assets)?];
        // A shape that fails later is reported by the frames that it fails in.
        sources.par_extend(
            surveys[1..]
                .par_iter()
                .filter_map(|shape| shapes::build(shape, &assets).ok()),
        );
        let sizes: Vec<f64> = sources.iter().map(size_of).collect();
        let typical = shapes::typical_survey(&sizes);
        let fit = Sphere::around(sources[typical].positions.iter().copied());
        if !surveys[0].moves() {
            let mesh = index(&sources[0], fit, options, MeshLifetime::Lasting)?;
            return Ok(Self { mesh, motion: None });
        }

        let surveyed_positions = surveyed_positions(&sources, fit);
        let source = sources.swap_remove(typical);
        // The vertices of a solid slide over its surface, so they must not carry its marks.
        let is_posable = is_ready(&source, options) && source.normals.is_empty();
        let lifetime = if is_posable {
            MeshLifetime::Lasting
        } else {
            MeshLifetime::OneFrame
        };
        Ok(Self {
            mesh: index(&source, fit, options, lifetime)?,
            motion: Some(ShapeMotion {
                assets,
                options: options.clone(),
                posable: is_posable.then_some(source),
                surveyed_positions: surveyed_positions.into(),
            }),
        })
    }
}

impl ShapeMotion {
    /// Builds `shape`, whose mesh at rest is `rest`.
    pub fn frame(&self, shape: &Shape, rest: &Arc<Mesh>) -> Result<ShapeFrame> {
        let source = shapes::build(shape, &self.assets)?;
        let has_same_faces = |at_rest: &&GeneratedMesh| {
            at_rest.positions.len() == source.positions.len()
                && at_rest.corners == source.corners
                && at_rest.wires == source.wires
                && at_rest.creases == source.creases
        };
        let mesh = match self.posable.as_ref().filter(has_same_faces) {
            Some(at_rest) if at_rest.drift == source.drift => {
                return Ok(ShapeFrame::Posed(
                    source.fitted_positions(rest.source_sphere),
                ));
            }
            Some(_) => rest.resampled(&source),
            None => index(
                &source,
                rest.source_sphere,
                &self.options,
                MeshLifetime::OneFrame,
            )?,
        };
        Ok(ShapeFrame::Remeshed(mesh.into()))
    }
}
