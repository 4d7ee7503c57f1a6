use std::time::Duration;

use super::*;
use crate::app::live::transport::metronome::Metronome;
use crate::testing::show;

fn read(
    reader: &mut midi::MidiDecoder,
    bytes: &[[u8; 3]],
) -> (InputBatch, Vec<midi_learn::MovedControl>) {
    let mut incoming = InputBatch::default();
    let messages = bytes.iter().map(|&bytes| midi::MidiMessage {
        bytes,
        port: 1,
        at: Instant::now(),
    });
    let moved = reader.read(messages, &mut incoming);
    (incoming, moved)
}

#[test]
fn midi_bytes_become_signals_and_cues() {
    let mut reader = midi::MidiDecoder::default();
    let (
        InputBatch {
            values: news,
            triggers,
            ..
        },
        _,
    ) = read(
        &mut reader,
        &[
            [0x99, 36, 127],
            [0x89, 36, 64],
            [0xe0, 0, 0],
            [0xc0, 5, 0],
            [0xb2, 7, 127],
        ],
    );
    assert_eq!(
        ["note(36)", "note(36, 10)", "wheel()", "cc(7)", "cc(7, 3)"].map(|name| news[name]),
        [1.0, 1.0, -1.0, 1.0, 1.0]
    );
    assert_eq!(
        MidiLearn::new("brush(\"knob\").width(knob * knobs + knob)".into()).code_with("cc(7, 3)"),
        "brush(\"knob\").width(cc(7, 3) * knobs + cc(7, 3))"
    );
    assert_eq!(
        read(&mut reader, &[]).0.values["note(36)"],
        0.0,
        "a short note shows for one frame"
    );
    assert_eq!(
        read(&mut reader, &[[0x90, 60, 0]]).0.triggers,
        [],
        "a velocity of 0 ends a note"
    );
    let show = show(r#"cue("a\"b", || 1).note(36).key("Q"); cue("c", || 2).address("/go")"#);
    let inputs = [
        &triggers[0],
        &Trigger::Key("q".into()),
        &Trigger::Address("/cue/a\"b".into()),
    ]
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
    let (start, mut reader, mut metronome, mut beat) = (
        Instant::now(),
        midi::MidiDecoder::default(),
        Metronome::default(),
        1001.3,
    );
    let tick = |number: u64| {
        start
            + Duration::from_secs_f64(
                number as f64 * 60.0 / 137.0 / 24.0
                    + 0.001 * f64::from(crate::base::random::unit(1, number)),
            )
    };
    let mut messages = [([0xfa, 0, 0], start)]
        .into_iter()
        .chain((0..).map(|number| ([0xf8, 0, 0], tick(number))))
        .peekable();
    for frame in 1..=600 {
        let now = start + Duration::from_secs_f64(f64::from(frame) / 60.0);
        let due = std::iter::from_fn(|| messages.next_if(|(_, at)| *at <= now));
        reader.read(
            due.map(|(bytes, at)| midi::MidiMessage { bytes, port: 1, at }),
            &mut InputBatch::default(),
        );
        reader
            .clocks
            .reading(now)
            .into_iter()
            .for_each(|pace| metronome.follow(&pace, beat + pace.tempo / 3600.0, 4.0));
        let step = metronome.advance(1.0 / 60.0);
        assert!((0.016..0.058).contains(&step), "{step}");
        beat += step;
    }
    let bars_ahead = (beat - 10.0 * 137.0 / 60.0) / 4.0;
    assert!(
        (metronome.tempo - 137.0).abs() < 0.3
            && 4.0 * (bars_ahead - bars_ahead.round()).abs() < 0.01,
        "{} {beat}",
        metronome.tempo
    );
    assert!(
        reader
            .clocks
            .reading(start + Duration::from_secs(12))
            .is_some_and(|pace| pace.beat.is_none()),
        "a silent clock leaves its tempo"
    );
}

#[test]
fn taps_set_the_tempo_and_a_nudge_is_made_up_smoothly() {
    let (start, mut metronome) = (Instant::now(), Metronome::default());
    let tempos =
        [0, 600, 1200, 1800].map(|after| metronome.tap(start + Duration::from_millis(after), 7.75));
    assert_eq!(tempos, [None, None, Some(100.0), Some(100.0)]);
    metronome.nudge(-1.0);
    let steps: Vec<f64> = (0..300).map(|_| metronome.advance(1.0 / 60.0)).collect();
    assert!(
        steps.iter().all(|&step| step > 0.016)
            && (steps.iter().sum::<f64>() - (10.0 + 0.25 - 1.0)).abs() < 1e-3
    );
}

#[test]
fn of_two_midi_clocks_one_is_followed_until_it_falls_silent() {
    let start = Instant::now();
    let at = |millis: u64| start + Duration::from_millis(millis);
    let mut clocks = midi_clock::MidiClocks::default();
    let mut tempo_after = |span: std::ops::Range<u64>, ports: &[(usize, u64)]| {
        for millis in span.clone() {
            for &(port, _) in ports
                .iter()
                .filter(|(_, period)| millis.is_multiple_of(*period))
            {
                clocks.read(port, 0xf8, 0, at(millis));
            }
        }
        clocks.reading(at(span.end)).unwrap().tempo.round()
    };
    // A tick every 20 ms is 125 beats a minute, and one every 25 ms is 100.
    assert_eq!(tempo_after(0..3000, &[(1, 20), (2, 25), (3, 20)]), 125.0);
    assert_eq!(tempo_after(3000..6000, &[(2, 25)]), 100.0);
    assert_eq!(tempo_after(6000..9000, &[(1, 20), (2, 25)]), 100.0);
}

#[test]
fn learning_takes_the_coarse_byte_of_a_14_bit_fader() {
    let start = Instant::now();
    let learnt = |frames: &[&[[u8; 3]]]| {
        let mut learning = MidiLearn::new(String::new());
        let mut reader = midi::MidiDecoder::default();
        let feed = |(frame, bytes): (u32, &&[[u8; 3]])| {
            learning.feed(
                &read(&mut reader, bytes).1,
                start + frame * Duration::from_millis(300),
            )
        };
        (0..).zip(frames).find_map(feed).unwrap()
    };
    assert_eq!(&*learnt(&[&[[0xb0, 7, 64], [0xb0, 39, 12]]]), "cc(7, 1)");
    assert_eq!(
        &*learnt(&[&[[0xb0, 39, 120]], &[[0xb0, 7, 65], [0xb0, 39, 2]]]),
        "cc(7, 1)"
    );
    assert_eq!(
        &*learnt(&[&[[0xb0, 41, 127]], &[], &[]]),
        "cc(41, 1)",
        "a plain button in that range"
    );
}

#[test]
fn every_hit_of_a_pad_or_a_button_counts_and_a_fader_does_not() {
    let presses = |bytes: &[[u8; 3]]| {
        let (incoming, _) = read(&mut midi::MidiDecoder::default(), bytes);
        incoming
            .presses
            .iter()
            .filter(|name| !name.contains(','))
            .count()
    };
    assert_eq!(
        presses(&[
            [0x90, 36, 100],
            [0x90, 36, 100],
            [0x80, 36, 0],
            [0x90, 36, 40]
        ]),
        3
    );
    assert_eq!(
        presses(&[
            [0xb0, 64, 127],
            [0xb0, 64, 0],
            [0xb0, 64, 127],
            [0xb0, 64, 127]
        ]),
        3
    );
    assert_eq!(
        presses(&[[0xb0, 7, 1], [0xb0, 7, 2], [0xb0, 7, 2], [0xb0, 7, 3]]),
        0
    );
}

#[test]
fn our_virtual_port_is_known_by_the_name_that_each_system_shows() {
    assert!(midi::is_own_port(crate::base::platform::virtual_midi_port(
        true
    )));
    assert!(midi::is_own_port(&format!(
        "inkloop:{} 128:0",
        crate::base::platform::virtual_midi_port(false)
    )));
    assert!(!midi::is_own_port("in"));
}
