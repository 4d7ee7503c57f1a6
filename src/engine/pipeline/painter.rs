//! Runs the stages that depend on the eye, and gathers the state for the next frame.

use std::cell::RefCell;
use std::time::Instant;

use rayon::prelude::*;

use super::state::Levels;
use super::styled::{HatchStyle, LineStyle, Sketched, Styled};
use super::{FrameMode, Lines, Spines, State, Timings, timed};
use crate::base::diagnostic::Diagnostic;
use crate::engine::camera::Eye;
use crate::engine::drawing::StrokePoint;
use crate::engine::lighting::{Lamp, Lighting, MAX_LAMPS};
use crate::engine::lines::{self, Curve};
use crate::engine::look::{Group, Hatching, LineKind, Node};
use crate::engine::marks::{self, Hatch, MarkPoint, Showing, SpreadTone};
use crate::engine::scene::Occluders;
use crate::engine::stroke::{self, LineOwner, Pen};

pub struct Painter<'a> {
    pub objects: &'a [Styled<'a>],
    /// Between the eyes. It chooses the levels of detail for both.
    pub judge: Eye,
    /// Whether the second eye takes its patterns from the first.
    pub is_shared: bool,
    pub occluders: Occluders,
    pub lighting: Lighting,
    /// The outlines of the shadows on each object, if any object draws them.
    pub shadows: Vec<Vec<Curve>>,
    pub step: f32,
    pub duty: FrameMode<'a>,
    pub faults: &'a RefCell<Vec<Diagnostic>>,
    pub previous: &'a State,
    pub state: State,
    pub timings: Timings,
}

pub struct Inked {
    pub strokes: Vec<StrokePoint>,
    pub sketches: Vec<Spines>,
    pub hatching: Vec<Vec<MarkPoint>>,
}

pub fn shadow_outlines(
    objects: &[Styled],
    occluders: &Occluders,
    lamps: &[Lamp],
) -> Vec<Vec<Curve>> {
    if objects
        .iter()
        .flat_map(|styled| &styled.lines)
        .all(|line| line.kind != LineKind::Shadow)
    {
        return Vec::new();
    }
    let any_casts = lamps.iter().any(|lamp| lamp.casts_shadows);
    let sources = lamps
        .iter()
        .filter(|lamp| lamp.casts_shadows == any_casts)
        .map(|lamp| lamp.source);
    lines::shadows::outlines(occluders, &sources.take(MAX_LAMPS).collect::<Vec<_>>())
}

impl<'a> Painter<'a> {
    pub(super) fn styles(&self) -> impl Iterator<Item = (&'a Styled<'a>, &'a LineStyle)> + use<'a> {
        self.objects
            .iter()
            .flat_map(|styled| styled.lines.iter().map(move |style| (styled, style)))
    }

    /// Hatching, sketched marks, the lines layer by layer, and then what was drawn over them.
    pub fn strokes(&mut self, lines: &[Lines], eye: &Eye) -> Inked {
        let (mut batches, mut on_top, mut sketches, mut hatching) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for styled in self.objects {
            for style in &styled.hatchings {
                let marks = self.hatching(styled, style, eye);
                batches.extend(timed(&mut self.timings.strokes, || {
                    inked(&marks, &style.pens, eye)
                }));
                hatching.extend(marks);
            }
        }
        for (object, styled) in self.objects.iter().enumerate() {
            for sketched in &styled.sketches {
                let (mut strokes, spines) = self.sketch(object, sketched, eye);
                if spines.is_on_top {
                    &mut on_top
                } else {
                    &mut batches
                }
                .append(&mut strokes);
                sketches.push(spines);
            }
        }
        let styles = lines
            .iter()
            .zip(self.styles())
            .filter(|_| self.duty.draws());
        let mut jobs: Vec<_> = styles
            .flat_map(|(lines, (_, style))| style.pens.iter().map(move |pen| (lines, style, pen)))
            .collect();
        jobs.sort_by_key(|(.., pen)| pen.layer);
        let draw = |(Lines { posed, track, .. }, style, pen): (&Lines, &LineStyle, &Pen)| {
            let (view, mut strokes) = (eye.seeing(posed.scene_from_mesh), Vec::new());
            let bearer = LineOwner {
                posed,
                view,
                eye,
                lighting: &self.lighting,
                tapers: style.settings.tapers,
            };
            track
                .strands
                .iter()
                .for_each(|strand| stroke::draw_strand(strand, &bearer, pen, &mut strokes));
            strokes
        };
        timed(&mut self.timings.strokes, || {
            batches.par_extend(jobs.into_par_iter().map(draw));
            batches.append(&mut on_top);
            Inked {
                strokes: batches.concat(),
                sketches,
                hatching,
            }
        })
    }

    fn levels_before(&self) -> &'a Levels {
        if let FrameMode::Follow(cel, _) = self.duty {
            &cel.levels
        } else {
            &self.previous.levels
        }
    }

    fn hatch(&mut self, job: &Hatch, styled: &Styled, node: Node) -> Vec<Vec<MarkPoint>> {
        let key = format!("{node} on {}", styled.object.name);
        let fineness = job.fineness(self.levels_before().finenesses.get(&key).copied());
        let known = self
            .state
            .rows
            .get(&key)
            .or(self.previous.rows.get(&key))
            .cloned()
            .unwrap_or_default();
        let (batches, rows) = if self.duty.draws() {
            marks::hatch(job, fineness, &known)
        } else {
            (Vec::new(), known)
        };
        self.state.levels.finenesses.insert(key.clone(), fineness);
        self.state.rows.insert(key, rows);
        batches
    }

    fn hatching(&mut self, styled: &Styled, style: &HatchStyle, eye: &Eye) -> Vec<Vec<MarkPoint>> {
        let (lighting, judge, start) = (self.lighting.clone(), self.judge, Instant::now());
        let job = Hatch {
            first_spacing: style.first_spacing,
            patches: style.patches.as_deref(),
            ..plain_hatch(
                styled,
                &style.hatching,
                &style.pens,
                [eye, &judge],
                &lighting,
            )
        };
        let batches = self.hatch(&job, styled, Node::named(Group::Hatching, &style.name));
        self.timings.hatching += start.elapsed();
        batches
    }

    fn sketch(
        &mut self,
        object: usize,
        sketched: &Sketched,
        eye: &Eye,
    ) -> (Vec<Vec<StrokePoint>>, Spines) {
        let (
            Sketched {
                laid,
                style,
                pens,
                spread,
                size,
            },
            styled,
        ) = (sketched, &self.objects[object]);
        let (is_on_top, lighting, start) = (
            !laid.lines.is_empty(),
            self.lighting.clone(),
            Instant::now(),
        );
        let judge = self.judge;
        let batches = match spread {
            _ if is_on_top && !self.duty.draws() => Vec::new(),
            _ if is_on_top => laid
                .lines
                .par_iter()
                .map(|line| line.marks(&self.occluders, object, eye, &lighting, style.weight))
                .collect(),
            Some(SpreadTone {
                opening,
                hatching,
                up,
            }) => self.hatch(
                &Hatch {
                    opening: *opening,
                    north: Some(*up),
                    // Strokes overlap at their ends, or the tone would be paler than it was drawn.
                    brush_taper: pens
                        .iter()
                        .map(|pen| pen.brush.taper)
                        .fold(2.0 * hatching.spacing, f32::max),
                    size: *size,
                    ..plain_hatch(styled, hatching, pens, [eye, &judge], &lighting)
                },
                styled,
                Node::named(Group::Sketch, &laid.sketch.name),
            ),
            None => self.levels(styled, sketched, eye),
        };
        let mut strokes = inked(&batches, pens, eye);
        if is_on_top {
            strokes
                .iter_mut()
                .flatten()
                .for_each(|point| point.depth = 0.0);
        }
        self.timings.sketches += start.elapsed();
        (
            strokes,
            Spines {
                sketch: laid.sketch.clone(),
                batches,
                is_on_top,
            },
        )
    }

    fn levels(
        &mut self,
        styled: &Styled,
        Sketched {
            laid, style, pens, ..
        }: &Sketched,
        eye: &Eye,
    ) -> Vec<Vec<MarkPoint>> {
        let (posed, name) = (
            &styled.surface.posed,
            &format!("{} on {}", laid.sketch.name, styled.object.name),
        );
        let showing = Showing {
            up: styled.object.opening.up(),
            brush_reach: pens.iter().map(Pen::reach).fold(0.0, f32::max),
            is_lit: pens.iter().any(Pen::is_lit),
            judge: &self.judge,
            lighting: &self.lighting,
            scene_from_normal: posed.scene_from_normal(),
            laid,
            style,
            posed,
            eye,
        };
        let presences = showing.presences(
            &self
                .levels_before()
                .presences
                .get(name)
                .cloned()
                .unwrap_or_default(),
            self.step,
        );
        let batches = if self.duty.draws() {
            showing.marks(&presences)
        } else {
            Vec::new()
        };
        self.state.levels.presences.insert(name.clone(), presences);
        batches
    }
}

/// Over the whole object, at a spacing that does not change.
fn plain_hatch<'a>(
    styled: &'a Styled,
    hatching: &'a Hatching,
    pens: &[Pen],
    [eye, judge]: [&'a Eye; 2],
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
        judge,
    }
}

fn inked(batches: &[Vec<MarkPoint>], pens: &[Pen], eye: &Eye) -> Vec<Vec<StrokePoint>> {
    pens.par_iter()
        .flat_map(|pen| {
            batches
                .par_iter()
                .map(move |marks| stroke::draw_marks(marks, pen, eye))
        })
        .collect()
}
