//! Basecoats as filled shapes: one for each tone of each patch.

use std::collections::BTreeMap;

use contour::ContourBuilder;
use glam::{Mat4, UVec2, Vec2, Vec4, uvec2, vec2};
use rayon::prelude::*;

use super::{Sight, painted, path_through, titled};
use crate::engine::drawing::media::Coat;
use crate::engine::drawing::{Drawing, Surface};
use crate::engine::look::{Color, Follows, MAX_COATS};
use crate::engine::mesh::Site;
use crate::engine::scene::asset::Patch;

/// A gradient is drawn in at most this many tones.
const MOST_TONES: f32 = 16.0;
/// In points. The edges of fills come from a picture with one sample a point.
const TOLERANCE: f32 = 0.3;
/// Samples of room around a shape, for the blur that smooths its edge.
const MARGIN: u32 = 2;

/// Places that get one colour: a surface, a patch, and the tone of each coat.
type Area = (usize, usize, [u8; MAX_COATS]);

fn tones(coat: &Coat) -> f32 {
    if coat.glaze.0.iter().all(|color| *color == coat.glaze.0[0]) {
        1.0
    } else if coat.steps > 0.0 {
        coat.steps.min(MOST_TONES)
    } else {
        MOST_TONES
    }
}

pub fn fills(drawing: &Drawing, sight: &Sight) -> String {
    let scene_from_clip = drawing.eye.clip_from_scene.inverse();
    let meshes_from_scene: Vec<_> = drawing
        .surfaces
        .iter()
        .map(|surface| surface.posed.scene_from_mesh.inverse())
        .collect();
    let area = |index: usize| {
        let sample = uvec2(index as u32 % sight.size.x, index as u32 / sight.size.x);
        Some((
            area_at(drawing, sight, sample, &scene_from_clip, &meshes_from_scene)?,
            sample,
        ))
    };
    let mut areas: BTreeMap<Area, Vec<UVec2>> = BTreeMap::new();
    for (area, sample) in (0..sight.pixels.len())
        .into_par_iter()
        .filter_map(area)
        .collect::<Vec<_>>()
    {
        areas.entry(area).or_default().push(sample);
    }
    let shape = |(area, samples): (&Area, &Vec<UVec2>)| {
        let color = color_of(&drawing.surfaces[area.0], area);
        let data = Some(outline(samples, drawing.eye.extent / sight.size.as_vec2()))
            .filter(|data| !data.is_empty() && color.w > 0.0)?;
        // Where two shapes abut, the page would show through their soft edges.
        let seal = if color.w > 0.99 {
            format!(" {} stroke-width=\"0.8\"", painted("stroke", color))
        } else {
            String::new()
        };
        Some((
            area.0,
            format!(
                "<path d=\"{data}\" fill-rule=\"evenodd\" {}{seal}/>\n",
                painted("fill", color)
            ),
        ))
    };
    let shapes: Vec<(usize, String)> = areas.par_iter().filter_map(shape).collect();
    let group = |shapes: &[(usize, String)]| {
        titled(
            &drawing.surfaces[shapes[0].0].object,
            &shapes.iter().map(|(_, shape)| &**shape).collect::<String>(),
        )
    };
    shapes.chunk_by(|a, b| a.0 == b.0).map(group).collect()
}

fn area_at(
    drawing: &Drawing,
    sight: &Sight,
    sample: UVec2,
    scene_from_clip: &Mat4,
    meshes_from_scene: &[glam::Affine3A],
) -> Option<Area> {
    let (depth, seen) = sight.at(sample.as_vec2());
    let (index, face) = seen.map(|(index, face)| (index as usize, face))?;
    let (surface, mesh) = (
        &drawing.surfaces[index],
        &drawing.surfaces[index].posed.mesh,
    );
    let patch = mesh.patch_at(Site::Face(face))?;
    let coats = Some(&surface.paint(patch).coats).filter(|coats| !coats.is_empty())?;
    let clip = ((sample.as_vec2() + 0.5) / sight.size.as_vec2() - 0.5) * vec2(2.0, -2.0);
    let position = scene_from_clip.project_point3(clip.extend(depth));
    let to_eye = (drawing.eye.focus().truncate() - drawing.eye.focus().w * position).normalize();
    let normal = mesh.normal_at(mesh.locate(
        Site::Face(face),
        meshes_from_scene[index].transform_point3(position),
    ));
    let side = mesh
        .topology
        .normal(face)
        .dot(meshes_from_scene[index].transform_vector3(to_eye))
        .signum();
    let normal = side * (surface.posed.scene_from_normal() * normal).normalize_or_zero();
    let tone = |coat: &Coat| {
        let level = if coat.settings.by == Follows::View {
            normal.dot(to_eye).abs()
        } else {
            drawing.lighting.brightness(position, normal)
        };
        ((level - coat.settings.shift) * tones(coat)).min(tones(coat) - 1.0) as u8
    };
    Some((
        index,
        patch,
        std::array::from_fn(|layer| coats.get(layer).map_or(0, tone)),
    ))
}

/// Not premultiplied.
fn color_of(surface: &Surface, &(_, patch, of_coats): &Area) -> Vec4 {
    let own = surface.patches.get(patch).and_then(own_color);
    let over = |under: Vec4, (coat, tone): (&Coat, u8)| {
        let place = if tones(coat) == coat.steps {
            f32::from(tone) / (coat.steps - 1.0)
        } else {
            (f32::from(tone) + 0.5) / tones(coat)
        };
        let pigment = coat.pigment(place, own);
        pigment + under * (1.0 - pigment.w)
    };
    let color = surface
        .paint(patch)
        .coats
        .iter()
        .zip(of_coats)
        .fold(Vec4::ZERO, over);
    (color / color.w.max(f32::EPSILON)).with_w(color.w)
}

/// A texture counts with its mean.
fn own_color(patch: &Patch) -> Option<Vec4> {
    let mean = patch.texture.as_ref().map(|texture| {
        Vec4::from(
            image::imageops::thumbnail(&*texture.picture, 1, 1)[(0, 0)]
                .0
                .map(f32::from),
        ) / 255.0
    });
    [patch.color.map(|Color(color)| color.into()), mean]
        .into_iter()
        .flatten()
        .reduce(|color, texture| color * texture)
}

/// Path data around `samples`, each of which is `scale` points large.
fn outline(samples: &[UVec2], scale: Vec2) -> String {
    let low = samples
        .iter()
        .fold(UVec2::MAX, |low, sample| low.min(*sample));
    let size = samples
        .iter()
        .fold(UVec2::ZERO, |high, sample| high.max(*sample))
        - low
        + 1
        + 2 * MARGIN;
    let mut values = vec![0.0; size.element_product() as usize];
    for (sample, tap) in samples
        .iter()
        .flat_map(|sample| (0..9).map(move |tap| (*sample, uvec2(tap % 3, tap / 3))))
    {
        let at = sample - low + MARGIN + tap - 1;
        values[(at.y * size.x + at.x) as usize] +=
            f64::from((1 + tap.x % 2) * (1 + tap.y % 2)) / 16.0;
    }
    let lines = ContourBuilder::new(size.x as usize, size.y as usize, true)
        .lines(&values, &[0.49])
        .expect("there is a value for each sample");
    let rings = lines
        .iter()
        .flat_map(|line| &line.geometry().0)
        .map(|ring| {
            let points: Vec<Vec2> = ring
                .coords()
                .map(|at| (vec2(at.x as f32, at.y as f32) + low.as_vec2() - MARGIN as f32) * scale)
                .collect();
            path_through(&points, TOLERANCE) + " Z"
        });
    rings.collect::<Vec<_>>().join(" ")
}
