//! The places of copies.

use std::cell::RefCell;

use glam::{DAffine3, DVec3};

use crate::engine::look::Moment;
use crate::engine::scene::PosedScene;
use crate::testing::show;

/// The transforms of the copies of a unit ball at these places.
fn copies(places: &str, time: f64) -> Vec<DAffine3> {
    let show = show(&format!(
        "add(\"s\", ball(1).resolution(8)).places({places})"
    ));
    let errors = RefCell::default();
    let posed = PosedScene::new(&show.scene, &show.look, Moment::new(time, &errors));
    assert_eq!(errors.take(), []);
    let poses = posed.poses.iter().map(|parts| &parts[0]);
    poses
        .filter(|it| it.is_shown)
        .map(|it| it.world_from_mesh)
        .collect()
}

#[test]
fn copies_along_a_circle_are_evenly_spaced_and_face_along_it() {
    let copies = copies(
        "along(curve(5 * cos(2 * PI() * u * u), 5 * sin(2 * PI() * u * u), 0), 8)",
        0.0,
    );
    assert_eq!(copies.len(), 8);
    for (index, copy) in copies.iter().enumerate() {
        let (sine, cosine) = (index as f64 * std::f64::consts::TAU / 8.0).sin_cos();
        let outwards = DVec3::new(cosine, sine, 0.0);
        assert!(
            copy.translation.distance(5.0 * outwards) < 0.05,
            "{index}: {}",
            copy.translation
        );
        assert!(copy.z_axis.normalize().dot(DVec3::Z.cross(outwards)) > 0.99);
    }
}

#[test]
fn scattered_copies_stand_on_their_surface_and_cover_it() {
    let copies = copies("scatter(ball(10), 200)", 0.0);
    assert_eq!(copies.len(), 200);
    for copy in &copies {
        assert!((copy.translation.length() - 10.0).abs() < 0.1);
        assert!(copy.y_axis.normalize().dot(copy.translation.normalize()) > 0.99);
    }
    let mean = copies.iter().map(|it| it.translation).sum::<DVec3>() / 200.0;
    assert!(mean.length() < 1.5, "{mean}");
}

#[test]
fn a_flock_is_the_same_on_every_run_and_flies_head_first() {
    let [now, again, later] = [3.0, 3.0, 3.01].map(|time| copies("flock(40, 30)", time));
    assert_eq!(now.len(), 40);
    assert_eq!(now, again);
    for (now, later) in now.iter().zip(&later) {
        let heading = (later.translation - now.translation).normalize();
        assert!(now.z_axis.normalize().dot(heading) > 0.95);
    }
}

#[test]
fn the_particles_of_a_stream_follow_their_formulas() {
    let copies = copies("stream(30, 10 * u, 100 * u * u, v)", 0.4);
    assert!(copies.len() > 25);
    for at in copies.iter().map(|it| it.translation) {
        assert!(
            (at.y - at.x * at.x).abs() < 0.05 && (-0.05..1.05).contains(&at.z),
            "{at}"
        );
    }
}
