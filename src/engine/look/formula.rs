//! Formulas: numbers that vary over a shape, such as `sin(x + time)`.
//!
//! A script writes one as a signal of the coordinates. In each frame, all that is the same for every
//! point is worked out once. What is left is evaluated for many points at a time, on any thread.

use rayon::prelude::*;
use wide::f64x4;

use super::operators::{MAX_OPERANDS, OperatorRule};
use super::{Moment, Number, Operator, Signal};

/// The points that one task evaluates. Their values fit a processor's first cache.
const POINTS_PER_TASK: usize = 512;
/// A whole power up to this is taken by multiplying.
const MAX_WHOLE_POWER: f64 = 8.0;

/// A variable that has a value at each point of a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinate {
    X,
    Y,
    Z,
    U,
    V,
}

impl Coordinate {
    pub const POSITION: &[Self] = &[Self::X, Self::Y, Self::Z];

    pub const fn name(self) -> &'static str {
        ["x", "y", "z", "u", "v"][self as usize]
    }
}

/// The coordinates of some points, indexed by [`Coordinate`]. Those that a formula may not use are empty.
pub type FormulaInputs<'a> = [&'a [f64]; 5];

/// A function of the coordinates alone.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    Constant(f64),
    Coordinate(Coordinate),
    Applied(&'static Operator, Box<[Formula]>),
}

impl Formula {
    /// What `number` is at `moment`. A closure that has never worked gives 0.
    pub fn new(number: &Number, moment: Moment) -> Self {
        match number {
            Number::Signal(signal) => Self::of_signal(signal, moment),
            Number::Closure(closure) => Self::Constant(closure.number(moment).unwrap_or(0.0)),
        }
    }

    fn of_signal(signal: &Signal, moment: Moment) -> Self {
        match signal {
            Signal::Coordinate(coordinate) => Self::Coordinate(*coordinate),
            Signal::Applied {
                operator,
                arguments,
                ..
            } if signal.coordinates() != 0 => {
                let operand = |(index, argument)| Self::of_signal(argument, moment.within(index));
                Self::Applied(
                    operator,
                    arguments.iter().enumerate().map(operand).collect(),
                )
            }
            _ => Self::Constant(signal.at(moment)),
        }
    }

    /// About how many simple operations it takes for one point.
    pub fn cost(&self) -> usize {
        let Self::Applied(operator, operands) = self else {
            return 0;
        };
        let own = match operator.name {
            "+" | "-" | "*" | "/" | "min" | "max" | "abs" => 1,
            "fbm" => 100,
            "noise" => 25,
            _ => 8,
        };
        own + operands.iter().map(Self::cost).sum::<usize>()
    }

    /// The value at each of many points, computed on all cores.
    pub fn values_in_parallel(&self, inputs: FormulaInputs) -> Vec<f64> {
        let mut values = vec![0.0; point_count(inputs)];
        let tasks = values.par_chunks_mut(POINTS_PER_TASK).enumerate();
        tasks.for_each(|(task, values)| {
            let start = task * POINTS_PER_TASK;
            let part = inputs.map(|all| all.get(start..start + values.len()).unwrap_or_default());
            values.copy_from_slice(&self.values(part));
        });
        values
    }

    /// The value at each point.
    pub fn values(&self, inputs: FormulaInputs) -> Vec<f64> {
        let (operator, operands) = match self {
            Self::Constant(value) => return vec![*value; point_count(inputs)],
            Self::Coordinate(coordinate) => return inputs[*coordinate as usize].to_vec(),
            Self::Applied(operator, operands) => (operator, &operands[..]),
        };
        // The usual operators have loops of their own, which are compiled to vector instructions.
        match (operator.name, operands) {
            ("+", [a, b]) => combine(a, b, inputs, |a, b| a + b),
            ("-", [a, b]) => combine(a, b, inputs, |a, b| a - b),
            ("*", [a, b]) => combine(a, b, inputs, |a, b| a * b),
            ("/", [a, b]) => combine(a, b, inputs, |a, b| a / b),
            ("min", [a, b]) => combine(a, b, inputs, f64::min),
            ("max", [a, b]) => combine(a, b, inputs, f64::max),
            ("-", [a]) => in_lanes(a.values(inputs), |a| -a),
            ("abs", [a]) => in_lanes(a.values(inputs), f64x4::abs),
            ("sqrt", [a]) => in_lanes(a.values(inputs), f64x4::sqrt),
            ("sin", [a]) => in_lanes(a.values(inputs), f64x4::sin),
            ("cos", [a]) => in_lanes(a.values(inputs), f64x4::cos),
            ("**" | "pow", [a, Self::Constant(power)])
                if (1.0..=MAX_WHOLE_POWER).contains(power) && power.fract() == 0.0 =>
            {
                let raise =
                    |base: f64x4| (1..*power as u32).fold(base, |product, _| product * base);
                in_lanes(a.values(inputs), raise)
            }
            _ => point_by_point(operator, operands, inputs),
        }
    }
}

fn point_count(inputs: FormulaInputs) -> usize {
    inputs.iter().map(|values| values.len()).max().unwrap_or(0)
}

#[inline]
fn combine(
    a: &Formula,
    b: &Formula,
    inputs: FormulaInputs,
    rule: impl Fn(f64, f64) -> f64,
) -> Vec<f64> {
    match (a, b) {
        (Formula::Constant(a), b) => b.values(inputs).into_iter().map(|b| rule(*a, b)).collect(),
        (a, Formula::Constant(b)) => a.values(inputs).into_iter().map(|a| rule(a, *b)).collect(),
        _ => {
            let pairs = a.values(inputs).into_iter().zip(b.values(inputs));
            pairs.map(|(a, b)| rule(a, b)).collect()
        }
    }
}

#[inline]
fn in_lanes(mut values: Vec<f64>, rule: impl Fn(f64x4) -> f64x4) -> Vec<f64> {
    let count = values.len();
    values.resize(count.next_multiple_of(4), 0.0);
    for lanes in values.as_chunks_mut::<4>().0 {
        *lanes = rule(f64x4::from_array(*lanes)).to_array();
    }
    values.truncate(count);
    values
}

fn point_by_point(operator: &Operator, operands: &[Formula], inputs: FormulaInputs) -> Vec<f64> {
    let OperatorRule::Math(rule) = operator.rule else {
        unreachable!("`Signal::apply` gives coordinates only to pure functions");
    };
    let columns: Vec<Vec<f64>> = operands.iter().map(|it| it.values(inputs)).collect();
    let at_point = |point: usize| {
        let mut values = [0.0; MAX_OPERANDS];
        for (value, column) in values.iter_mut().zip(&columns) {
            *value = column[point];
        }
        rule(values)
    };
    (0..point_count(inputs)).map(at_point).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::operators::OPERATORS;
    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded_proptest(50))]

        #[test]
        fn the_vectorized_loops_agree_with_every_operators_own_rule(
            xs in prop::collection::vec(-50.0..50.0, 1..11),
            constant in prop_oneof![-9.0..9.0, (0..10).prop_map(f64::from)],
        ) {
            let ys: Vec<f64> = xs.iter().rev().map(|x| x / 3.0).collect();
            let inputs = [&xs[..], &ys, &[], &[], &[]];
            let [x, y] = [Coordinate::X, Coordinate::Y].map(Formula::Coordinate);
            let constant = Formula::Constant(constant);
            for operator in OPERATORS.iter().filter(|it| matches!(it.rule, OperatorRule::Math(_))) {
                for pair in [[&x, &y], [&x, &constant], [&constant, &y]] {
                    let operands: Box<[Formula]> = pair.into_iter().cycle().take(operator.arguments.len()).cloned().collect();
                    let exact = point_by_point(operator, &operands, inputs);
                    let found = Formula::Applied(operator, operands).values(inputs);
                    prop_assert_eq!(found.len(), exact.len());
                    for (found, exact) in found.into_iter().zip(exact) {
                        let is_same = found == exact || (found.is_nan() && exact.is_nan());
                        prop_assert!(is_same || (found - exact).abs() <= 1e-12 * exact.abs().max(1.0), "{}", operator.name);
                    }
                }
            }
        }
    }
}
