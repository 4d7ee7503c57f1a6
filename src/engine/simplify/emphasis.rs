//! Emphasis: how much detail a place in the scene gets.
//!
//! It is 1 by default. Below that, the lesser lines drop out and the rest get lighter, until nothing
//! is left at 0. Above it, lines are simplified less, and at 2 not at all.

use glam::{FloatExt, Vec3};

use crate::engine::look::Focus;
use crate::engine::mesh::Sphere;

/// Around a point of focus, detail has fallen to its least at this many radii.
const FALLOFF_RADII: f32 = 3.0;
/// The radius of a focus on a position, if none is set, in the scene's radii.
const DEFAULT_RADIUS: f32 = 0.2;
/// As emphasis falls to 0, lines drop out up to this rank, each over this range of ranks.
const MAX_DROPPED_RANK: f32 = 0.75;
const DROP_RANGE: f32 = 0.25;
/// Near an emphasis of 0, the lines that are left have these fractions of their width and alpha.
const LEAST_WIDTH: f32 = 0.4;
const LEAST_ALPHA: f32 = 0.35;
/// Below this emphasis, those lines fade out too.
const FADE_OUT_EMPHASIS: f32 = 0.15;

/// Detail that falls off with the distance from a position. Lengths are in the scene's radii.
#[derive(Clone, Copy)]
struct Falloff {
    centre: Vec3,
    /// The distances at which detail starts to fall, and at which it has fallen to its least.
    range: [f32; 2],
}

/// The emphasis that the settings of `focus()` give each place in the scene.
#[derive(Default)]
pub struct FocusField {
    falloffs: Vec<Falloff>,
    rest: f32,
}

impl FocusField {
    /// `subject` is the sphere in the world around what the focus is `on`. `world` is the
    /// sphere that the scene's unit sphere stands for.
    pub fn new(settings: &Focus, subject: Option<Sphere>, eye: Vec3, world: Sphere) -> Self {
        let in_scene = |length: f64| (length / world.radius) as f32;
        let at_position = |position| (world.to_unit(position), DEFAULT_RADIUS);
        let subject = subject.map(|it| (world.to_unit(it.centre), in_scene(it.radius)));
        let mut falloffs = Vec::new();
        if let Some((centre, own_radius)) = subject.or(settings.position.map(at_position)) {
            let radius = settings.radius.map_or(own_radius, in_scene);
            let range = [radius, FALLOFF_RADII * radius];
            falloffs.push(Falloff { centre, range });
        }
        if let Some(far) = settings.far {
            let near = settings.near.unwrap_or(far / f64::from(FALLOFF_RADII));
            let range = [near.min(far), far].map(in_scene);
            falloffs.push(Falloff { centre: eye, range });
        }
        Self {
            falloffs,
            rest: settings.rest,
        }
    }

    /// Whether the emphasis is 1 everywhere.
    pub fn is_even(&self) -> bool {
        self.falloffs.is_empty()
    }

    #[inline]
    pub fn emphasis_at(&self, position: Vec3) -> f32 {
        let mut fallen: f32 = 0.0;
        for &Falloff {
            centre,
            range: [start, end],
        } in &self.falloffs
        {
            let fraction = (position.distance(centre) - start) / (end - start).max(f32::EPSILON);
            fallen = fallen.max(fraction.smoothstep(0.0, 1.0));
        }
        1.0.lerp(self.rest, fallen)
    }
}

/// The factors on the ink and on the alpha of a line of this rank.
#[inline]
pub fn line_factors(emphasis: f32, rank: f32) -> [f32; 2] {
    if emphasis >= 1.0 {
        return [1.0; 2];
    }
    let threshold = MAX_DROPPED_RANK * (1.0 - emphasis);
    let kept = rank.smoothstep(threshold - DROP_RANGE, threshold);
    let fade = (emphasis / FADE_OUT_EMPHASIS).min(1.0);
    [
        kept * LEAST_WIDTH.lerp(1.0, emphasis),
        fade * LEAST_ALPHA.lerp(1.0, emphasis),
    ]
}
