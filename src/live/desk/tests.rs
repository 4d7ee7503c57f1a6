use std::time::Duration;

use super::*;
use crate::live::metronome::Metronome;
use crate::testing::show;

fn read(reader: &mut midi::Reader, bytes: &[[u8; 3]]) -> (Feeds, Vec<Trigger>, Option<Name>) {
    let (mut news, mut triggers) = Default::default();
    let moved = reader.read(bytes.iter().map(|&bytes| (bytes, Instant::now())), &mut news, &mut triggers);
    (news, triggers, moved)
}

#[test]
fn midi_bytes_become_signals_and_cues() {
    let mut reader = midi::Reader::default();
    let (news, triggers, moved) =
        read(&mut reader, &[[0x99, 36, 127], [0x89, 36, 64], [0xe0, 0, 0], [0xc0, 5, 0], [0xb2, 7, 127]]);
    assert_eq!(
        ["note(36)", "note(36, 10)", "wheel()", "cc(7)", "cc(7, 3)"].map(|name| news[name]),
        [1.0, 1.0, -1.0, 1.0, 1.0]
    );
    assert_eq!(
        with_knob("brush(\"knob\").width(knob * knobs + knob)", &moved.unwrap()),
        "brush(\"knob\").width(cc(7, 3) * knobs + cc(7, 3))"
    );
    assert_eq!(read(&mut reader, &[]).0["note(36)"], 0.0, "a short note shows for one frame");
    assert_eq!(read(&mut reader, &[[0x90, 60, 0]]).1, [], "a velocity of 0 ends a note");
    let show = show(r#"cue("a\"b", || 1).note(36).key("Q"); cue("c", || 2).address("/go")"#);
    let inputs = [&triggers[0], &Trigger::Key("q".into()), &Trigger::Address("/cue/a\"b".into())]
        .map(|it| it.input(&show.look).unwrap());
    assert!(inputs.iter().all(|input| input == r#"play("a\"b")"#));
    assert_eq!(
        ["/go", "/cue/c", "/cue/\");blank();//"]
            .map(|it| Trigger::Address(it.into()).input(&show.look).is_some()),
        [true, false, false]
    );
}

#[test]
fn the_beat_locks_to_a_jittery_midi_clock_and_never_jumps() {
    let (start, mut reader, mut metronome, mut beat) =
        (Instant::now(), midi::Reader::default(), Metronome::default(), 1001.3);
    let tick = |number: u64| {
        start
            + Duration::from_secs_f64(
                number as f64 * 60.0 / 137.0 / 24.0 + 0.001 * f64::from(crate::random::unit(1, number)),
            )
    };
    let mut messages = [([0xfa, 0, 0], start)]
        .into_iter()
        .chain((0..).map(|number| ([0xf8, 0, 0], tick(number))))
        .peekable();
    for frame in 1..=600 {
        let now = start + Duration::from_secs_f64(f64::from(frame) / 60.0);
        reader.read(
            std::iter::from_fn(|| messages.next_if(|(_, at)| *at <= now)),
            &mut Feeds::new(),
            &mut Vec::new(),
        );
        reader
            .pace(now)
            .into_iter()
            .for_each(|pace| metronome.follow(&pace, beat + pace.tempo / 3600.0, 4.0));
        let step = metronome.advance(1.0 / 60.0);
        assert!((0.016..0.058).contains(&step), "{step}");
        beat += step;
    }
    let bars_ahead = (beat - 10.0 * 137.0 / 60.0) / 4.0;
    assert!(
        (metronome.tempo - 137.0).abs() < 0.3 && 4.0 * (bars_ahead - bars_ahead.round()).abs() < 0.01,
        "{} {beat}",
        metronome.tempo
    );
    assert!(
        reader.pace(start + Duration::from_secs(12)).is_some_and(|pace| pace.beat.is_none()),
        "a silent clock leaves its tempo"
    );
}

#[test]
fn taps_set_the_tempo_and_a_nudge_is_made_up_smoothly() {
    let (start, mut metronome) = (Instant::now(), Metronome::default());
    let tempos = [0, 600, 1200, 1800].map(|after| metronome.tap(start + Duration::from_millis(after), 7.75));
    assert_eq!(tempos, [None, None, Some(100.0), Some(100.0)]);
    metronome.nudge(-1.0);
    let steps: Vec<f64> = (0..300).map(|_| metronome.advance(1.0 / 60.0)).collect();
    assert!(
        steps.iter().all(|&step| step > 0.016)
            && (steps.iter().sum::<f64>() - (10.0 + 0.25 - 1.0)).abs() < 1e-3
    );
}
