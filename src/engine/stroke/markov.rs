//! New offset lists from a few examples (Kalnins §4.2.2).
//!
//! The states are the examples' points. From one, the walk may go on to the successor of any point
//! whose neighbourhood looks alike. Once it is long enough it takes the likeliest way home, so
//! that the list repeats without a seam.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::figure::Dab;
use crate::base::random;
use crate::engine::look::Lists;

/// Neighbourhoods reach this many points to each side.
const WINDOW: isize = 3;
/// A point is compared with this many of those nearest to it in offset, and keeps so many jumps.
const MOST_COMPARED: usize = 200;
const MOST_JUMPS: usize = 6;
/// How often, on average, a walk leaves its example in the length of one.
const JUMPS_PER_EXAMPLE: f32 = 6.0;
const HOMES_TRIED: usize = 8;

struct State {
    /// Its `along` is the step from the point before.
    dab: Dab,
    example: usize,
    /// The states that may follow, each with its chance.
    next: Vec<(usize, f32)>,
}

pub struct Markov {
    pub examples: Lists,
    states: Vec<State>,
    /// Every walk starts and ends here.
    home: usize,
    /// For each state that has a way home: the next state on it, and its length in repeats.
    homeward: Vec<Option<(usize, f32)>>,
}

impl Markov {
    pub fn new(examples: &Lists) -> Self {
        let mut states: Vec<State> = examples
            .0
            .iter()
            .enumerate()
            .flat_map(|(example, list)| states_of(example, list))
            .collect();
        let mut by_offset: Vec<usize> = (0..states.len()).collect();
        by_offset.sort_by(|&a, &b| states[a].dab.offset.total_cmp(&states[b].dab.offset));
        let jump_chance =
            (JUMPS_PER_EXAMPLE * examples.0.len() as f32 / states.len() as f32).min(0.5);
        for (state, next) in by_offset
            .iter()
            .zip(transitions(&states, &by_offset, jump_chance))
        {
            states[*state].next = next;
        }
        // A home near the usual offset is likely to be reached from everywhere.
        let homes = by_offset[states.len() / 2..]
            .iter()
            .take(HOMES_TRIED)
            .map(|&home| (home, ways_home(&states, home)));
        let reached = |(home, ways): &(usize, Vec<Option<(usize, f32)>>)| {
            (ways[*home].is_some(), ways.iter().flatten().count())
        };
        let (home, homeward) = homes.max_by_key(reached).unwrap_or_default();
        // Dead ends get no chance.
        states
            .iter_mut()
            .for_each(|state| state.next.retain(|&(next, _)| homeward[next].is_some()));
        Self {
            examples: examples.clone(),
            states,
            home,
            homeward,
        }
    }

    /// One repeat. `None` if the examples have no way back to where they were, or do not get ahead.
    pub(super) fn synthesize(&self, seed: u64) -> Option<Vec<Dab>> {
        let (mut dabs, mut state, mut along) = (Vec::new(), self.home, 0.0);
        let mut is_homing = false;
        while !(is_homing && state == self.home) {
            let (homeward, rest) = self.homeward[state]?;
            is_homing |= along + rest >= 1.0 || dabs.len() > 2 * self.states.len();
            state = if is_homing {
                homeward
            } else {
                self.states[state].pick(random::unit(seed, dabs.len() as u64))?
            };
            along += self.states[state].dab.along;
            dabs.push(Dab {
                along,
                ..self.states[state].dab
            });
        }
        // Otherwise every list would be at home at the same place in its repeat.
        let start = random::unit(seed, u64::MAX);
        dabs.iter_mut()
            .for_each(|dab| dab.along = dab.along / along - start);
        (along > 0.25).then_some(dabs)
    }
}

impl State {
    /// `chance` runs from 0 to 1.
    fn pick(&self, chance: f32) -> Option<usize> {
        let mut left = chance * self.next.iter().map(|(_, weight)| weight).sum::<f32>();
        let picked = self.next.iter().find(|(_, weight)| {
            left -= weight;
            left <= 0.0
        });
        picked.or(self.next.last()).map(|&(next, _)| next)
    }
}

fn states_of(example: usize, list: &[Vec<f64>]) -> Vec<State> {
    let dabs = Dab::all_of(list);
    let before = |index: usize| {
        index
            .checked_sub(1)
            .map_or(dabs[dabs.len() - 1].along - 1.0, |index| dabs[index].along)
    };
    let state = |(index, dab): (usize, &Dab)| State {
        dab: Dab {
            along: dab.along - before(index),
            ..*dab
        },
        example,
        next: Vec::new(),
    };
    dabs.iter().enumerate().map(state).collect()
}

/// The point `by` on from `state` in its own example.
fn neighbour(states: &[State], state: usize, by: isize) -> Option<usize> {
    state.checked_add_signed(by).filter(|&other| {
        states
            .get(other)
            .is_some_and(|it| it.example == states[state].example)
    })
}

/// The mean difference between the neighbourhoods of two states, in points of offset.
fn unlikeness(states: &[State], a: usize, b: usize, usual_step: f32) -> f32 {
    let pairs = (-WINDOW..=WINDOW).filter_map(|by| {
        Some((
            states[neighbour(states, a, by)?].dab,
            states[neighbour(states, b, by)?].dab,
        ))
    });
    let difference = |(a, b): (Dab, Dab)| {
        let in_pace = (a.along - b.along).abs() / (a.along.abs() + b.along.abs() + f32::EPSILON);
        (a.offset - b.offset).abs()
            + usual_step
                * (in_pace
                    + (a.pressure - b.pressure).abs()
                    + f32::from(a.is_lifted != b.is_lifted))
    };
    pairs.clone().map(difference).sum::<f32>() / pairs.count() as f32
}

/// In the order of `by_offset`.
fn transitions(states: &[State], by_offset: &[usize], jump_chance: f32) -> Vec<Vec<(usize, f32)>> {
    let step = |from: usize, to: usize| (states[to].dab.offset - states[from].dab.offset).abs();
    let steps =
        (0..states.len()).filter_map(|state| Some(step(state, neighbour(states, state, 1)?)));
    let (largest, usual) = (
        steps.clone().fold(0.0, f32::max),
        (steps.sum::<f32>() / states.len() as f32).max(1e-3),
    );
    let from = |(rank, &state): (usize, &usize)| {
        let near = by_offset[rank.saturating_sub(MOST_COMPARED / 2)..]
            .iter()
            .take(MOST_COMPARED);
        let elsewhere = near.filter(|&&other| {
            states[other].example != states[state].example || other.abs_diff(state) > 1
        });
        let jump = |&other: &usize| {
            let next = neighbour(states, other, 1).filter(|&next| step(state, next) <= largest)?;
            Some((
                next,
                (-unlikeness(states, state, other, usual) / usual)
                    .exp()
                    .max(1e-12),
            ))
        };
        let mut next: Vec<(usize, f32)> = elsewhere.filter_map(jump).collect();
        next.sort_by(|a, b| b.1.total_cmp(&a.1));
        next.truncate(MOST_JUMPS);
        next.extend(neighbour(states, state, 1).map(|onward| (onward, 1.0 / jump_chance - 1.0)));
        next
    };
    by_offset.iter().enumerate().map(from).collect()
}

/// Dijkstra's search, backwards from `home`. A step costs 1, and more if it is unlikely.
fn ways_home(states: &[State], home: usize) -> Vec<Option<(usize, f32)>> {
    let mut arrivals: Vec<Vec<(usize, u32)>> = vec![Vec::new(); states.len()];
    for (from, state) in states.iter().enumerate() {
        state
            .next
            .iter()
            .for_each(|&(to, weight)| arrivals[to].push((from, 1 + (-8.0 * weight.ln()) as u32)));
    }
    let mut ways: Vec<Option<(usize, f32)>> = vec![None; states.len()];
    let mut frontier: BinaryHeap<_> = arrivals[home]
        .iter()
        .map(|&(from, cost)| Reverse((cost, from, home)))
        .collect();
    while let Some(Reverse((cost, state, next))) = frontier.pop() {
        if ways[state].is_none() {
            let rest = ways[next]
                .filter(|_| next != home)
                .map_or(0.0, |(_, rest)| rest);
            ways[state] = Some((next, states[next].dab.along + rest));
            frontier.extend(
                arrivals[state]
                    .iter()
                    .map(|&(from, more)| Reverse((cost + more, from, state))),
            );
        }
    }
    ways
}
