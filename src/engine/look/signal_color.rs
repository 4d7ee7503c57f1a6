//! Colours that are made of signals, such as `hsl(40 * time, 0.6, 0.4)`.

use std::sync::Arc;

use glam::Vec4;

use super::{Closure, Color, Moment, Signal, Value};

/// How the signals of a [`SignalColor`] give its colour.
#[derive(Clone, Copy)]
pub enum ColorRule {
    /// Red, green, blue and alpha, each from 0 to 1.
    Rgb,
    /// The hue in degrees, and then the saturation, the lightness and alpha from 0 to 1.
    Hsl,
    /// The fraction of the way from one colour to the other.
    Mix(Color, Color),
}

/// A colour that changes from moment to moment. It runs no script.
#[derive(Clone)]
pub struct SignalColor {
    pub rule: ColorRule,
    /// Alpha may be left out.
    pub signals: Vec<Signal>,
}

impl SignalColor {
    pub fn at(&self, moment: Moment) -> Color {
        let mut numbers = [1.0; 4];
        for (index, (number, signal)) in numbers.iter_mut().zip(&self.signals).enumerate() {
            let value = signal.at(moment.within(index));
            *number = if value.is_finite() { value } else { 0.0 };
        }
        let fractions = numbers.map(|number| number.clamp(0.0, 1.0) as f32);
        Color(match self.rule {
            ColorRule::Rgb => fractions,
            ColorRule::Hsl => {
                let hue = numbers[0].rem_euclid(360.0) as f32;
                let [_, saturation, lightness, alpha] = fractions;
                csscolorparser::Color::from_hsla(hue, saturation, lightness, alpha).to_array()
            }
            ColorRule::Mix(from, to) => Vec4::from(from.0).lerp(to.0.into(), fractions[0]).into(),
        })
    }
}

impl Closure for SignalColor {
    fn number(&self, _: Moment) -> Option<f64> {
        None
    }

    fn color(&self, moment: Moment) -> Option<Color> {
        Some(self.at(moment))
    }

    fn text(&self) -> String {
        let signals = super::value::comma_separated(&self.signals, Signal::to_string);
        match self.rule {
            ColorRule::Rgb => format!("rgb({signals})"),
            ColorRule::Hsl => format!("hsl({signals})"),
            ColorRule::Mix(from, to) => format!(
                "mix({}, {}, {signals})",
                Value::Color(from),
                Value::Color(to)
            ),
        }
    }

    fn frozen(&self) -> Arc<dyn Closure> {
        Arc::new(self.clone())
    }
}
