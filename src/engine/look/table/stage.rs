//! The parameters of a performance: time, sound, cues and effects.

use super::*;

/// The most seconds that a trail can last.
pub const LONGEST_TRAIL: f64 = 10.0;

choices!(Pacemaker { Own = "own", Midi = "midi", Tidal = "tidal", Link = "link" });
choices!(Wait { Now = "now", Beat = "beat", Bar = "bar" });

parameters!(Stage in Stage {
    /// The tempo, also set by `tempo(bpm)`. Changing the tempo does not make the beat jump.
    tempo: f64 = number(&[120.0], 1.0, 1000.0, "beats a minute"),
    /// How many beats make a bar.
    meter: f64 = number(&[4.0], 1.0, 64.0, ""),
    /// What the beat follows: its own tempo, a MIDI clock, TidalCycles or Strudel, or Ableton Link through Carabiner.
    clock: Pacemaker = ParamKind::Choice(Pacemaker::WORDS),
    /// Delays every change until the next beat or bar. Called alone, `wait`, `glide` and `dissolve` apply to one input or save.
    wait: Wait = ParamKind::Choice(Wait::WORDS),
    /// How long numbers and colours take to reach their new values.
    glide: f64 = number(&[0.0], 0.0, 1024.0, "beats"),
    /// How long the old look takes to dissolve into the new one.
    dissolve: f64 = number(&[0.0], 0.0, 1024.0, "beats"),
    /// Whether the latest code is shown over the picture.
    code: bool = ParamKind::Flag(false),
    /// The UDP port for OSC. With false, port 9000, which opens only when something uses OSC.
    port: Option<f64> = number(&[], 1.0, 65535.0, ""),
    /// Delays what has a time tag, and the beat of Tidal or Link. A negative value makes up for a slow projector.
    latency: f64 = number(&[0.0], -1.0, 5.0, "seconds"),
    /// Who may send OSC to `port`: only this computer, or any computer on the network.
    listen: Listening = ParamKind::Choice(Listening::WORDS),
});

parameters!(Sound in Sound {
    /// A WAV, FLAC, MP3 or Ogg Vorbis file to play from its start, in a loop. Also set by `sound(file)`.
    file: Option<PathBuf> = ParamKind::File,
    /// Selects the sound input by part of its name, if there is no `file`. With false, the system's default input.
    device: Option<Name> = ParamKind::Text,
    /// Multiplies the sound's level. With false, each signal is scaled to its own recent peak.
    gain: Option<f32> = number(&[], 0.0, 1000.0, ""),
    /// The volume at which the file plays in a live run.
    volume: f32 = fraction(&[1.0]),
});

parameters!(Cue in Cue {
    /// The key that plays the cue: alone in the window, or with Alt in the console.
    key: Option<Name> = ParamKind::Text,
    /// The MIDI note that plays the cue.
    note: Option<f64> = number(&[], 0.0, 127.0, ""),
    /// The OSC address that plays the cue. With false, `/cue/` followed by the cue's name.
    address: Option<Name> = ParamKind::Text,
});

parameters!(Effects in Effects {
    /// Leaves a trail behind moving ink. The blackest ink takes this long to fade.
    trail: f32 = number(&[0.0], 0.0, LONGEST_TRAIL, "seconds"),
    /// Feedback: how fast the trail grows.
    zoom: f32 = number(&[0.0], -20.0, 20.0, "doublings a second"),
    /// How fast the trail turns, anticlockwise.
    turn: f32 = number(&[0.0], -3600.0, 3600.0, "degrees a second"),
    /// How fast the trail drifts.
    drift: [f64; 2] = ParamKind::Numbers(Numbers { components: &["right", "up"], default: &[0.0; 2], low: -1e4, high: 1e4, unit: "points a second", alone_sets: &[true, false], example: "" }),
    /// How fast the trail's hue changes.
    rainbow: f32 = number(&[0.0], -3600.0, 3600.0, "degrees a second"),
    /// Mirrors a wedge of the picture this many times around the centre.
    kaleidoscope: f32 = number(&[0.0], 0.0, 64.0, ""),
    /// Pixelates the picture into squares of this size.
    mosaic: f32 = number(&[0.0], 0.0, 540.0, "points"),
    /// Shifts red and blue apart by this distance, for coloured fringes.
    fringe: f32 = number(&[0.0], -200.0, 200.0, "points"),
    /// Rotates every hue around the colour wheel.
    hue: f64 = number(&[0.0], -ANY, ANY, "degrees").example("time * 30"),
    /// Blends the picture towards its negative.
    invert: f32 = fraction(&[0.0]),
    /// How much the corners darken.
    vignette: f32 = fraction(&[0.0]),
    /// Multiplies all colours.
    brightness: f32 = number(&[1.0], 0.0, 10.0, ""),
});
