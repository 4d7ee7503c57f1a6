//! Places for the copies of an object: along a curve, on a surface, in a flock or in a stream.
//!
//! Nothing here is simulated. Each place is a function of the time, so it is the same in every run, and
//! any frame can be drawn alone.

use std::f64::consts::TAU;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3, FloatExt, Vec3};
use parking_lot::Mutex;

use super::arrange::Arrangeable;
use super::scatter::ScatterSeats;
use super::{ShapeAssets, ShapeBudget, ShapeBuilder, typical_survey};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::random;
use crate::engine::look::{Shape, ShapeOp, gradient_noise};

pub const MAX_PLACES: usize = 4096;
/// The last bird of a flock flies this many seconds behind the first.
const FLOCK_SECONDS: f64 = 4.5;
/// How far a bird keeps from the leader's path, and how far it wanders, as fractions of the flock's size.
const FLOCK_SPREAD: f64 = 0.3;
const FLOCK_WANDER: f64 = 0.3;
/// How far birds lean into a turn, for each unit of acceleration in a flock of size 1.
const BANKING: f64 = 2.5;
/// A particle grows in, and shrinks away, over this fraction of its life.
const FADING_LIFE: f64 = 0.12;
/// The step of time, or of age, over which a direction is measured.
const DIRECTION_STEP: f64 = 1e-3;

/// The transform of each place.
#[derive(Clone, Default)]
struct PlaceList(Vec<DAffine3>);

impl Arrangeable for PlaceList {
    fn move_by(&mut self, transform: DAffine3) {
        for place in &mut self.0 {
            *place = transform * *place;
        }
    }

    fn join(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn size(&self) -> usize {
        self.0.len()
    }
}

/// Works out the places of one object, once for all its copies.
pub struct PlaceMaker {
    assets: Arc<ShapeAssets>,
    /// The seats of each `scatter`, in the order of the calls. They are chosen once.
    seats: Vec<Arc<ScatterSeats>>,
    /// The places at which the copies are measured. None is scaled.
    typical: Arc<[DAffine3]>,
    /// Where the places were in each survey.
    pub surveyed_positions: Vec<DVec3>,
    /// A cache of the latest places that could be made, and the shape that they were made for.
    latest: Mutex<(Shape, Arc<[DAffine3]>)>,
}

impl PlaceMaker {
    /// `surveys` has the shape at time 0, and at some later times if it moves.
    pub fn new(surveys: &[Shape], assets: Arc<ShapeAssets>) -> Result<Self> {
        let mut seats = Vec::new();
        let mut lists = vec![make(&surveys[0], &assets, &mut seats)?];
        let count = lists[0].len();
        if count == 0 {
            return Err(Diagnostic::error(
                "there are no places here, and there must be at least one copy",
            ));
        }
        let later = surveys[1..]
            .iter()
            .filter_map(|shape| make(shape, &assets, &mut seats).ok());
        lists.extend(later.filter(|list| list.len() == count));

        let reach = |list: &Vec<DAffine3>| {
            list.iter()
                .map(|it| it.translation.length())
                .fold(0.0, f64::max)
        };
        let typical = &lists[typical_survey(&lists.iter().map(reach).collect::<Vec<_>>())];
        let unscaled = |place: &DAffine3| match place.matrix3.determinant().abs().cbrt() {
            scale if scale.is_normal() => {
                DAffine3::from_mat3_translation(place.matrix3 / scale, place.translation)
            }
            _ => DAffine3::from_translation(place.translation),
        };
        Ok(Self {
            assets,
            seats,
            typical: typical.iter().map(unscaled).collect(),
            surveyed_positions: lists
                .iter()
                .flatten()
                .map(|place| place.translation)
                .collect(),
            latest: Mutex::new((surveys[0].clone(), lists.swap_remove(0).into())),
        })
    }

    pub fn count(&self) -> usize {
        self.typical.len()
    }

    /// The place of the copy with this `index`, or with no `shape` its typical place. If the shape cannot be
    /// made, `report` gets the error and the copy stays where it last was.
    pub fn place(
        &self,
        shape: Option<&Shape>,
        index: usize,
        report: impl FnOnce(Diagnostic),
    ) -> DAffine3 {
        let Some(shape) = shape else {
            return self.typical[index];
        };
        // The lock is not held during the work, which waits for other threads.
        let (known, mut places) = self.latest.lock().clone();
        if known != *shape {
            match make(shape, &self.assets, &mut self.seats.clone()) {
                Ok(made) => places = made.into(),
                Err(error) => report(error),
            }
            *self.latest.lock() = (shape.clone(), places.clone());
        }
        places.get(index).copied().unwrap_or(DAffine3::ZERO)
    }
}

/// The places that `shape` gives. `seats` gets those of each `scatter` that it lacks.
fn make(
    shape: &Shape,
    assets: &ShapeAssets,
    seats: &mut Vec<Arc<ScatterSeats>>,
) -> Result<Vec<DAffine3>> {
    let budget = ShapeBudget::new(shape);
    let mut walk = PlaceWalk {
        seats,
        scatter_count: 0,
    };
    let PlaceList(mut places) = walk.places(ShapeBuilder::new(assets, &budget), shape)?;
    for place in places.iter_mut().filter(|place| !place.is_finite()) {
        *place = DAffine3::ZERO;
    }
    Ok(places)
}

/// One walk through a tree of calls.
struct PlaceWalk<'s> {
    seats: &'s mut Vec<Arc<ScatterSeats>>,
    scatter_count: usize,
}

impl PlaceWalk<'_> {
    fn places<'a>(&mut self, builder: ShapeBuilder<'a>, shape: &'a Shape) -> Result<PlaceList> {
        let (builder, shape) = builder.with_options_of(shape)?;
        let places = match shape.call.op {
            ShapeOp::Along => builder.places_along(shape)?,
            ShapeOp::Tips => builder.tips(shape)?,
            ShapeOp::Flock => flock(shape)?,
            ShapeOp::Stream => builder.stream(shape)?,
            ShapeOp::Scatter => {
                let mesh = builder.mesh(shape.part())?;
                if self.scatter_count == self.seats.len() {
                    self.seats
                        .push(ScatterSeats::new(&mesh, shape.count(1, 1, MAX_PLACES)?).into());
                }
                self.scatter_count += 1;
                self.seats[self.scatter_count - 1].places_on(&mesh, shape.number(2)?)
            }
            _ => return builder.arrange(shape, &mut |builder, part| self.places(builder, part)),
        };
        builder.budget.spend(places.len())?;
        Ok(PlaceList(places))
    }
}

/// The place at `position` whose +Z is `ahead`, and whose +Y is as near to `up` as that allows.
fn heading(position: DVec3, ahead: DVec3, up: DVec3) -> DAffine3 {
    let ahead = ahead.normalize_or(DVec3::Z);
    let right = up.cross(ahead).normalize_or(ahead.any_orthonormal_vector());
    DAffine3::from_mat3_translation(DMat3::from_cols(right, ahead.cross(right), ahead), position)
}

impl<'a> ShapeBuilder<'a> {
    fn places_along(self, shape: &'a Shape) -> Result<Vec<DAffine3>> {
        let count = shape.count(1, 1, MAX_PLACES)?;
        let shift = shape.number(2)?;
        let strands = self.strands(shape.part())?.0;
        // The arc length, the position and the tangent of each point. A gap between strands has no length.
        let mut points: Vec<(f64, DVec3, DVec3)> = Vec::new();
        let mut length = 0.0;
        for strand in &strands {
            let mut previous = strand.points[0].position;
            for (point, tangent) in strand.points.iter().zip(strand.tangents()) {
                length += previous.distance(point.position);
                previous = point.position;
                points.push((length, point.position, tangent));
            }
        }
        if points.len() < 2 {
            return Ok(vec![DAffine3::ZERO; count]);
        }
        // Places that stand still on an open curve include both its ends.
        let wraps = shift != 0.0 || strands.iter().all(|strand| strand.is_closed);
        let place = |index: usize| {
            let fraction = if wraps {
                (index as f64 / count as f64 + shift).rem_euclid(1.0)
            } else {
                index as f64 / (count - 1).max(1) as f64
            };
            let next = points
                .partition_point(|&(arc, ..)| arc < fraction * length)
                .clamp(1, points.len() - 1);
            let (start, from, leaving) = points[next - 1];
            let (end, to, arriving) = points[next];
            let within = (fraction * length - start) / (end - start).max(f64::MIN_POSITIVE);
            heading(
                from.lerp(to, within),
                leaving.lerp(arriving, within),
                DVec3::Y,
            )
        };
        Ok((0..count).map(place).collect())
    }

    fn tips(self, shape: &'a Shape) -> Result<Vec<DAffine3>> {
        let mut places = Vec::new();
        for strand in self.strands(shape.part())?.0 {
            let last = strand.points.len() - 1;
            let rotation = DQuat::from_rotation_arc(DVec3::Y, strand.tangents()[last]);
            let scale = DVec3::splat(strand.tip_scale);
            places.push(DAffine3::from_scale_rotation_translation(
                scale,
                rotation,
                strand.points[last].position,
            ));
        }
        Ok(places)
    }

    fn stream(self, shape: &Shape) -> Result<Vec<DAffine3>> {
        let count = shape.count(0, 1, MAX_PLACES)?;
        let phase = shape.number(4)?;
        let lives = (0..count).map(|index| phase + index as f64 / count as f64);
        let ages: Vec<f64> = lives.clone().map(|life| life.rem_euclid(1.0)).collect();
        let older: Vec<f64> = ages.iter().map(|age| age + DIRECTION_STEP).collect();
        // A particle gets a new random number for each of its lives.
        let own_number =
            |(index, life): (u64, f64)| f64::from(random::unit(index, life.floor() as i64 as u64));
        let numbers: Vec<f64> = (0..).zip(lives).map(own_number).collect();
        let positions =
            self.evaluate_vectors(shape.formulas(1), [&[], &[], &[], &ages, &numbers])?;
        let ahead = self.evaluate_vectors(shape.formulas(1), [&[], &[], &[], &older, &numbers])?;
        let place = |index: usize| {
            let scale = ages[index]
                .min(1.0 - ages[index])
                .smoothstep(0.0, FADING_LIFE);
            heading(positions[index], ahead[index] - positions[index], DVec3::Y)
                * DAffine3::from_scale(DVec3::splat(scale))
        };
        Ok((0..count).map(place).collect())
    }
}

/// Each bird follows one wheeling path, with a delay of its own, and wanders beside it.
fn flock(shape: &Shape) -> Result<Vec<DAffine3>> {
    let count = shape.count(0, 1, MAX_PLACES)?;
    let size = shape.number(1)?;
    let phase = shape.number(2)?;
    let place = |bird: u64| {
        let position_at = |seconds: f64| bird_position(bird, seconds);
        let [before, now, after] =
            [-1.0, 0.0, 1.0].map(|side| position_at(phase + side * DIRECTION_STEP));
        let acceleration = (before + after - 2.0 * now) / DIRECTION_STEP.powi(2);
        heading(
            size * now,
            after - before,
            DVec3::Y + BANKING * acceleration.with_y(0.0),
        )
    };
    Ok((0..count as u64).map(place).collect())
}

/// Where a bird is, in a flock that keeps within about 1 of the origin.
fn bird_position(bird: u64, seconds: f64) -> DVec3 {
    let own_seconds = seconds - FLOCK_SECONDS * f64::from(random::unit(bird, 0));
    // The leader circles, while its radius and its height swing at rates that never line up.
    let (sine, cosine) = (TAU * own_seconds / 13.0).sin_cos();
    let radius = 0.6 + 0.15 * (0.83 * own_seconds).sin();
    let leader = DVec3::new(
        radius * sine,
        0.22 * (0.71 * own_seconds).sin(),
        radius * cosine,
    );

    let seat = Vec3::from([1, 2, 3].map(|salt| random::signed(bird, salt))).as_dvec3();
    // Neighbours wander alike, so the flock folds and stretches as one body.
    let drift =
        |axis: f64| gradient_noise(0.6 * seat + DVec3::new(0.2 * own_seconds, 7.0 * axis, 0.0));
    let wander = DVec3::new(drift(0.0), drift(1.0), drift(2.0));
    leader
        + FLOCK_SPREAD * seat * DVec3::new(1.0, 0.6, 1.0) / seat.length().max(1.0)
        + FLOCK_WANDER * wander
}
