//! What overlays draw with: lines, dots and words at places of the picture, which may be enlarged, and a legend.

use glam::{Vec2, vec2};

use crate::engine::drawing::Drawing;
use crate::engine::lines::Path;
use crate::engine::stroke::{Lettering, Overlay};

pub type Ink = [u8; 4];

/// Okabe and Ito's colours, which most colour-blind people can tell apart.
pub const BLUE: Ink = [0, 114, 178, 255];
pub const SKY: Ink = [86, 180, 233, 255];
pub const GREEN: Ink = [0, 158, 115, 255];
pub const ORANGE: Ink = [230, 159, 0, 255];
pub const RED: Ink = [213, 62, 0, 255];
pub const PURPLE: Ink = [204, 101, 167, 255];
pub const BLACK: Ink = [20, 20, 30, 255];
pub const GREY: Ink = [140, 140, 150, 255];
const PLATE: Ink = [255, 255, 255, 235];
const VEIL: Ink = [255, 255, 255, 150];

/// In points: the height of a capital, of a row of the legend, and the room around things.
const LETTERS: f32 = 15.0;
const ROW: f32 = 34.0;
const GAP: f32 = 12.0;
const MARGIN: f32 = GAP + ROW / 2.0;

/// A colour of its own for each number. Neighbours differ by the golden angle.
pub fn ink_for(number: u64) -> Ink {
    // Ids come in blocks, whose starts must differ too.
    let hue = ((number % 1_000_000_000) as f64 * 137.508 + (number / 1_000_000_000) as f64 * 53.0)
        % 360.0;
    csscolorparser::Color::from_hsla(
        hue as f32,
        0.85,
        [0.42, 0.28, 0.58][(number % 3) as usize],
        1.0,
    )
    .to_rgba8()
}

/// The colour at `share` of the way through `stops`.
pub fn ramp(stops: &[Ink], share: f32) -> Ink {
    let place = share.clamp(0.0, 1.0) * (stops.len() - 1) as f32;
    let i = (place as usize).min(stops.len() - 2);
    std::array::from_fn(|part| {
        (f32::from(stops[i][part])
            + (f32::from(stops[i + 1][part]) - f32::from(stops[i][part])) * (place - i as f32))
            as u8
    })
}

/// From the picture as it was worked out to the picture as it is shown.
#[derive(Clone, Copy)]
pub struct Loupe {
    pub centre: Vec2,
    pub factor: f32,
    pub extent: Vec2,
}

impl Loupe {
    pub fn shown(&self, place: Vec2) -> Vec2 {
        (place - self.centre) * self.factor + self.extent / 2.0
    }

    pub fn source(&self, shown: Vec2) -> Vec2 {
        (shown - self.extent / 2.0) / self.factor + self.centre
    }

    pub fn enlarge(&self, drawing: &mut Drawing) {
        drawing.eye = drawing.eye.magnified(self.centre, self.factor);
        for point in &mut drawing.strokes {
            (point.position, point.radius, point.tilt) = (
                self.shown(point.position),
                point.radius * self.factor,
                point.tilt / self.factor,
            );
        }
    }
}

pub struct Canvas<'a> {
    overlay: Overlay<'a>,
    loupe: Loupe,
    /// Marks grow a little with the enlargement.
    weight: f32,
    labels: Vec<Vec2>,
    /// Each row has a title, and then its colours with their meanings.
    legend: Vec<Vec<(Option<Ink>, String)>>,
}

impl<'a> Canvas<'a> {
    pub fn on(drawing: &'a mut Drawing, loupe: Loupe) -> Self {
        Self {
            overlay: Overlay::on(drawing),
            weight: loupe.factor.powf(0.4),
            labels: Vec::new(),
            legend: Vec::new(),
            loupe,
        }
    }

    /// Pales the picture, so that what comes next stands out.
    pub fn veil(&mut self) {
        let extent = self.loupe.extent;
        self.overlay.line(
            [0.0, 1.0].map(|share| extent * vec2(share, 0.5)),
            extent.y / 2.0 + GAP,
            VEIL,
        );
    }

    pub fn line(&mut self, places: impl IntoIterator<Item = Vec2>, radius: f32, ink: Ink) {
        let loupe = self.loupe;
        self.overlay.line(
            places.into_iter().map(|place| loupe.shown(place)),
            radius * self.weight,
            ink,
        );
    }

    /// A line or a dot that surfaces hide. Each point has its place, its radius and its depth in the buffer.
    pub fn mark(&mut self, points: impl Iterator<Item = (Vec2, f32, f32)>, ink: Ink) {
        let mut points: Vec<_> = points
            .map(|(place, radius, depth)| {
                (
                    self.loupe.shown(place).extend(radius * self.weight),
                    [depth, 0.0],
                )
            })
            .collect();
        if let [(place, depth)] = points[..] {
            points.push((place + 0.01, depth));
        }
        self.overlay.stroke(&points, ink);
    }

    pub fn path(&mut self, path: &Path, radius: f32, ink: Ink) {
        self.line(path.points.iter().map(|point| point.screen), radius, ink);
    }

    /// A stretch of a path, set so many of its widths to the side.
    pub fn band(&mut self, path: &Path, [from, to]: [f32; 2], lane: usize, radius: f32, ink: Ink) {
        let (aside, Some(part)) = (
            2.4 * radius * lane as f32 * self.weight / self.loupe.factor,
            path.part(from, to),
        ) else {
            return;
        };
        self.line(
            part.points
                .iter()
                .zip(&part.arc)
                .map(|(point, &s)| point.screen + aside * part.heading(s, 6.0).perp()),
            radius,
            ink,
        );
    }

    pub fn dot(&mut self, place: Vec2, radius: f32, ink: Ink) {
        self.line([place, place + 0.01], radius, ink);
    }

    /// Across a path, and so far to each side.
    pub fn tick(&mut self, path: &Path, s: f32, reach: f32, ink: Ink) {
        let across = path.heading(s, 3.0).perp() * reach * self.weight / self.loupe.factor;
        self.line(
            [-1.0, 1.0].map(|side| path.at(s).screen + side * across),
            1.2,
            ink,
        );
    }

    pub fn ring(&mut self, place: Vec2, radius: f32, ink: Ink) {
        const SIDES: u8 = 32;
        self.line(
            (0..=SIDES).map(|i| {
                place
                    + radius
                        * Vec2::from_angle(f32::from(i) * std::f32::consts::TAU / f32::from(SIDES))
            }),
            1.2,
            ink,
        );
    }

    /// Words that start at a place in the picture, or under the others that are there.
    pub fn label(&mut self, place: Vec2, words: &str, ink: Ink) {
        let room = vec2(10.0 * LETTERS, ROW - 1.0);
        let mut places =
            (0..).map(|row: u8| self.loupe.shown(place) + vec2(ROW / 2.0, ROW * f32::from(row)));
        let start = places
            .find(|start| {
                !self
                    .labels
                    .iter()
                    .any(|other| (start - other).abs().cmplt(room).all())
            })
            .unwrap_or_default();
        self.labels.push(start);
        self.overlay
            .line([self.loupe.shown(place), start], 1.0, ink);
        self.plate(start, words, ink);
    }

    /// Words at the bottom right.
    pub fn caption(&mut self, words: &str) {
        let width = Lettering::new(words).width * LETTERS;
        self.plate(
            vec2(
                (self.loupe.extent.x - width - ROW).max(ROW),
                self.loupe.extent.y - ROW,
            ),
            words,
            BLACK,
        );
    }

    fn plate(&mut self, start: Vec2, words: &str, ink: Ink) {
        let lettering = Lettering::new(words);
        self.overlay.line(
            [start, start + vec2(lettering.width * LETTERS, 0.0)],
            LETTERS,
            PLATE,
        );
        self.overlay.write(&lettering, start, LETTERS, ink);
    }

    pub fn explain(&mut self, title: &str, entries: &[(Ink, &str)]) {
        let entries = entries
            .iter()
            .map(|&(ink, words)| (Some(ink), words.into()));
        // A row may break after each comma.
        self.legend.push(
            title
                .split_inclusive(", ")
                .map(|words| (None, words.into()))
                .chain(entries)
                .collect(),
        );
    }

    /// Breaks the legend into rows that fit the picture.
    fn legend_rows(&mut self) -> Vec<Vec<Entry>> {
        let mut rows: Vec<Vec<Entry>> = Vec::new();
        for entries in std::mem::take(&mut self.legend) {
            let mut start = f32::MAX;
            for (ink, words) in entries {
                let lettering = Lettering::new(&words);
                let width = LETTERS * (lettering.width + if ink.is_some() { 1.5 } else { 0.0 });
                if start + width > self.loupe.extent.x - MARGIN {
                    rows.push(Vec::new());
                    start = MARGIN;
                }
                let last = rows.len() - 1;
                rows[last].push(Entry {
                    ink,
                    lettering,
                    start,
                    end: start + width,
                });
                start += width + 1.6 * GAP;
            }
        }
        rows
    }

    /// At the bottom left, above `spare` rows.
    pub fn draw_legend(&mut self, spare: usize) {
        for (index, row) in self.legend_rows().iter().rev().enumerate() {
            let y = self.loupe.extent.y - ROW * (index + spare + 1) as f32;
            self.overlay.line(
                [MARGIN, row[row.len() - 1].end].map(|x| vec2(x, y)),
                LETTERS,
                PLATE,
            );
            for Entry {
                ink,
                lettering,
                start,
                end,
            } in row
            {
                if let Some(ink) = *ink {
                    let dot = [0.0, 0.01].map(|x| vec2(start + LETTERS / 2.0 + x, y));
                    self.overlay.line(dot, LETTERS / 2.0, ink);
                }
                self.overlay.write(
                    lettering,
                    vec2(end - lettering.width * LETTERS, y),
                    LETTERS,
                    BLACK,
                );
            }
        }
    }
}

/// Words of the legend, after their colour if they have one, and where they lie in their row.
struct Entry {
    ink: Option<Ink>,
    lettering: Lettering,
    start: f32,
    end: f32,
}
