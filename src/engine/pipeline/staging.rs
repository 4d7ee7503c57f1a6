//! What a performance adds to a frame: the beat, glides and dissolves, effects, and the code for the audience.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use glam::vec2;
use serde::{Deserialize, Serialize};

use super::{Frame, FrameMode, Request, Show, State};
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::drawing::{Drawing, PostProcess};
use crate::engine::look::{self, Clock, Effects, Group, LONGEST_TRAIL, Look, Moment, Node, Value};
use crate::engine::stroke::{Lettering, Overlay};

/// How a show takes over from the last one. All are in beats.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Transition {
    pub beat: f64,
    pub glide: f64,
    pub dissolve: f64,
}

impl Transition {
    /// It comes after every beat, so it also ends the glides and the dissolve that were under way.
    pub const CUT: Self = Self {
        beat: f64::MAX,
        glide: 0.0,
        dissolve: 0.0,
    };
}

/// The show that another is dissolving from.
#[derive(Clone)]
pub struct Fade {
    old: Arc<Show>,
    beats: Range<f64>,
}

/// For each level of coarseness: the halvings of the picture's area, and what the spacing of hatching is multiplied by.
pub const COARSENESSES: [(u8, f32); 5] = [(0, 1.0), (1, 1.0), (2, 1.0), (2, 2.0), (3, 2.0)];

impl Show {
    /// What is played when `next` takes over.
    pub fn followed_by(
        self: &Arc<Self>,
        next: &Arc<Self>,
        Transition {
            beat,
            glide,
            dissolve,
        }: Transition,
    ) -> Arc<Self> {
        let going_on = self.fade.clone().filter(|fade| fade.beats.end > beat);
        let fade = if dissolve > 0.0 {
            // At most three looks are drawn at once.
            let fade = going_on.map(|fade| Fade {
                old: Arc::new(Self {
                    fade: None,
                    ..Self::clone(&fade.old)
                }),
                ..fade
            });
            Some(Fade {
                old: Arc::new(Self {
                    fade,
                    ..Self::clone(self)
                }),
                beats: beat..beat + dissolve,
            })
        } else {
            going_on
        };
        let glides = glide > 0.0 || self.look.is_gliding(beat);
        if fade.is_none() && !glides {
            return next.clone();
        }
        let look = if glides {
            next.look.gliding_from(&self.look, beat..beat + glide)
        } else {
            next.look.clone()
        };
        Arc::new(Self {
            look,
            fade,
            ..Self::clone(next)
        })
    }

    /// How many seconds before a frame can still show in it.
    pub fn run_in(&self) -> f64 {
        match &self
            .look
            .setting(&Node::defaults(Group::Effects).key("trail"))
            .value
        {
            Value::Numbers(only) => only[0].as_constant().unwrap_or(LONGEST_TRAIL),
            _ => LONGEST_TRAIL,
        }
    }

    /// The tempo is read at the usual beat, since it cannot depend on its own.
    pub fn clock(&self, request: &Request, moment: Moment) -> Clock {
        let read = |param: &str| {
            self.look
                .read_one(&Node::defaults(Group::Stage).key(param), moment)
        };
        let (tempo, meter): (f64, f64) = (read("tempo"), read("meter"));
        let (beat, tempo) = request
            .beat
            .unwrap_or_else(|| (moment.within_name("beat").travelled(tempo / 60.0), tempo));
        Clock {
            time: request.time,
            beat,
            tempo,
            meter: meter.round(),
        }
    }

    pub(super) fn finishing(&self, request: &Request, moment: Moment, frame: u64) -> PostProcess {
        thread_local! {
            static NONE: Effects = Look::new(&[]).expect("no layer is at fault").read(None, Moment::new(0.0, &RefCell::default()));
        }
        PostProcess {
            effects: Some(self.look.read(None, moment))
                .filter(|effects| NONE.with(|none| effects != none)),
            coarseness: request.coarsening().0,
            darkness: request.darkness,
            step: request.step,
            frame,
            ..PostProcess::default()
        }
    }

    /// The latest code, on bars at the bottom left. On a dome it is near the middle, since the corners do not show.
    pub(super) fn caption(&self, drawing: &Drawing, moment: Moment) -> Option<Arc<Drawing>> {
        const LETTERS: f32 = 17.0;
        const LEADING: f32 = 2.2 * LETTERS;
        if !self
            .look
            .read_one::<bool>(&Node::defaults(Group::Stage).key("code"), moment)
        {
            return None;
        }
        let (extent, margin) = (
            drawing.eye.extent,
            if drawing.eye.chart.is_some() {
                0.22 * HEIGHT_POINTS
            } else {
                45.0
            },
        );
        let mut glass = Drawing::glass(extent.x / extent.y);
        let mut overlay = Overlay::on(&mut glass);
        for (row, line) in self.code.iter().rev().enumerate() {
            let (lettering, start) = (
                Lettering::new(line),
                vec2(margin, extent.y - margin - LEADING * row as f32),
            );
            let height = LETTERS
                .min((extent.x - 2.0 * margin) / lettering.width)
                .max(0.6 * LETTERS);
            overlay.line(
                [start, start + vec2(height * lettering.width, 0.0)],
                0.47 * LEADING,
                [20, 20, 26, 215],
            );
            overlay.write(
                &lettering,
                start,
                height,
                if row == 0 {
                    [255, 222, 130, 255]
                } else {
                    [235, 235, 235, 255]
                },
            );
        }
        Some(glass.into())
    }

    /// Draws the old look too, with its own lines and patterns, for as long as it shows.
    pub(super) fn dissolve(
        &self,
        frame: &mut Frame,
        duty: FrameMode,
        request: &Request,
        previous: &State,
    ) {
        let Some(Fade { old, beats }) = self
            .fade
            .as_ref()
            .filter(|fade| fade.beats.end > frame.clock.beat)
        else {
            return;
        };
        let before = previous
            .fading
            .as_ref()
            .filter(|(start, _)| *start == beats.start)
            .map_or(previous, |(_, state)| state);
        let (faded, share) = (
            super::work(duty, old, request, before),
            1.0 - look::progress(beats, frame.clock.beat),
        );
        for (view, old) in frame.views.iter_mut().zip(faded.views) {
            // Pictures for screens of different shapes cannot be mixed.
            let fits = old
                .drawing
                .eye
                .extent
                .abs_diff_eq(view.drawing.eye.extent, 0.5);
            view.drawing.finishing.fading = fits.then(|| (old.drawing.into(), share as f32));
        }
        frame.state.fading = Some((beats.start, faded.state.into()));
    }
}
