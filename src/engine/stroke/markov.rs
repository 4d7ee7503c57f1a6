//! Synthesizes new offset lists from a few examples, with a Markov chain (Kalnins §4.2.2).
//!
//! The states are the points of the examples. From one point, the random walk may go on to the
//! successor of any point whose neighbourhood looks alike. Once the walk is long enough, it takes
//! the likeliest route back to its start, so that the list repeats without a seam.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::offset_list::OffsetPoint;
use crate::base::random;
use crate::engine::look::PointLists;

/// A neighbourhood extends this many points to each side.
const NEIGHBOURHOOD_RADIUS: isize = 3;
/// A point is compared with this many of the points that are nearest to it in offset.
const MAX_CANDIDATES: usize = 200;
/// A point keeps this many of its best jumps.
const MAX_JUMPS: usize = 6;
/// How often, on average, a walk jumps within the length of one example.
const JUMPS_PER_EXAMPLE: f32 = 6.0;
/// How many states are tried as the start.
const START_CANDIDATES: usize = 8;
/// A walk that advances by no more than this many repeats is rejected.
const MIN_WALK_LENGTH: f32 = 0.25;

/// One point of an example.
struct MarkovState {
    /// The point, with `along` made relative to the point before it.
    point: OffsetPoint,
    /// The index of its example.
    example: usize,
    transitions: Vec<WeightedTransition>,
}

#[derive(Clone, Copy)]
struct WeightedTransition {
    to: usize,
    /// Proportional to the probability.
    weight: f32,
}

/// The likeliest route from one state back to the start.
#[derive(Clone, Copy)]
struct ReturnRoute {
    next_state: usize,
    /// The length of the whole route, in repeats.
    length: f32,
}

/// A Markov chain over the points of a brush's example offset lists.
pub struct MarkovModel {
    /// The lists that it was built from, by which a cache finds it again.
    pub examples: PointLists,
    states: Vec<MarkovState>,
    /// The state at which every walk starts and ends.
    start: usize,
    /// For each state, its route back to `start`, if there is one.
    return_routes: Vec<Option<ReturnRoute>>,
}

impl MarkovModel {
    pub fn new(examples: &PointLists) -> Self {
        let mut states = Vec::new();
        for (example, list) in examples.0.iter().enumerate() {
            append_states(example, list, &mut states);
        }
        let mut by_offset: Vec<usize> = (0..states.len()).collect();
        by_offset.sort_by(|&a, &b| states[a].point.offset.total_cmp(&states[b].point.offset));
        let jump_probability =
            (JUMPS_PER_EXAMPLE * examples.0.len() as f32 / states.len() as f32).min(0.5);
        add_transitions(&mut states, &by_offset, jump_probability);

        // A state near the median offset is likely to be reachable from everywhere.
        let (start, return_routes) = by_offset[states.len() / 2..]
            .iter()
            .take(START_CANDIDATES)
            .map(|&start| (start, find_return_routes(&states, start)))
            .max_by_key(|(start, routes)| {
                let lies_on_a_cycle = routes[*start].is_some();
                (lies_on_a_cycle, routes.iter().flatten().count())
            })
            .unwrap_or_default();
        // A walk must not enter a dead end.
        for state in &mut states {
            state
                .transitions
                .retain(|transition| return_routes[transition.to].is_some());
        }
        Self {
            examples: examples.clone(),
            states,
            start,
            return_routes,
        }
    }

    /// Synthesizes one repeat. Returns `None` if the examples have no cycle, or the walk hardly
    /// advances.
    pub(super) fn synthesize(&self, seed: u64) -> Option<Vec<OffsetPoint>> {
        let mut points = Vec::new();
        let mut state = self.start;
        let mut length = 0.0;
        let mut is_returning = false;
        while !(is_returning && state == self.start) {
            let route = self.return_routes[state]?;
            is_returning |= length + route.length >= 1.0 || points.len() > 2 * self.states.len();
            state = if is_returning {
                route.next_state
            } else {
                self.states[state].choose_next(random::unit(seed, points.len() as u64))?
            };
            let point = self.states[state].point;
            length += point.along;
            points.push(OffsetPoint {
                along: length,
                ..point
            });
        }
        // Without this shift, every list would pass through the start state at the same phase.
        let shift = random::unit(seed, u64::MAX);
        for point in &mut points {
            point.along = point.along / length - shift;
        }
        (length > MIN_WALK_LENGTH).then_some(points)
    }
}

impl MarkovState {
    /// Chooses a transition in proportion to its weight, given a `uniform` number from 0 to 1.
    fn choose_next(&self, uniform: f32) -> Option<usize> {
        let weights = self.transitions.iter().map(|transition| transition.weight);
        let mut remaining = uniform * weights.sum::<f32>();
        for transition in &self.transitions {
            remaining -= transition.weight;
            if remaining <= 0.0 {
                return Some(transition.to);
            }
        }
        self.transitions.last().map(|transition| transition.to)
    }
}

/// Appends a state for each point of one example.
fn append_states(example: usize, list: &[Vec<f64>], states: &mut Vec<MarkovState>) {
    let points = OffsetPoint::parse_list(list);
    let Some(last) = points.last() else {
        return;
    };
    // The first point follows the last point of the previous repeat.
    let mut previous_along = last.along - 1.0;
    for &point in &points {
        states.push(MarkovState {
            point: OffsetPoint {
                along: point.along - previous_along,
                ..point
            },
            example,
            transitions: Vec::new(),
        });
        previous_along = point.along;
    }
}

/// The state that is `steps` points after `state`, if that is within the same example.
fn neighbour(states: &[MarkovState], state: usize, steps: isize) -> Option<usize> {
    let other = state.checked_add_signed(steps)?;
    (states.get(other)?.example == states[state].example).then_some(other)
}

/// The mean difference between the neighbourhoods of two states, in points of offset.
///
/// `mean_step` converts differences in pace, pressure and breaks to that unit.
fn neighbourhood_distance(states: &[MarkovState], a: usize, b: usize, mean_step: f32) -> f32 {
    let mut total = 0.0;
    let mut count = 0;
    for steps in -NEIGHBOURHOOD_RADIUS..=NEIGHBOURHOOD_RADIUS {
        let (Some(a), Some(b)) = (neighbour(states, a, steps), neighbour(states, b, steps)) else {
            continue;
        };
        let a = states[a].point;
        let b = states[b].point;
        let pace = (a.along - b.along).abs() / (a.along.abs() + b.along.abs() + f32::EPSILON);
        let pressure = (a.pressure - b.pressure).abs();
        let breaks = f32::from(a.starts_stroke != b.starts_stroke);
        total += (a.offset - b.offset).abs() + mean_step * (pace + pressure + breaks);
        count += 1;
    }
    total / count as f32
}

/// The change in offset between two states.
fn offset_step(states: &[MarkovState], from: usize, to: usize) -> f32 {
    (states[to].point.offset - states[from].point.offset).abs()
}

/// Links each state to its own successor, and to the successors of the states that are most like
/// it.
///
/// No jump changes the offset by more than the largest step within the examples.
fn add_transitions(states: &mut [MarkovState], by_offset: &[usize], jump_probability: f32) {
    /// Keeps the logarithm of every weight finite.
    const MIN_WEIGHT: f32 = 1e-12;
    let example_steps = (0..states.len()).filter_map(|state| {
        let successor = neighbour(states, state, 1)?;
        Some(offset_step(states, state, successor))
    });
    let max_step = example_steps.clone().fold(0.0, f32::max);
    let mean_step = (example_steps.sum::<f32>() / states.len() as f32).max(1e-3);

    for (rank, &state) in by_offset.iter().enumerate() {
        let mut transitions = Vec::new();
        let first_candidate = rank.saturating_sub(MAX_CANDIDATES / 2);
        for &other in by_offset[first_candidate..].iter().take(MAX_CANDIDATES) {
            let is_elsewhere =
                states[other].example != states[state].example || other.abs_diff(state) > 1;
            if is_elsewhere
                && let Some(to) = neighbour(states, other, 1)
                && offset_step(states, state, to) <= max_step
            {
                let distance = neighbourhood_distance(states, state, other, mean_step);
                let weight = (-distance / mean_step).exp().max(MIN_WEIGHT);
                transitions.push(WeightedTransition { to, weight });
            }
        }
        transitions.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        transitions.truncate(MAX_JUMPS);
        if let Some(to) = neighbour(states, state, 1) {
            let weight = 1.0 / jump_probability - 1.0;
            transitions.push(WeightedTransition { to, weight });
        }
        states[state].transitions = transitions;
    }
}

/// Finds each state's likeliest route to `start`, by Dijkstra's algorithm on the reversed chain.
fn find_return_routes(states: &[MarkovState], start: usize) -> Vec<Option<ReturnRoute>> {
    /// A transition costs 1, plus this times its negative log weight if that is positive.
    const IMPROBABILITY_COST: f32 = 8.0;
    // For each state, the states that lead to it, each with its cost.
    let mut incoming: Vec<Vec<(usize, u32)>> = vec![Vec::new(); states.len()];
    for (from, state) in states.iter().enumerate() {
        for transition in &state.transitions {
            let cost = 1 + (-IMPROBABILITY_COST * transition.weight.ln()) as u32;
            incoming[transition.to].push((from, cost));
        }
    }

    let mut routes: Vec<Option<ReturnRoute>> = vec![None; states.len()];
    let mut queue = BinaryHeap::new();
    for &(from, cost) in &incoming[start] {
        queue.push(Reverse((cost, from, start)));
    }
    while let Some(Reverse((cost, state, next_state))) = queue.pop() {
        if routes[state].is_some() {
            continue;
        }
        let length_after_next = match routes[next_state] {
            Some(route) if next_state != start => route.length,
            _ => 0.0,
        };
        routes[state] = Some(ReturnRoute {
            next_state,
            length: states[next_state].point.along + length_after_next,
        });
        for &(from, step_cost) in &incoming[state] {
            queue.push(Reverse((cost + step_cost, from, state)));
        }
    }
    routes
}
