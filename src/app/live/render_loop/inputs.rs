//! Polls sound, MIDI, OSC and the head tracker before each frame, as the show's settings ask.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Instant;

use glam::Vec3;

use super::preview::Preview;
use crate::app::live::Channels;
use crate::app::live::control_inputs::ControlInputs;
use crate::app::live::control_inputs::head_tracker::HeadTracker;
use crate::app::live::control_inputs::network_consent::NetworkConsent;
use crate::app::live::transport::Transport;
use crate::app::protocol::status::ErrorSource;
use crate::engine::look::{
    Clock, Group, Look, Moment, Screen, SignalContext, SignalMemory, Sound, Stage,
};
use crate::engine::pipeline::Show;

/// The most feeds that count as read. A closure may make up a new name on every frame.
const MAX_FEEDS_READ: usize = 1024;

/// The control inputs, with the state of the settings that configure them.
pub struct InputPoller {
    pub controls: ControlInputs,
    pub head_tracker: HeadTracker,
    pub consent: NetworkConsent,
    /// The state of the signals in the `stage()` and `sound()` settings.
    signal_memory: SignalMemory,
    /// The `meter` setting, rounded. It is 0 before the first poll.
    meter: f64,
    /// Whether the feeds of an earlier show still count as read. They do until the new show has
    /// had a frame, so that a device which both use stays open.
    has_expired_feeds: bool,
}

impl InputPoller {
    pub fn new(consent: NetworkConsent) -> Self {
        Self {
            controls: ControlInputs::default(),
            head_tracker: HeadTracker::default(),
            consent,
            signal_memory: SignalMemory::default(),
            meter: 0.0,
            has_expired_feeds: false,
        }
    }

    pub fn beats_per_bar(&self) -> f64 {
        self.meter.max(1.0)
    }

    /// Call this when a show ends, so that the devices which only it used are closed.
    pub fn expire_feeds_read(&mut self) {
        self.has_expired_feeds = true;
    }

    /// Takes in sound, MIDI and OSC for a frame that comes `seconds` after the last, and sets the
    /// metronome's tempo.
    pub fn poll(
        &mut self,
        show: &Arc<Show>,
        transport: &mut Transport,
        preview: &Preview,
        seconds: f32,
        now: Instant,
        channels: &Arc<Channels>,
    ) {
        let time = transport.request().time;
        let beat = transport.beat();
        let ignored_faults = RefCell::default();
        let signals = SignalContext::new(self.controls.feeds.clone(), &self.signal_memory, seconds);
        let moment = Moment {
            clock: Clock {
                time,
                beat,
                tempo: transport.metronome.tempo,
                meter: self.beats_per_bar(),
            },
            context: Some(&signals),
            ..Moment::new(time, &ignored_faults)
        };
        let mut stage: Stage = show.look.read(None, moment);
        let sound: Sound = show.look.read(None, moment);
        stage.listen = self
            .consent
            .limit(stage.listen, &show.look, Group::Stage, channels);
        self.signal_memory = signals.take_memory(time);
        self.meter = stage.meter.round();

        let feeds_read = &mut self.controls.feeds_read;
        if self.has_expired_feeds && transport.setup().has_main_show(show) {
            self.has_expired_feeds = false;
            feeds_read.clear();
        }
        feeds_read.extend(signals.feeds_read.take());
        feeds_read.extend(transport.buffer.current.feeds_read.iter().cloned());
        feeds_read.extend(preview.feeds_read.iter().cloned());
        while feeds_read.len() > MAX_FEEDS_READ {
            feeds_read.pop_last();
        }

        let elapsed = transport.unless_paused(seconds);
        self.controls.poll(channels, show, &stage, &sound, elapsed);
        if let Some(clock) = self.controls.outside_clock(&stage, now) {
            let beat_now = beat + elapsed * clock.tempo / 60.0;
            transport.metronome.follow(&clock, beat_now, self.meter);
        } else {
            transport.metronome.tempo = stage.tempo;
        }
    }

    /// Polls the head tracker, and returns the head's offset in screen radii. `screen.listen` is
    /// limited to what the user has allowed.
    pub fn poll_head(&mut self, screen: &mut Screen, look: &Look, channels: &Channels) -> Vec3 {
        screen.listen = self
            .consent
            .limit(screen.listen, look, Group::Screen, channels);
        if let Some(warning) = self.head_tracker.poll(screen) {
            channels.warn(&warning);
        }
        channels.set_errors(
            ErrorSource::Tracking,
            Vec::from_iter(self.head_tracker.error()),
        );
        self.head_tracker.offset(screen)
    }
}
