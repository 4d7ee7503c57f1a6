//! What the unit tests of several modules share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DVec3, Vec2};

use crate::assets::import::specimens;
use crate::engine::drawing::StrokePoint;
use crate::engine::inspect::{Inspection, Steadiness};
use crate::engine::look::LineKind;
use crate::engine::mesh::Geometry;
use crate::engine::pipeline::{self, FrameMode, Request, Show, State, View, offline};
use crate::export::trace::{self, TracedPath};
use crate::session::{Inputs, Session};

pub const SIZE: [u32; 2] = [1280, 720];

/// A bare scene, with a plain "pen" on silhouettes. The demo's objects and camera are set aside.
pub const BARE: &str = r#"all().remove(); blank(); brush("pen").period(60); all().silhouette("pen");
    camera().orbit(20, 15).distance(3.2).fov(35).pan(0, 0);"#;

pub fn session(files: &[PathBuf], code: &str) -> Session {
    let mut session = Session::new(Inputs {
        files: files.to_vec(),
        code: vec![code.into()],
    });
    session
        .start()
        .map_err(|errors| errors[0].to_string())
        .unwrap();
    session
}

pub fn show(code: &str) -> Arc<Show> {
    session(&[], &format!("{BARE}{code}")).show()
}

pub fn show_model(path: &Path, code: &str) -> Arc<Show> {
    show(&format!("load({path:?}); {code}"))
}

/// A temporary file. `ending` includes the dot.
pub fn write(ending: &str, content: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let file = tempfile::Builder::new()
        .prefix("m")
        .suffix(ending)
        .tempfile()
        .unwrap();
    std::fs::write(file.path(), content).unwrap();
    file
}

pub fn write_obj(shape: &Geometry) -> tempfile::NamedTempFile {
    write(".obj", specimens::obj(shape))
}

/// A file of the corpus. A test that calls this is marked `#[ignore]`, and `./dev test` includes
/// those tests when `INKLOOP_CORPUS` is set.
pub fn corpus(name: &str) -> PathBuf {
    let folder = std::env::var_os("INKLOOP_CORPUS").expect("INKLOOP_CORPUS names the corpus");
    Path::new(&folder).join(name)
}

/// The frames of a film, without end.
pub fn film(show: &Show, fps: f64) -> impl Iterator<Item = View> {
    let mut state = State::default();
    (0..).map(move |number| {
        let mut frame = pipeline::frame(show, &Request::of_film(show, number, fps, SIZE), &state);
        assert_eq!(frame.faults, []);
        state = frame.state;
        frame.views.remove(0)
    })
}

/// The frames of a film that was solved offline.
pub fn solved(show: &Show, frames: u64, loops: bool) -> Vec<View> {
    let solution = offline::solve(
        show,
        offline::Film {
            frames,
            fps: 60.0,
            size: SIZE,
            loops,
        },
        &|_| (),
    )
    .unwrap();
    assert!(!solution.is_open);
    let mut state = State::default();
    let view = |(number, cel): (u64, &offline::SolvedFrame)| {
        let mut frame = pipeline::work(
            FrameMode::Follow(cel, true),
            show,
            &Request::of_film(show, number, 60.0, SIZE),
            &state,
        );
        assert_eq!(frame.faults, []);
        state = frame.state;
        frame.views.remove(0)
    };
    (0..).zip(&solution.cels).map(view).collect()
}

pub fn inspected(views: impl IntoIterator<Item = View>) -> impl Iterator<Item = Inspection> {
    views
        .into_iter()
        .map(|view| Inspection::new(view.into(), SIZE[1]))
}

pub fn steadiness(views: impl IntoIterator<Item = View>) -> Steadiness {
    inspected(views).map(|it| it.reading().steadiness).sum()
}

pub fn first_frame(show: &Show) -> View {
    film(show, 60.0).next().unwrap()
}

pub fn traced(view: &View) -> Vec<TracedPath<'_>> {
    trace::paths(view, SIZE[1])
}

/// A place on a traced path, in pixels.
#[derive(Clone, Copy)]
pub struct Spot {
    pub screen: Vec2,
    pub world: DVec3,
    pub t: f64,
    /// dt per pixel, along the path.
    pub slope: Vec2,
}

/// The paths of a view, sampled evenly about `step` pixels apart.
pub fn spots(view: &View, step: f32) -> Vec<Spot> {
    spots_on(&traced(view), step)
}

pub fn spots_on(paths: &[TracedPath], step: f32) -> Vec<Spot> {
    let mut spots = Vec::new();
    for path in paths {
        let mut ahead = step / 2.0;
        for i in 1..path.t.len() {
            let (from, to, rise) = (
                Vec2::from(path.screen[i - 1]),
                Vec2::from(path.screen[i]),
                path.t[i] - path.t[i - 1],
            );
            let length = from.distance(to);
            while ahead < length {
                let share = ahead / length;
                let world = DVec3::from(path.world[i - 1]).lerp(path.world[i].into(), share.into());
                let slope = (to - from) * rise as f32 / (length * length);
                spots.push(Spot {
                    screen: from.lerp(to, share),
                    world,
                    t: path.t[i - 1] + rise * f64::from(share),
                    slope,
                });
                ahead += step;
            }
            ahead -= length;
        }
    }
    spots
}

pub fn nearest(spots: &[Spot], screen: Vec2) -> &Spot {
    spots
        .iter()
        .min_by(|a, b| {
            a.screen
                .distance_squared(screen)
                .total_cmp(&b.screen.distance_squared(screen))
        })
        .unwrap()
}

/// Where a view shows a point of the scene, in pixels.
pub fn pixel_of(view: &View, in_scene: glam::Vec3) -> Vec2 {
    let seen = view
        .drawing
        .eye
        .seeing(glam::Affine3A::IDENTITY)
        .project(in_scene);
    seen.screen * SIZE[1] as f32 / crate::engine::camera::HEIGHT_POINTS
}

pub fn count(view: &View, kind: LineKind) -> usize {
    traced(view).iter().filter(|path| path.kind == kind).count()
}

pub fn spots_of(view: &View, kind: LineKind, hidden: bool) -> Vec<Spot> {
    let mut paths = traced(view);
    paths.retain(|path| path.kind == kind && path.hidden == hidden);
    spots_on(&paths, 0.5)
}

pub fn pixels(spots: &[Spot]) -> Vec<Vec2> {
    spots.iter().map(|spot| spot.screen).collect()
}

/// Where a view shows a point of the world, in pixels.
pub fn pixel_of_world(view: &View, world: DVec3) -> Vec2 {
    pixel_of(view, view.drawing.world.fitted(world))
}

/// The strokes of one brush, each without a break.
pub fn strokes_of<'a>(view: &'a View, brush: &str) -> Vec<&'a [StrokePoint]> {
    let strokes = view
        .drawing
        .strokes
        .split_inclusive(|point| !point.starts_segment());
    strokes
        .filter(|stroke| stroke.len() > 1 && *view.drawing.medium(&stroke[0]).brush == *brush)
        .collect()
}

pub fn drawn_pixels(view: &View) -> Vec<Vec2> {
    pixels(&spots(view, 0.5))
}

pub fn percent_farther_than(pixels: f32, from: &[Vec2], to: &[Vec2]) -> f32 {
    let is_far = |a: &&Vec2| to.iter().all(|b| a.distance_squared(*b) > pixels * pixels);
    100.0 * from.iter().filter(is_far).count() as f32 / from.len() as f32
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2004);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
