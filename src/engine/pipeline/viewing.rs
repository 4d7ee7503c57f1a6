//! Poses, styles and lights the scene once, and then works out what each eye sees.

use glam::Vec3;

use super::kit::MaterialBuilder;
use super::painter::{self, Inked, Painter};
use super::{FrameMode, Request, Show, State, Timings, View, screening, shapes, styled, timed};
use crate::engine::camera::Eye;
use crate::engine::display::{EyeArrangement, EyeSetup};
use crate::engine::drawing::media::Pin;
use crate::engine::drawing::{Drawing, PostProcess};
use crate::engine::lighting;
use crate::engine::lighting::Lighting;
use crate::engine::look::{Group, Moment, Screen, Stereo};
use crate::engine::scene::{Occluders, PosedScene};

pub fn views(
    duty: FrameMode,
    show: &Show,
    request: &Request,
    previous: &State,
    moment: Moment,
    finishing: &PostProcess,
) -> (Vec<View>, State, Timings) {
    let (Show { scene, look, .. }, faults, mut timings) = (show, moment.faults, Timings::default());
    let tableau = timed(&mut timings.pose, || {
        PosedScene::new(&scene.actors, look, moment)
    });
    let (
        EyeArrangement {
            judge,
            eyes,
            scene_from_venue,
        },
        misfits,
    ) = show.seating(request, &tableau.cameras, moment);
    faults
        .borrow_mut()
        .extend(misfits.into_iter().map(|misfit| misfit.blamed(look)));
    let (pattern, is_shared) = (
        look.read::<Screen>(None, moment).pattern,
        look.read::<Stereo>(None, moment).fused,
    );
    let lamps = lighting::lamps(look, moment, &judge, &tableau.lights, request.bounds);
    if let Some(warning) = Lighting::over_limit(&lamps) {
        moment.warn(warning);
    }
    let lookers: Vec<Eye> = eyes.iter().map(|&(eye, _)| eye).collect();
    let (posed, shapes) = timed(&mut timings.paths, || {
        shapes::pose(scene, &tableau, request, &lookers, &previous.shapes)
    });

    let mut kit = MaterialBuilder::new(show, moment, &previous.markovs);
    kit.sparseness = request.coarsening().1;
    let objects = timed(&mut timings.pose, || {
        styled::style(posed, show, moment, &judge, &mut kit)
    });
    let occluders = Occluders::new(
        objects
            .iter()
            .map(|styled| (styled.surface.posed.clone(), styled.role)),
    );
    let lighting = timed(&mut timings.pose, || {
        Lighting::new(if duty.draws() { &lamps } else { &[] }, &occluders)
    });
    let shadows = timed(&mut timings.paths, || {
        painter::shadow_outlines(&objects, &occluders, &lamps)
    });
    let ground = kit.ground(Pin::new(
        &judge,
        Vec3::ZERO,
        judge.apparent_radius(Vec3::ZERO, 1.0),
    ));
    let blank = |(eye, seat): (Eye, EyeSetup)| Drawing {
        strokes: Vec::new(),
        world: request.bounds.sphere,
        time: request.time,
        ground: ground.clone(),
        stocks: kit.stocks.clone(),
        media: kit.media.clone(),
        lighting: lighting.clone(),
        params: look
            .defined_names(Group::Param)
            .map(|name| (name.clone(), look.read(Some(name), moment)))
            .collect(),
        surfaces: objects
            .iter()
            .map(|styled| styled.surface.clone())
            .collect(),
        finishing: finishing.clone(),
        seat,
        eye,
    };
    let blanks: Vec<Drawing> = eyes.into_iter().map(blank).collect();

    let (objects, step, tracks_started) = (&objects, request.step, previous.tracks_started);
    let state = State {
        tracks_started,
        shapes,
        markovs: kit.markovs,
        ..State::default()
    };
    let mut painter = Painter {
        objects,
        judge,
        is_shared,
        occluders,
        lighting,
        shadows,
        step,
        faults,
        duty,
        previous,
        timings,
        state,
    };
    let mut views: Vec<View> = blanks
        .into_iter()
        .enumerate()
        .map(|(number, blank)| painter.view(number, blank))
        .collect();
    for View { drawing, .. } in &mut views {
        pattern
            .into_iter()
            .for_each(|pattern| screening::show_pattern(drawing, pattern, scene_from_venue));
        screening::mend(drawing);
        drawing.finishing.caption = duty
            .draws()
            .then(|| show.caption(drawing, moment))
            .flatten();
    }
    (views, painter.state, painter.timings)
}

impl Painter<'_> {
    /// `blank` has all but the strokes.
    fn view(&mut self, eye_number: usize, blank: Drawing) -> View {
        let lines = self.lines(eye_number, &blank.eye);
        let Inked {
            strokes,
            sketches,
            hatching,
        } = self.strokes(&lines, &blank.eye);
        View {
            lines,
            sketches,
            hatching,
            drawing: Drawing { strokes, ..blank },
        }
    }
}
