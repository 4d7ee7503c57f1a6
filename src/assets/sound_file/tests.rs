use std::f64::consts::TAU;

use super::*;
use crate::base::random;
use crate::engine::look::Feeds;

/// `sound` is given the time of each sample.
pub fn wav(rate: u32, seconds: f64, sound: impl Fn(f64) -> f64) -> tempfile::NamedTempFile {
    let file = crate::testing::write(".wav", "");
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: rate,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut writer = hound::WavWriter::create(file.path(), spec).unwrap();
    (0..(seconds * f64::from(rate)) as u32).for_each(|i| {
        writer
            .write_sample((32767.0 * sound(f64::from(i) / f64::from(rate))) as i16)
            .unwrap()
    });
    file
}

fn feeds(track: &SoundTrack, seconds: f64, gain: Option<f32>) -> Feeds {
    let mut feeds = Feeds::new();
    track.levels_at(seconds).write_feeds(gain, &mut feeds);
    feeds
}

#[test]
fn the_onsets_of_a_click_track_come_within_30_ms() {
    const APART: f64 = 60.0 / 128.0;
    let hiss = |time: f64| f64::from(random::signed(1, (time * 1e6) as u64));
    let mut worst = 0.0_f64;
    for (rate, loudness, backing) in [
        (44_100, 0.8, 0.0),
        (48_000, 0.05, 0.0),
        (22_050, 0.6, 0.15),
        (96_000, 0.6, 0.15),
    ] {
        let click = |since: f64| {
            if since < 0.0 {
                0.0
            } else {
                (TAU * 1500.0 * since).sin() * (-since / 0.004).exp()
            }
        };
        let file = wav(rate, 10.0, |time| {
            loudness * click((time - 0.5) % APART)
                + backing * ((TAU * 110.0 * time).sin() + 0.05 * hiss(time))
        });
        let track = read_sound(file.path()).unwrap();
        let onset = |millisecond: u32| feeds(&track, f64::from(millisecond) / 1e3, None)["onset"];
        let found: Vec<u32> = (300..9999)
            .filter(|&at| onset(at) > onset(at - 1))
            .collect();
        assert_eq!(found.len(), 21, "{rate}: {found:?}");
        worst = (0..)
            .zip(found)
            .map(|(i, at)| (f64::from(at) - 1e3 * (0.5 + f64::from(i) * APART)).abs())
            .fold(worst, f64::max);
    }
    println!("onsets come within {worst:.1} ms");
    assert!(worst + 1e3 / 60.0 < 30.0, "with the wait for a frame");
}

#[test]
fn a_tone_is_in_its_band_and_the_gain_follows_its_loudness() {
    for (hertz, name, band) in [
        (100.0, "bass", "band(2)"),
        (1000.0, "mid", "band(8)"),
        (6000.0, "treble", "band(13)"),
    ] {
        let file = wav(
            44_100,
            41.0,
            |time| if time < 1.0 { 0.8 } else { 0.04 } * (TAU * hertz * time).sin(),
        );
        let track = read_sound(file.path()).unwrap();
        let (loud, fixed) = (feeds(&track, 0.9, None), feeds(&track, 0.9, Some(1.0)));
        assert!(
            loud[name] > 0.9 && loud[band] > 0.9 && (fixed["level"] - 0.8).abs() < 0.02,
            "{fixed:?}"
        );
        assert!(
            ["bass", "mid", "treble"]
                .iter()
                .all(|&other| other == name || fixed[other] < 0.02)
        );
        assert!(
            feeds(&track, 2.0, None)["level"] < 0.1 && feeds(&track, 40.0, None)["level"] > 0.9
        );
    }
}

#[test]
fn what_is_no_sound_is_refused_by_name() {
    let message = read_sound(crate::testing::write(".wav", "RIFF and so on").path())
        .err()
        .unwrap()
        .to_string();
    assert!(
        message.contains(".wav: error: cannot read the sound"),
        "{message}"
    );
}
