//! Turns parameterized paths and marks into strokes (Kalnins §3.1), and holds a frame's `Drawing`.

mod pen;
mod profile;
mod spline;

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3};

pub use pen::{Pen, StrokePoint};

use crate::coherence::{BrushPath, Strand};
use crate::lines::Posed;
use crate::look::{Basecoat, Color, Name, Page};
use crate::marks::MarkPoint;
use crate::mesh::{Finish, Mesh, Sphere, shapes};
use crate::scene::LitFrom;
use crate::scene::asset::Patch;
use crate::screen::{Eye, Lens};
use pen::Station;
use spline::Spline;

/// Points between the stations of a line.
const STATION_STEP: f32 = 3.0;
/// Where two brush paths meet, their wiggles fade into each other over this many points on each side.
const SEAM_BLEND: f32 = 16.0;

/// An object as the rasterizer draws it. With no basecoat it still hides the marks behind it.
#[derive(Clone)]
pub struct Surface {
    pub posed: Posed,
    pub basecoat: Option<Basecoat>,
    pub color: Color,
    pub shade: Color,
    pub bands: f32,
    /// The share of the patches' own colours in `color`.
    pub tint: f32,
    pub patches: Arc<[Patch]>,
    /// The colours that take the place of all that on patches of these names.
    pub recolors: Arc<[(Name, Color)]>,
}

/// Everything that one eye sees in one frame, ready to be rasterized.
pub struct Drawing {
    pub eye: Eye,
    /// What the scene's unit sphere stands for in the world.
    pub world: Sphere,
    pub time: f64,
    pub page: Page,
    pub light: LitFrom,
    pub surfaces: Vec<Surface>,
    /// In the order of drawing.
    pub strokes: Vec<StrokePoint>,
}

impl Drawing {
    /// The least drawing that has a plain surface, a mirrored one and a stroke in view.
    pub fn specimen() -> Self {
        let mesh = Mesh::new(shapes::generate("cube").unwrap_or_default(), Finish::default());
        let (mesh, color) = (Arc::new(mesh), Color([1.0; 4]));
        let surface = |mirror: f32| {
            let scene_from_mesh = Affine3A::from_translation(Vec3::new(mirror, 0.0, -5.0))
                * Affine3A::from_scale(Vec3::splat(mirror));
            Surface {
                posed: Posed { mesh: mesh.clone(), scene_from_mesh },
                basecoat: None,
                color,
                shade: color,
                bands: 2.0,
                tint: 0.0,
                patches: Arc::default(),
                recolors: Arc::default(),
            }
        };
        let point = |position: Vec2| StrokePoint {
            position,
            radius: 100.0,
            medium: [1; 4],
            ..bytemuck::Zeroable::zeroed()
        };
        Self {
            eye: Eye::new(Affine3A::IDENTITY, Lens::Perspective { fov: 45.0 }, 1.0, 1.0, 10.0),
            world: Sphere::UNIT,
            time: 0.0,
            page: Page { background: color, paper: None },
            light: LitFrom::default(),
            surfaces: [1.0, -1.0].map(surface).into(),
            strokes: vec![point(Vec2::ZERO), StrokePoint { medium: [0; 4], ..point(Vec2::splat(500.0)) }],
        }
    }
}

/// One stroke along the whole of a visible path, however many brush paths cover it.
pub fn draw_strand(strand: &Strand, pen: &Pen, strokes: &mut Vec<StrokePoint>) {
    let spline = Spline::through(&strand.path);
    let mut stations: Vec<Station> = Vec::new();
    for (index, brush_path) in strand.brush_paths.iter().enumerate() {
        // The station at a seam serves both sides: it ends one pattern and starts the next.
        let arriving = stations.pop().map(|station| station.phases[0]);
        let first = stations.len();
        for (s, screen) in spline.stations(brush_path.from, brush_path.to, STATION_STEP) {
            let (t, slope) = brush_path.at(s);
            let phase = t / f64::from(pen.brush.period);
            let hand = blended_hand(strand, index, s, pen);
            stations.push(Station {
                screen,
                depth: 0.0,
                tilt: 0.0,
                phases: [phase; 2],
                // A pattern that is squeezed onto a small loop would otherwise turn into spikes.
                offset: hand.x * (pen.rate / slope.abs().max(pen.rate / 2.0) * 1.5).min(1.0) as f32,
                weight: hand.y * pen::taper_shape(strand.fullness(s, pen.brush.taper)),
            });
        }
        stations[first].phases[0] = arriving.unwrap_or(stations[first].phases[0]);
    }
    if strand.path.closed {
        start_where_straightest(&mut stations);
    }
    pen.draw(&stations, strand.path.closed, strokes);
}

/// Overlaps are not seen across the start of a closed stroke, so it should not start in a corner.
fn start_where_straightest(stations: &mut Vec<Station>) {
    const REACH: usize = 12;
    let Some(last) = stations.pop() else { return };
    stations[0].phases[0] = last.phases[0];
    let count = stations.len();
    let chord = |i: usize| stations[i].screen.distance(stations[(i + 2 * REACH) % count].screen);
    let straightest = (0..count).max_by(|&a, &b| chord(a).total_cmp(&chord(b))).unwrap_or_default();
    stations.rotate_left((straightest + REACH) % count);
    stations.push(stations[0]);
}

/// The offset and the swell at `s`, on brush path `index`.
fn blended_hand(strand: &Strand, index: usize, s: f32, pen: &Pen) -> Vec2 {
    let all = &strand.brush_paths;
    let hand = |brush_path: &BrushPath, s: f32| pen.hand(brush_path.at(s).0);
    let own = &all[index];
    let (from_start, to_end) = (s - own.from, own.to - s);
    let blend = 0.5 * (1.0 - from_start.min(to_end) / SEAM_BLEND.min(own.length() / 2.0));
    let wraps = strand.path.closed && !own.is_loop;
    let neighbour = match from_start < to_end {
        _ if blend <= 0.0 => None,
        true if index > 0 || wraps => {
            Some(&all[(index + all.len() - 1) % all.len()]).map(|before| hand(before, before.to + from_start))
        }
        false if index + 1 < all.len() || wraps => {
            Some(&all[(index + 1) % all.len()]).map(|after| hand(after, after.from - to_end))
        }
        _ => None,
    };
    neighbour.map_or(hand(own, s), |other| hand(own, s).lerp(other, blend))
}

pub fn draw_marks(marks: &[MarkPoint], pen: &Pen, eye: &Eye) -> Vec<StrokePoint> {
    let (mut strokes, mut stations) = (Vec::with_capacity(marks.len()), Vec::new());
    for stroke in marks.split_inclusive(|mark| mark.is_last) {
        let length: f32 = stroke.windows(2).map(|pair| pair[0].screen.distance(pair[1].screen)).sum();
        // A stroke too short for both tapers still reaches its full width, and so its tone.
        let taper = pen.brush.taper.min(length / 3.0);
        let (mut arc, mut last) = (0.0, stroke[0].screen);
        stations.clear();
        stations.extend(stroke.iter().map(|mark| {
            arc += std::mem::replace(&mut last, mark.screen).distance(mark.screen);
            let fullness = if taper > 0.0 { (arc.min(length - arc) / taper).clamp(0.0, 1.0) } else { 1.0 };
            let hand = pen.hand(mark.t.into());
            let offset = mark.offset + hand.x;
            Station {
                screen: mark.screen,
                depth: eye.buffer_depth(mark.depth + offset * mark.tilt),
                tilt: eye.buffer_depth_per_unit(mark.depth) * mark.tilt,
                phases: [(mark.t / pen.brush.period).into(); 2],
                offset,
                weight: mark.weight * hand.y * pen::taper_shape(fullness),
            }
        }));
        pen.draw(&stations, false, &mut strokes);
    }
    strokes
}
