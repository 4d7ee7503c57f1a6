//! Finds the lines that one eye sees, and gives them their patterns.

use std::sync::Arc;

use rayon::prelude::*;

use super::painter::Painter;
use super::state::TrackKey;
use super::styled::{LineStyle, Styled};
use super::{FrameMode, Lines, timed};
use crate::base::diagnostic::Diagnostic;
use crate::engine::camera::Eye;
use crate::engine::coherence::{self, LineObservation, Track, stereo};
use crate::engine::lines::{self, Found, IdImage, Path, Query};
use crate::engine::look::{Contours, LineKind, Visibility};
use crate::engine::mesh::Face;

/// Each track numbers its brush paths within a block of this many ids.
const IDS_PER_TRACK: u64 = 1_000_000_000;

fn key(eye_number: usize, styled: &Styled, style: &LineStyle) -> TrackKey {
    (
        eye_number,
        styled.object.name.clone(),
        style.kind,
        style.is_hidden,
    )
}

fn faces_of(track: &Track) -> impl Iterator<Item = Face> {
    track
        .paths()
        .flat_map(|path| &path.points)
        .filter_map(|point| point.site?.face())
}

impl<'a> Painter<'a> {
    /// In the order of [`Self::styles`].
    fn paths(&self, eye_number: usize, eye: &Eye) -> Vec<Vec<Path>> {
        let reads_ids = |style: &LineStyle| {
            style.settings.weights.visibility == Visibility::IdImage && eye.chart.is_none()
        };
        let ids = self
            .styles()
            .any(|(_, style)| reads_ids(style))
            .then(|| IdImage::new(eye, &self.occluders.objects));
        let (
            Self {
                objects,
                occluders,
                shadows,
                previous,
                ..
            },
            may_guess,
        ) = (
            self,
            matches!(self.duty, FrameMode::Draw | FrameMode::Rehearse),
        );
        let find = |&(object, styles): &(usize, &'a [LineStyle])| {
            let (styled, style) = (&objects[object], &styles[styles.len() - 1]);
            let drawn_over = styled
                .sketches
                .iter()
                .filter(|it| it.style.weight > 0.0)
                .flat_map(|it| &it.laid.lines);
            let covered: Vec<_> = drawn_over.flat_map(|line| line.covered()).collect();
            let pool =
                (may_guess && style.settings.weights.contours == Contours::Stochastic).then(|| {
                    let tracks = styles
                        .iter()
                        .filter_map(|style| previous.tracks.get(&key(eye_number, styled, style)));
                    tracks.flat_map(|track| faces_of(track)).collect::<Vec<_>>()
                });
            let query = Query {
                creases_drawn: styled
                    .lines
                    .iter()
                    .any(|line| line.kind == LineKind::Crease),
                wants_hidden: styles[0].is_hidden,
                detail: styled.detail,
                whole_outline: styled.whole_outline,
                shadows: shadows.get(object).map_or(&[], |curves| curves),
                covered: &covered,
                pool: pool.as_deref(),
                ids: ids.as_ref().filter(|_| reads_ids(style)),
                ..Query::plain(object, style.kind)
            };
            let Found {
                mut visible,
                mut hidden,
            } = lines::find(occluders, eye, query);
            styles.iter().map(move |style| {
                std::mem::take(if style.is_hidden {
                    &mut hidden
                } else {
                    &mut visible
                })
            })
        };
        let kinds = |(object, styled): (usize, &'a Styled)| {
            styled
                .lines
                .chunk_by(|a, b| a.kind == b.kind)
                .map(move |styles| (object, styles))
        };
        objects
            .iter()
            .enumerate()
            .flat_map(kinds)
            .collect::<Vec<_>>()
            .par_iter()
            .flat_map_iter(find)
            .collect()
    }

    /// In the order of [`Self::styles`].
    pub fn lines(&mut self, eye_number: usize, eye: &Eye) -> Vec<Lines> {
        let mut jobs = Vec::new();
        for (styled, style) in self.styles() {
            let previous = self.previous.tracks.get(&key(eye_number, styled, style));
            jobs.push((
                styled,
                style,
                previous,
                self.state.tracks_started * IDS_PER_TRACK,
            ));
            self.state.tracks_started += u64::from(previous.is_none());
        }
        let (mut timings, step, duty) = (self.timings, self.step, self.duty);
        let paths = timed(&mut timings.paths, || self.paths(eye_number, eye));
        // An offline solution is worked out for each eye alone.
        let (follows, tracks) = (
            self.is_shared && eye_number > 0 && !matches!(duty, FrameMode::Survey),
            &self.state.tracks,
        );
        let advanced = jobs.into_par_iter().zip(paths).map(
            |((styled, style, previous, first_id), mut paths)| {
                let (
                    posed,
                    &LineStyle {
                        kind,
                        is_hidden,
                        ref settings,
                        ..
                    },
                ) = (styled.surface.posed.clone(), style);
                let sighting = LineObservation {
                    mesh: &posed.mesh,
                    view: eye.seeing(posed.scene_from_mesh),
                    kind,
                    step,
                };
                let leader = tracks.get(&key(0, styled, style)).filter(|_| follows);
                leader.inspect(|leader| stereo::align(leader, &mut paths, &sighting));
                let track: Arc<Track> = match duty {
                    FrameMode::Follow(cel, _) => cel
                        .patterns(&key(eye_number, styled, style), settings.period)
                        .and_then(|patterns| coherence::given(patterns, paths, &sighting, settings))
                        .ok_or_else(|| {
                            Diagnostic::error(format!(
                                "the solution has other {} lines for {:?}, or another period",
                                kind.setting(),
                                styled.object.name
                            ))
                        })?,
                    _ => coherence::advance(previous, paths, &sighting, settings, first_id),
                };
                let track =
                    leader.map_or_else(|| track.clone(), |leader| stereo::follow(leader, &track));
                let (object, brush, period) = (
                    styled.object.name.clone(),
                    style.brush.clone(),
                    settings.period as f32,
                );
                Ok(Lines {
                    previous: previous.cloned(),
                    object,
                    kind,
                    is_hidden,
                    posed,
                    period,
                    brush,
                    track,
                })
            },
        );
        let lines = timed(&mut timings.coherence, || {
            advanced.collect::<Result<Vec<Lines>, Diagnostic>>()
        });
        let lines = lines
            .map_err(|fault| self.faults.borrow_mut().push(fault))
            .unwrap_or_default();
        let track = |it: &Lines| {
            (
                (eye_number, it.object.clone(), it.kind, it.is_hidden),
                it.track.clone(),
            )
        };
        self.state.tracks.extend(lines.iter().map(track));
        self.timings = timings;
        lines
    }
}
