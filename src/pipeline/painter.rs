//! Runs the stages that depend on the eye, and gathers the state for the next frame.

use std::time::Instant;

use rayon::prelude::*;

use super::styled::{HatchStyle, LineStyle, Sketched, Styled};
use super::{Lines, Spines, State, Timings, timed};
use crate::coherence::{self, Sighting};
use crate::lines::{self, Curve, Found, LineKind, Occluders, Path, Query};
use crate::look::{Group, Hatching, Name, Node};
use crate::marks::{self, Hatch, MarkPoint, Showing, SpreadTone};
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
            let drawn_over =
                styled.sketches.iter().filter(|it| it.style.weight > 0.0).flat_map(|it| &it.laid.lines);
            let covered: Vec<_> = drawn_over.flat_map(|line| line.covered()).collect();
            let query = Query {
                creases_drawn: styled.lines.iter().any(|line| line.kind == LineKind::Crease),
                wants_hidden: styles[0].is_hidden,
                detail: styled.detail,
                whole_outline: styled.whole_outline,
                shadows: self.shadows.get(object).map_or(&[], |curves| curves),
                covered: &covered,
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

    /// Hatching, sketched marks, the lines layer by layer, and then what was drawn over them.
    pub fn strokes(&mut self, lines: &[Lines], eye: &Eye) -> (Vec<StrokePoint>, Vec<Spines>) {
        let (mut batches, mut on_top, mut all_spines) = (Vec::new(), Vec::new(), Vec::new());
        for styled in self.objects {
            styled.hatchings.iter().for_each(|style| batches.append(&mut self.hatching(styled, style, eye)));
        }
        for (object, styled) in self.objects.iter().enumerate() {
            for sketched in &styled.sketches {
                let (mut strokes, spines) = self.sketch(object, sketched, eye);
                if spines.is_on_top { &mut on_top } else { &mut batches }.append(&mut strokes);
                all_spines.push(spines);
            }
        }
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
            batches.append(&mut on_top);
            (batches.concat(), all_spines)
        })
    }

    fn hatch(&mut self, job: &Hatch, key: (Name, Node)) -> Vec<Vec<MarkPoint>> {
        let known = self.state.rows.get(&key).or(self.previous.rows.get(&key)).cloned().unwrap_or_default();
        let (batches, rows) = marks::hatch(job, &known);
        self.state.rows.insert(key, rows);
        batches
    }

    fn hatching(&mut self, styled: &Styled, style: &HatchStyle, eye: &Eye) -> Vec<Vec<StrokePoint>> {
        let (lighting, start) = (self.lighting.clone(), Instant::now());
        let job = Hatch {
            first_spacing: style.first_spacing,
            patches: style.patches.as_deref(),
            ..plain_hatch(styled, &style.hatching, &style.pens, eye, &lighting)
        };
        let batches =
            self.hatch(&job, (styled.object.name.clone(), Node::named(Group::Hatching, &style.name)));
        self.timings.hatching += start.elapsed();
        timed(&mut self.timings.strokes, || inked(&batches, &style.pens, eye))
    }

    fn sketch(&mut self, object: usize, sketched: &Sketched, eye: &Eye) -> (Vec<Vec<StrokePoint>>, Spines) {
        let (Sketched { laid, style, pens, spread, size }, styled) = (sketched, &self.objects[object]);
        let (is_on_top, lighting, start) = (!laid.lines.is_empty(), self.lighting.clone(), Instant::now());
        let batches = match spread {
            _ if is_on_top => laid
                .lines
                .par_iter()
                .map(|line| line.marks(&self.occluders, object, eye, &lighting, style.weight))
                .collect(),
            Some(SpreadTone { opening, hatching, up }) => self.hatch(
                &Hatch {
                    opening: *opening,
                    north: Some(*up),
                    // Strokes overlap at their ends, or the tone would be paler than it was drawn.
                    brush_taper: pens
                        .iter()
                        .map(|pen| pen.brush.taper)
                        .fold(2.0 * hatching.spacing, f32::max),
                    size: *size,
                    ..plain_hatch(styled, hatching, pens, eye, &lighting)
                },
                (styled.object.name.clone(), Node::named(Group::Sketch, &laid.sketch.name)),
            ),
            None => self.levels(styled, sketched, eye),
        };
        let mut strokes = inked(&batches, pens, eye);
        if is_on_top {
            strokes.iter_mut().flatten().for_each(|point| point.depth = 0.0);
        }
        self.timings.sketches += start.elapsed();
        (strokes, Spines { sketch: laid.sketch.clone(), batches, is_on_top })
    }

    fn levels(
        &mut self,
        styled: &Styled,
        Sketched { laid, style, pens, .. }: &Sketched,
        eye: &Eye,
    ) -> Vec<Vec<MarkPoint>> {
        let (posed, name) = (&styled.surface.posed, &laid.sketch.name);
        let showing = Showing {
            up: styled.object.opening.up(),
            brush_reach: pens.iter().map(Pen::reach).fold(0.0, f32::max),
            is_lit: pens.iter().any(Pen::is_lit),
            lighting: &self.lighting,
            scene_from_normal: posed.scene_from_normal(),
            laid,
            style,
            posed,
            eye,
        };
        let presences =
            showing.presences(&self.previous.presences.get(name).cloned().unwrap_or_default(), self.step);
        let batches = showing.marks(&presences);
        self.state.presences.insert(name.clone(), presences);
        batches
    }
}

/// Over the whole object, at a spacing that does not change.
fn plain_hatch<'a>(
    styled: &'a Styled,
    hatching: &'a Hatching,
    pens: &[Pen],
    eye: &'a Eye,
    lighting: &'a Lighting,
) -> Hatch<'a> {
    let most = |of: fn(&Pen) -> f32| pens.iter().map(of).fold(0.0, f32::max);
    Hatch {
        posed: &styled.surface.posed,
        opening: styled.object.opening,
        size: styled.size,
        first_spacing: hatching.spacing,
        brush_reach: most(Pen::reach),
        brush_taper: most(|pen| pen.brush.taper),
        patches: None,
        north: None,
        lighting,
        hatching,
        eye,
    }
}

fn inked(batches: &[Vec<MarkPoint>], pens: &[Pen], eye: &Eye) -> Vec<Vec<StrokePoint>> {
    pens.par_iter()
        .flat_map(|pen| batches.par_iter().map(move |marks| stroke::draw_marks(marks, pen, eye)))
        .collect()
}
