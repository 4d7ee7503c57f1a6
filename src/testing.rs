//! What the unit tests of several modules share: making a show, playing it, and measuring its
//! frames.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec2, Vec3};
use proptest::prelude::{Strategy, any, prop};
use proptest::sample::Index;

use crate::assets::import::test_models;
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::drawing::StrokePoint;
use crate::engine::inspect::{Inspection, Steadiness};
use crate::engine::look::LineKind;
use crate::engine::mesh::Geometry;
use crate::engine::pipeline::{self, EyeView, FrameMode, FrameState, Request, Show, offline};
use crate::export::trace::{self, TracedPath};
use crate::session::{Inputs, Session};

/// The size of the tests' pictures, in pixels.
pub const SIZE: [u32; 2] = [1280, 720];

/// A script for an empty scene, with a plain "pen" on silhouettes. It sets the demo's objects and
/// camera aside.
pub const BARE: &str = r#"all().remove(); blank(); brush("pen").period(60); all().silhouette("pen");
    camera().orbit(20, 15).distance(3.2).fov(35).pan(0, 0);"#;

// Shows and files.

/// A session that has evaluated `files` and then `code`. It panics on an error.
pub fn session(files: &[PathBuf], code: &str) -> Session {
    let mut session = Session::new(Inputs {
        files: files.to_vec(),
        code: vec![code.into()],
    });
    if let Err(errors) = session.start() {
        panic!("{}", errors[0]);
    }
    session
}

/// The show that `code` makes after [`BARE`].
pub fn show(code: &str) -> Arc<Show> {
    session(&[], &format!("{BARE}{code}")).show()
}

/// The show that `code` makes after [`BARE`], with the model at `path` loaded.
pub fn show_model(path: &Path, code: &str) -> Arc<Show> {
    show(&format!("load({path:?}); {code}"))
}

/// A temporary file that holds `content`. `suffix` includes the dot.
pub fn write(suffix: &str, content: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let file = tempfile::Builder::new()
        .prefix("m")
        .suffix(suffix)
        .tempfile()
        .unwrap();
    std::fs::write(file.path(), content).unwrap();
    file
}

/// A temporary OBJ file of `shape`.
pub fn write_obj(shape: &Geometry) -> tempfile::NamedTempFile {
    write(".obj", test_models::obj(shape))
}

/// A file of the corpus. A test that calls this is marked `#[ignore]`, and `./dev test` includes
/// those tests when `INKLOOP_CORPUS` is set.
pub fn corpus(name: &str) -> PathBuf {
    let folder = std::env::var_os("INKLOOP_CORPUS").expect("INKLOOP_CORPUS names the corpus");
    Path::new(&folder).join(name)
}

/// A proptest configuration that tries the same cases on every run.
pub fn seeded_proptest(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(2004),
        failure_persistence: None,
        ..Default::default()
    }
}

// Playing.

/// The first eye's view in each frame of an endless film. It panics if a frame has an error.
pub fn film(show: &Show, fps: f64) -> impl Iterator<Item = EyeView> {
    let mut state = FrameState::default();
    (0..).map(move |number| {
        let request = Request::of_film(show, number, fps, SIZE);
        let mut frame = pipeline::frame(show, &request, &state);
        assert_eq!(frame.errors, []);
        state = frame.state;
        frame.views.remove(0)
    })
}

pub fn first_frame(show: &Show) -> EyeView {
    film(show, 60.0).next().unwrap()
}

/// The first eye's view in each frame of a film whose coherence was solved offline.
pub fn solved(show: &Show, frames: u64, loops: bool) -> Vec<EyeView> {
    let film = offline::Film {
        frames,
        fps: 60.0,
        size: SIZE,
        loops,
    };
    let solution = offline::solve(show, film, &|_| ()).unwrap();
    assert!(!solution.is_open);
    let mut state = FrameState::default();
    let mut views = Vec::new();
    for (number, solved) in (0..).zip(&solution.frames) {
        let request = Request::of_film(show, number, film.fps, SIZE);
        let mut frame =
            pipeline::compute_frame(FrameMode::Follow(solved, true), show, &request, &state);
        assert_eq!(frame.errors, []);
        state = frame.state;
        views.push(frame.views.remove(0));
    }
    views
}

// Measuring.

pub fn inspected(views: impl IntoIterator<Item = EyeView>) -> impl Iterator<Item = Inspection> {
    views
        .into_iter()
        .map(|view| Inspection::new(view.into(), SIZE[1]))
}

/// How much the patterns slide and pop, summed over `views`.
pub fn steadiness(views: impl IntoIterator<Item = EyeView>) -> Steadiness {
    inspected(views).map(|it| it.summary().steadiness).sum()
}

/// The paths of a view as a trace lists them, in pixels.
pub fn traced(view: &EyeView) -> Vec<TracedPath<'_>> {
    trace::paths(view, SIZE[1])
}

/// How many traced paths of a kind a view has.
pub fn count(view: &EyeView, kind: LineKind) -> usize {
    traced(view).iter().filter(|path| path.kind == kind).count()
}

/// A sample of a traced path.
#[derive(Clone, Copy)]
pub struct PathSample {
    /// In pixels.
    pub screen: Vec2,
    pub world: DVec3,
    /// The parameter of the pattern.
    pub t: f64,
    /// The gradient of `t` along the path, per pixel.
    pub slope: Vec2,
}

/// Samples all the paths of a view, `step_px` apart.
pub fn path_samples(view: &EyeView, step_px: f32) -> Vec<PathSample> {
    sample_paths(&traced(view), step_px)
}

/// Samples the visible or the hidden paths of one kind, half a pixel apart.
pub fn path_samples_of(view: &EyeView, kind: LineKind, hidden: bool) -> Vec<PathSample> {
    let mut paths = traced(view);
    paths.retain(|path| path.kind == kind && path.hidden == hidden);
    sample_paths(&paths, 0.5)
}

/// Samples `paths`, `step_px` apart.
pub fn sample_paths(paths: &[TracedPath], step_px: f32) -> Vec<PathSample> {
    let mut samples = Vec::new();
    for path in paths {
        // The distance from the start of the segment to the next sample.
        let mut ahead = step_px / 2.0;
        for i in 1..path.t.len() {
            let from = Vec2::from(path.screen[i - 1]);
            let to = Vec2::from(path.screen[i]);
            let world_from = DVec3::from(path.world[i - 1]);
            let world_to = DVec3::from(path.world[i]);
            let delta_t = path.t[i] - path.t[i - 1];
            let length = from.distance(to);
            while ahead < length {
                let fraction = ahead / length;
                samples.push(PathSample {
                    screen: from.lerp(to, fraction),
                    world: world_from.lerp(world_to, fraction.into()),
                    t: path.t[i - 1] + delta_t * f64::from(fraction),
                    slope: (to - from) * delta_t as f32 / (length * length),
                });
                ahead += step_px;
            }
            ahead -= length;
        }
    }
    samples
}

/// The sample that is nearest to a pixel.
pub fn nearest(samples: &[PathSample], pixel: Vec2) -> &PathSample {
    let distance = |sample: &PathSample| sample.screen.distance_squared(pixel);
    samples
        .iter()
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        .unwrap()
}

pub fn pixels(samples: &[PathSample]) -> Vec<Vec2> {
    samples.iter().map(|sample| sample.screen).collect()
}

/// Positions along all the paths of a view, half a pixel apart.
pub fn drawn_pixels(view: &EyeView) -> Vec<Vec2> {
    pixels(&path_samples(view, 0.5))
}

/// Where a view shows a point of the scene, in pixels.
pub fn pixel_of(view: &EyeView, in_scene: Vec3) -> Vec2 {
    let projected = view
        .drawing
        .eye
        .object_view(Affine3A::IDENTITY)
        .project(in_scene);
    projected.screen * SIZE[1] as f32 / HEIGHT_POINTS
}

/// Where a view shows a point of the world, in pixels.
pub fn pixel_of_world(view: &EyeView, world: DVec3) -> Vec2 {
    pixel_of(view, view.drawing.world.to_unit(world))
}

/// The percentage of `from` that has no point of `to` within `distance_px`.
pub fn percent_farther_than(distance_px: f32, from: &[Vec2], to: &[Vec2]) -> f32 {
    let limit = distance_px * distance_px;
    let is_far = |a: &&Vec2| to.iter().all(|b| a.distance_squared(*b) > limit);
    100.0 * from.iter().filter(is_far).count() as f32 / from.len() as f32
}

/// The strokes of one brush, each without a break.
pub fn strokes_of<'a>(view: &'a EyeView, brush: &str) -> Vec<&'a [StrokePoint]> {
    let drawing = &view.drawing;
    drawing
        .strokes
        .split_inclusive(|point| !point.starts_segment())
        .filter(|stroke| stroke.len() > 1 && *drawing.medium(&stroke[0]).brush == *brush)
        .collect()
}

const AWKWARD_WORDS: &[&str] = &[
    "",
    "-1",
    "0",
    "4294967295",
    "1e308",
    "nan",
    "\n",
    "\\\n",
    "/",
    "\0",
    "é",
    "#",
];

/// `bytes` with some short runs replaced by awkward words.
pub fn damaged(mut bytes: Vec<u8>, mutations: &[(Index, usize, Index)]) -> Vec<u8> {
    for (place, length, word) in mutations {
        let start = place.index(bytes.len() + 1);
        bytes.splice(
            start..(start + length).min(bytes.len()),
            word.get(AWKWARD_WORDS).bytes(),
        );
    }
    bytes
}

/// The changes that [`damaged`] makes: a place, a length and a word.
pub fn mutations() -> impl Strategy<Value = Vec<(Index, usize, Index)>> {
    prop::collection::vec((any::<Index>(), 0..4_usize, any::<Index>()), 1..4)
}
