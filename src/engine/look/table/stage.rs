//! The parameters of a performance: time, sound, cues and effects.

use super::*;

/// The most seconds that a trail can last.
pub const LONGEST_TRAIL: f64 = 10.0;

choices!(Pacemaker { Own = "own", Midi = "midi" });
choices!(Wait { Now = "now", Beat = "beat", Bar = "bar" });

parameters!(Stage in Stage {
    /// The tempo, which `tempo(bpm)` sets too. The beat goes on from where it is.
    tempo: f64 = number(&[120.0], 1.0, 1000.0, "beats a minute"),
    /// How many beats make a bar.
    meter: f64 = number(&[4.0], 1.0, 64.0, ""),
    /// With "midi", the beat follows a MIDI clock.
    clock: Pacemaker = ParamKind::Choice(Pacemaker::WORDS),
    /// What each change waits for. `wait(...)` alone says it for one input or save, as do the next two.
    wait: Wait = ParamKind::Choice(Wait::WORDS),
    /// How long numbers and colours take to reach their new values.
    glide: f64 = number(&[0.0], 0.0, 1024.0, "beats"),
    /// How long the old look takes to dissolve into the new one.
    dissolve: f64 = number(&[0.0], 0.0, 1024.0, "beats"),
    /// Whether the latest code is shown over the picture.
    code: bool = ParamKind::Flag(false),
    /// The UDP port for OSC. With false it is 9000, and only opens once something uses OSC.
    port: Option<f64> = number(&[], 1.0, 65535.0, ""),
    /// Whether only this computer may send there, or any on the network.
    listen: Listening = ParamKind::Choice(Listening::WORDS),
});

parameters!(Sound in Sound {
    /// A WAV, FLAC, MP3 or Ogg Vorbis file, which `sound(file)` sets too. It plays from its start, in a loop.
    file: Option<PathBuf> = ParamKind::File,
    /// A part of the name of the input to listen to, if there is no file. With false, the system's choice.
    device: Option<Name> = ParamKind::Text,
    /// What the sound is multiplied by. With false, each signal is scaled to its own recent peak.
    gain: Option<f32> = number(&[], 0.0, 1000.0, ""),
    /// How loud the file is played, live.
    volume: f32 = fraction(&[1.0]),
});

parameters!(Cue in Cue {
    /// The key that plays it: in the window, or with Alt in the console.
    key: Option<Name> = ParamKind::Text,
    /// The MIDI note that plays it.
    note: Option<f64> = number(&[], 0.0, 127.0, ""),
    /// The OSC address that plays it. With false, `/cue/` and its name.
    address: Option<Name> = ParamKind::Text,
});

parameters!(Effects in Effects {
    /// How long the blackest ink takes to fade from where it was.
    trail: f32 = number(&[0.0], 0.0, LONGEST_TRAIL, "seconds"),
    /// Feedback: how fast the trail grows.
    zoom: f32 = number(&[0.0], -20.0, 20.0, "doublings a second"),
    /// How fast it turns, anticlockwise.
    turn: f32 = number(&[0.0], -3600.0, 3600.0, "degrees a second"),
    /// How fast it drifts.
    drift: [f64; 2] = ParamKind::Numbers(Numbers { components: &["right", "up"], default: &[0.0; 2], low: -1e4, high: 1e4, unit: "points a second", alone_sets: &[true, false], example: "" }),
    /// How fast its hue changes.
    rainbow: f32 = number(&[0.0], -3600.0, 3600.0, "degrees a second"),
    /// Mirrors a wedge of the picture so many times around its middle.
    kaleidoscope: f32 = number(&[0.0], 0.0, 64.0, ""),
    /// The size of coarse pixels.
    mosaic: f32 = number(&[0.0], 0.0, 540.0, "points"),
    /// How far red and blue are out of register.
    fringe: f32 = number(&[0.0], -200.0, 200.0, "points"),
    /// Turns every hue.
    hue: f64 = number(&[0.0], -ANY, ANY, "degrees").example("time * 30"),
    /// How far it goes towards its negative.
    invert: f32 = fraction(&[0.0]),
    /// How much the corners darken.
    vignette: f32 = fraction(&[0.0]),
    /// Multiplies all colours.
    brightness: f32 = number(&[1.0], 0.0, 10.0, ""),
});
