//! Runs the stages that depend on the eye, and gathers the state for the next frame.

use rayon::prelude::*;

use super::styled::{HatchStyle, LineStyle, Styled};
use super::{Lines, State, Timings, timed};
use crate::coherence::{self, Sighting};
use crate::lines::{self, Curve, Found, LineKind, Occluders, Path, Query};
use crate::marks::{self, Hatch, MarkPoint, Showing};
use crate::scene::{Lamp, Lighting, MAX_LAMPS};
use crate::screen::Eye;
use crate::stroke::{self, Bearer, Pen, StrokePoint};

/// Each track numbers its brush paths within a block of this many ids.
const IDS_PER_TRACK: u64 = 1_000_000_000;

pub struct Painter<'a> {
    pub objects: &'a [Styled<'a>],
    pub occluders: Occluders,
    pub lighting: Lighting,
    /// The outlines of the shadows on each object, if any object draws them.
    pub shadows: Vec<Vec<Curve>>,
    pub step: f32,
    pub previous: &'a State,
    pub state: State,
    pub timings: Timings,
}

pub fn shadow_outlines(objects: &[Styled], occluders: &Occluders, lamps: &[Lamp]) -> Vec<Vec<Curve>> {
    if objects.iter().flat_map(|styled| &styled.lines).all(|line| line.kind != LineKind::Shadow) {
        return Vec::new();
    }
    let any_casts = lamps.iter().any(|lamp| lamp.casts_shadows);
    let sources = lamps.iter().filter(|lamp| lamp.casts_shadows == any_casts).map(|lamp| lamp.source);
    lines::shadows::outlines(occluders, &sources.take(MAX_LAMPS).collect::<Vec<_>>())
}

impl<'a> Painter<'a> {
    fn styles(&self) -> impl Iterator<Item = (&'a Styled<'a>, &'a LineStyle)> + use<'a> {
        self.objects.iter().flat_map(|styled| styled.lines.iter().map(move |style| (styled, style)))
    }

    /// In the order of [`Self::styles`].
    fn paths(&self, eye: &Eye) -> Vec<Vec<Path>> {
        let kinds = |(object, styled): (usize, &'a Styled)| {
            styled.lines.chunk_by(|a, b| a.kind == b.kind).map(move |styles| (object, styles))
        };
        let find = |&(object, styles): &(usize, &'a [LineStyle])| {
            let styled = &self.objects[object];
            let query = Query {
                creases_drawn: styled.lines.iter().any(|line| line.kind == LineKind::Crease),
                wants_hidden: styles[0].is_hidden,
                detail: styled.detail,
                whole_outline: styled.whole_outline,
                shadows: self.shadows.get(object).map_or(&[], |curves| curves),
                ..Query::plain(object, styles[0].kind)
            };
            let Found { mut visible, mut hidden } = lines::find(&self.occluders, eye, query);
            styles
                .iter()
                .map(move |style| std::mem::take(if style.is_hidden { &mut hidden } else { &mut visible }))
        };
        self.objects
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
            let previous = self.previous.tracks.get(&(
                eye_number,
                styled.object.name.clone(),
                style.kind,
                style.is_hidden,
            ));
            jobs.push((styled, style, previous, self.state.tracks_started * IDS_PER_TRACK));
            self.state.tracks_started += u64::from(previous.is_none());
        }
        let (mut timings, step) = (self.timings, self.step);
        let paths = timed(&mut timings.paths, || self.paths(eye));
        let advanced = jobs.into_par_iter().zip(paths).map(|((styled, style, previous, first_id), paths)| {
            let (posed, &LineStyle { kind, is_hidden, ref settings, .. }) =
                (styled.surface.posed.clone(), style);
            let sighting =
                Sighting { mesh: &posed.mesh, view: eye.seeing(posed.scene_from_mesh), kind, step };
            let track = coherence::advance(previous, paths, &sighting, settings, first_id);
            Lines {
                object: styled.object.name.clone(),
                kind,
                is_hidden,
                posed,
                period: settings.period as f32,
                track,
            }
        });
        let lines: Vec<Lines> = timed(&mut timings.coherence, || advanced.collect());
        let track = |it: &Lines| ((eye_number, it.object.clone(), it.kind, it.is_hidden), it.track.clone());
        self.state.tracks.extend(lines.iter().map(track));
        self.timings = timings;
        lines
    }

    /// Hatching, sketches, and then the lines layer by layer.
    pub fn strokes(&mut self, lines: &[Lines], eye: &Eye) -> Vec<StrokePoint> {
        let mut batches = Vec::new();
        for styled in self.objects {
            styled.hatchings.iter().for_each(|style| batches.append(&mut self.hatching(styled, style, eye)));
        }
        self.objects.iter().for_each(|styled| batches.append(&mut self.sketches(styled, eye)));
        let styles = lines.iter().zip(self.styles());
        let mut jobs: Vec<_> = styles
            .flat_map(|(lines, (_, style))| style.pens.iter().map(move |pen| (lines, style, pen)))
            .collect();
        jobs.sort_by_key(|(.., pen)| pen.layer);
        let draw = |(Lines { posed, track, .. }, style, pen): (&Lines, &LineStyle, &Pen)| {
            let (view, mut strokes) = (eye.seeing(posed.scene_from_mesh), Vec::new());
            let bearer = Bearer { posed, view, eye, lighting: &self.lighting, tapers: style.settings.tapers };
            track.strands.iter().for_each(|strand| stroke::draw_strand(strand, &bearer, pen, &mut strokes));
            strokes
        };
        timed(&mut self.timings.strokes, || {
            batches.par_extend(jobs.into_par_iter().map(draw));
            batches.concat()
        })
    }

    fn hatching(&mut self, styled: &Styled, style: &HatchStyle, eye: &Eye) -> Vec<Vec<StrokePoint>> {
        let most = |of: fn(&Pen) -> f32| style.pens.iter().map(of).fold(0.0, f32::max);
        let job = Hatch {
            posed: &styled.surface.posed,
            opening: styled.object.opening,
            size: styled.size,
            first_spacing: style.first_spacing,
            brush_reach: most(Pen::reach),
            brush_taper: most(|pen| pen.brush.taper),
            lighting: &self.lighting,
            patches: style.patches.as_deref(),
            hatching: &style.hatching,
            eye,
        };
        let key = (styled.object.name.clone(), style.name.clone());
        let known = self.state.rows.get(&key).or(self.previous.rows.get(&key)).cloned().unwrap_or_default();
        let (batches, rows) = timed(&mut self.timings.hatching, || marks::hatch(&job, &known));
        self.state.rows.insert(key, rows);
        timed(&mut self.timings.strokes, || inked(&batches, &style.pens, eye))
    }

    fn sketches(&mut self, styled: &Styled, eye: &Eye) -> Vec<Vec<StrokePoint>> {
        let (posed, mut strokes) = (&styled.surface.posed, Vec::new());
        for (laid, style, pens) in &styled.sketches {
            let brush_reach = pens.iter().map(Pen::reach).fold(0.0, f32::max);
            let showing = Showing {
                up: styled.object.opening.up(),
                laid,
                style,
                posed,
                eye,
                brush_reach,
                lighting: &self.lighting,
                scene_from_normal: posed.scene_from_normal(),
            };
            let presences = showing.presences(
                &self.previous.presences.get(&laid.sketch.name).cloned().unwrap_or_default(),
                self.step,
            );
            let batches = timed(&mut self.timings.hatching, || showing.marks(&presences));
            strokes.extend(timed(&mut self.timings.strokes, || inked(&batches, pens, eye)));
            self.state.presences.insert(laid.sketch.name.clone(), presences);
        }
        strokes
    }
}

fn inked(batches: &[Vec<MarkPoint>], pens: &[Pen], eye: &Eye) -> Vec<Vec<StrokePoint>> {
    pens.par_iter()
        .flat_map(|pen| batches.par_iter().map(move |marks| stroke::draw_marks(marks, pen, eye)))
        .collect()
}
