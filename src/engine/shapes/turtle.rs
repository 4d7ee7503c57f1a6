//! L-systems, and the turtle that draws them (Prusinkiewicz and Lindenmayer, 1990).
//!
//! | Letter | The turtle |
//! | --- | --- |
//! | `F`, `G` | Draws one step. It starts at the origin, heading up. |
//! | `f` | Takes one step without drawing. |
//! | `+` `-`, `&` `^`, `/` `\` or `>` `<` | Turns, pitches and rolls by the angle, each way. |
//! | <code>\|</code> | Turns round. |
//! | `'` | Shortens its steps. |
//! | `[` `]` | Starts a branch, and goes back to where that started. |
//!
//! Other letters only stand for what the rules replace them by.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use glam::{DQuat, DVec3};

use super::ShapeBuilder;
use super::curves::{Strand, StrandPoint, Strands};
use crate::base::diagnostic::Result;
use crate::base::random;
use crate::engine::look::Shape;

const MAX_GENERATIONS: usize = 32;
const MAX_LETTERS: usize = 1_000_000;
/// The length of the longest way from the root to a tip.
const LENGTH: f64 = 2.0;
const SHORTENING: f64 = 0.75;
/// The thinnest twig, as a fraction of the trunk.
const MIN_GIRTH: f64 = 0.06;

/// The end of one step.
struct TurtleNode {
    position: DVec3,
    /// The node at which the step started, if it was drawn. It comes before this one.
    parent: Option<usize>,
    /// How far the turtle has come from the root.
    distance: f64,
}

#[derive(Clone, Copy)]
struct TurtleState {
    node: usize,
    /// It heads along its own +Y.
    rotation: DQuat,
    step: f64,
}

/// Applies the `rules` to every letter, so many times. `None` if the result gets too long.
fn rewrite(axiom: &str, rules: &BTreeMap<char, String>, generations: usize) -> Option<String> {
    let mut word = axiom.to_owned();
    for _ in 0..generations {
        let mut next = String::new();
        for letter in word.chars() {
            match rules.get(&letter) {
                Some(replacement) => next += replacement,
                None => next.push(letter),
            }
            if next.len() > MAX_LETTERS {
                return None;
            }
        }
        word = next;
    }
    Some(word)
}

/// The steps that `word` takes. `None` if it has a `]` without a `[`.
fn walk(word: &str, degrees: f64, wobble_degrees: f64) -> Option<Vec<TurtleNode>> {
    let mut nodes = vec![TurtleNode {
        position: DVec3::ZERO,
        parent: None,
        distance: 0.0,
    }];
    let mut turtle = TurtleState {
        node: 0,
        rotation: DQuat::IDENTITY,
        step: 1.0,
    };
    let mut saved = Vec::new();
    for (index, letter) in (0..).zip(word.chars()) {
        let radians = (degrees + wobble_degrees * f64::from(random::signed(index, 0))).to_radians();
        match letter {
            'F' | 'G' | 'f' => {
                let from = &nodes[turtle.node];
                nodes.push(TurtleNode {
                    position: from.position + turtle.step * (turtle.rotation * DVec3::Y),
                    parent: (letter != 'f').then_some(turtle.node),
                    distance: from.distance + turtle.step,
                });
                turtle.node = nodes.len() - 1;
            }
            '+' => turtle.rotation *= DQuat::from_rotation_z(radians),
            '-' => turtle.rotation *= DQuat::from_rotation_z(-radians),
            '&' => turtle.rotation *= DQuat::from_rotation_x(radians),
            '^' => turtle.rotation *= DQuat::from_rotation_x(-radians),
            '/' | '>' => turtle.rotation *= DQuat::from_rotation_y(radians),
            '\\' | '<' => turtle.rotation *= DQuat::from_rotation_y(-radians),
            '|' => turtle.rotation *= DQuat::from_rotation_z(PI),
            '\'' => turtle.step *= SHORTENING,
            '[' => saved.push(turtle),
            ']' => turtle = saved.pop()?,
            _ => {}
        }
    }
    Some(nodes)
}

/// Joins the steps into strands. At a fork, the branch that carries the most tips goes on as one strand.
fn into_strands(nodes: &[TurtleNode]) -> Strands {
    let mut tip_counts = vec![0_u32; nodes.len()];
    let mut main_child: Vec<Option<usize>> = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate().rev() {
        tip_counts[index] = tip_counts[index].max(1);
        if let Some(parent) = node.parent {
            tip_counts[parent] += tip_counts[index];
            if main_child[parent].is_none_or(|other| tip_counts[index] >= tip_counts[other]) {
                main_child[parent] = Some(index);
            }
        }
    }
    let longest = nodes
        .iter()
        .map(|node| node.distance)
        .fold(f64::MIN_POSITIVE, f64::max);
    let most_tips = f64::from(tip_counts.iter().copied().max().unwrap_or(1));
    // Leonardo's rule: a branch has the cross-section of all its twigs together.
    let girth_at = |node: usize| {
        (f64::from(tip_counts[node]) / most_tips)
            .sqrt()
            .max(MIN_GIRTH)
    };
    let point = |node: usize, girth: f64| StrandPoint {
        position: nodes[node].position * LENGTH / longest,
        along: nodes[node].distance / longest,
        girth,
    };

    let mut strands = Vec::new();
    for (first, node) in nodes.iter().enumerate() {
        let Some(fork) = node.parent else {
            continue;
        };
        if nodes[fork].parent.is_some() && main_child[fork] == Some(first) {
            continue;
        }
        let onwards = std::iter::successors(Some(first), |&node| main_child[node]);
        let mut points = vec![point(fork, girth_at(first))];
        points.extend(onwards.map(|node| point(node, girth_at(node))));
        strands.push(Strand {
            points,
            is_closed: false,
            is_branch: true,
            tip_scale: 1.0,
        });
    }
    Strands(strands)
}

impl ShapeBuilder<'_> {
    pub(super) fn turtle(self, shape: &Shape) -> Result<Strands> {
        let generations = shape.count(2, 0, MAX_GENERATIONS)?;
        let word = rewrite(shape.text(0), shape.rules(1), generations).ok_or_else(|| {
            shape.error_in(
                2,
                format!("the rules may make at most {MAX_LETTERS} letters"),
            )
        })?;
        self.budget.spend(word.len() / 2)?;
        let nodes = walk(&word, shape.number(3)?, shape.number(4)?)
            .ok_or_else(|| shape.error_in(1, "there is a `]` without a `[`".into()))?;
        Ok(into_strands(&nodes))
    }
}
