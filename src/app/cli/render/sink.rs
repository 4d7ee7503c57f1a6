//! Where the frames of `render` go: pictures or a film, the trace, and the measurements.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;

use super::flags::{OutFormat, RenderArgs};
use super::pictures::{PictureJob, rasterize};
use super::progress::JobProgress;
use crate::app::cli::{CliError, print};
use crate::assets::atomic_write;
use crate::assets::output_paths::cannot_write;
use crate::assets::sound_file;
use crate::base::diagnostic::Diagnostic;
use crate::engine::drawing::Drawing;
use crate::engine::inspect::{Inspection, OverlayInputs, PopCause, Steadiness};
use crate::engine::pipeline::{Show, Timings};
use crate::export::film::{FilmSpec, FrameSpool};
use crate::export::strokes::StrokesRecord;
use crate::export::trace::TraceRecord;
use crate::export::{OutputFile, OutputKind, PictureFormat};
use crate::render::gpu::{GpuRenderer, Shaders};
use crate::render::vector::{self, PlotStatistics};
use crate::session::Session;

/// Writes all the outputs of one run.
pub struct FrameSink<'a> {
    flags: &'a RenderArgs,
    session: &'a Session,
    /// `None` if the output is made of vectors, or there are no pictures.
    renderer: Option<GpuRenderer>,
    /// The frames of a film, until they are encoded.
    spool: Option<FrameSpool>,
    trace: Option<OutputFile>,
    strokes: Option<OutputFile>,
    /// The work of the plots so far.
    plot_statistics: PlotStatistics,
    /// A solution that has been written, and gets its final name when the run succeeds.
    pub solution: Option<OutputFile>,
    /// The checksum of all that the frames are made from. A single picture has none.
    fingerprint: Option<String>,
    /// The warning about an earlier run's frames, which is printed when this run has succeeded.
    leftover_warning: Option<Diagnostic>,
    /// The measurements of `--measure`, summed over the frames.
    steadiness: Steadiness,
    /// The pixels of line that popped for each cause, on all kinds of line.
    popped_px: BTreeMap<PopCause, usize>,
}

/// One frame of a pane. A pane is the whole picture, or with `--split` one half of it.
pub struct PaneFrame<'a> {
    pub show: Arc<Show>,
    pub inspection: Inspection,
    pub timings: Timings,
    pub size: [u32; 2],
    pub caption: Option<&'a str>,
}

impl<'a> FrameSink<'a> {
    /// Creates the film's folder of frames and the trace file, where those are asked for.
    pub fn open(
        flags: &'a RenderArgs,
        session: &'a Session,
        renderer: Option<GpuRenderer>,
        fingerprint: Option<String>,
    ) -> Result<Self, CliError> {
        let leftover_warning = fingerprint
            .as_deref()
            .and_then(|fingerprint| flags.leftover_frames_warning(fingerprint));
        let mut sink = Self {
            flags,
            session,
            renderer,
            spool: None,
            trace: None,
            strokes: None,
            plot_statistics: PlotStatistics::default(),
            solution: None,
            fingerprint,
            leftover_warning,
            steadiness: Steadiness::default(),
            popped_px: BTreeMap::new(),
        };
        if let Some(out) = &flags.out
            && let OutFormat::Film(codec) = out.format
        {
            sink.spool = Some(FrameSpool::for_render(FilmSpec {
                path: out.pattern.frame(flags.frames().start),
                codec,
                size: flags.size(),
                fps: flags.fps(),
            })?);
            if let Some(caution) = codec.player_warning(flags.size(), flags.fps()) {
                eprintln!("warning: {caution}");
            }
        }
        if let Some(path) = &flags.trace {
            atomic_write::remove_leftovers(path);
            sink.trace = Some(OutputFile::create(path, OutputKind::Trace)?);
        }
        if let Some(path) = &flags.strokes {
            atomic_write::remove_leftovers(path);
            sink.strokes = Some(OutputFile::create(path, OutputKind::Strokes)?);
        }
        Ok(sink)
    }

    /// The file that frame `number` goes to, and its kind.
    fn frame_file(&self, number: u64) -> Option<(PathBuf, OutputKind)> {
        if let Some(spool) = &self.spool {
            return Some((spool.frame(number), OutputKind::Picture(PictureFormat::Png)));
        }
        let out = self.flags.out.as_ref()?;
        Some((out.pattern.frame(number), out.format.kind()))
    }

    /// Whether a picture of frame `number` must be written. `--resume` keeps an earlier run's
    /// picture if it was made from the same inputs.
    pub fn needs_picture(&self, number: u64) -> bool {
        let Some((path, kind)) = self.frame_file(number) else {
            return false;
        };
        match &self.fingerprint {
            Some(fingerprint) if self.flags.resume => !kind.is_finished_frame(&path, fingerprint),
            _ => true,
        }
    }

    /// One eye's drawing, with the flags applied and any overlays added.
    fn final_drawing(&self, pane: &PaneFrame, eye: &Inspection) -> Drawing {
        let mut drawing = eye.view.drawing.clone();
        if self.flags.transparent || self.flags.lines_only {
            drawing.clear_page();
        }
        if self.flags.lines_only {
            drawing.make_holdouts();
        }
        let overlays = OverlayInputs {
            settings: &pane.show.overlays(drawing.time),
            picked: None,
            caption: pane.caption,
            has_text: true,
        };
        eye.with_overlays(&drawing, overlays).unwrap_or(drawing)
    }

    /// The final drawings, by pane and then by eye.
    fn final_drawings(&self, panes: &[PaneFrame]) -> Vec<Vec<Drawing>> {
        let mut drawings = Vec::with_capacity(panes.len());
        for pane in panes {
            let eyes = pane.inspection.eyes();
            drawings.push(eyes.map(|eye| self.final_drawing(pane, eye)).collect());
        }
        drawings
    }

    pub fn set_shaders(&mut self, shaders: &Shaders) -> Result<(), Diagnostic> {
        match &mut self.renderer {
            Some(renderer) => renderer.set_shaders(shaders),
            None => Ok(()),
        }
    }

    /// Draws a frame only for the trails that it leaves in later ones.
    pub fn draw_for_trails(&mut self, number: u64, panes: &[PaneFrame]) -> anyhow::Result<()> {
        let drawings = self.final_drawings(panes);
        let has_trails = drawings
            .iter()
            .flatten()
            .any(|drawing| drawing.post_process.has_trail());
        if has_trails && let Some(renderer) = &mut self.renderer {
            rasterize(renderer, self.flags, number, &drawings)?;
        }
        Ok(())
    }

    /// Draws and writes frame `number`. Returns the instant at which it was ready to be written,
    /// so that a frame's time leaves out the encoding and the disk.
    pub fn write_picture(&mut self, number: u64, panes: &[PaneFrame]) -> Result<Instant, CliError> {
        let drawings = self.final_drawings(panes);
        let path = match self.frame_file(number) {
            Some((path, _)) => path,
            None => PathBuf::new(),
        };
        let job = PictureJob {
            flags: self.flags,
            number,
            panes: &drawings,
            path: &path,
            fingerprint: self.fingerprint.as_deref(),
        };
        match (&mut self.renderer, &self.spool) {
            (None, _) => {
                let ready = Instant::now();
                job.write_vectors(&mut self.plot_statistics)?;
                Ok(ready)
            }
            (Some(renderer), None) => job.write_pixels(renderer, &panes[0].show.scene),
            (Some(renderer), Some(spool)) => {
                let picture = rasterize(renderer, self.flags, number, &drawings)?;
                let ready = Instant::now();
                spool.add(number, &picture, job.fingerprint)?;
                Ok(ready)
            }
        }
    }

    /// Adds a frame to the file of `--strokes`, if there is one.
    pub fn write_strokes(&mut self, number: u64, pane: &PaneFrame) -> Result<(), CliError> {
        let Some(file) = &mut self.strokes else {
            return Ok(());
        };
        let drawing = &pane.inspection.view.drawing;
        vector::check(drawing, "a file of strokes").map_err(|error| error.in_file(file.path()))?;
        let record = StrokesRecord::new(number, drawing, pane.size);
        Ok(write_json_line(file, &record).with_context(|| cannot_write(file.path()))?)
    }

    /// Adds each eye's view to the measurements and the trace. `elapsed` is the whole frame's time.
    pub fn record_frame(
        &mut self,
        number: u64,
        pane: &PaneFrame,
        elapsed: Duration,
    ) -> anyhow::Result<()> {
        for eye in pane.inspection.eyes() {
            let measured = self.flags.measure.then(|| eye.summary());
            if let Some(measured) = measured {
                self.steadiness = [self.steadiness, measured.steadiness].into_iter().sum();
                for pop in &measured.pops {
                    *self.popped_px.entry(pop.cause).or_default() += pop.length_px;
                }
            }
            if let Some(trace) = &mut self.trace {
                let mut record =
                    TraceRecord::new(number, &eye.view, pane.size, &pane.timings, elapsed);
                record.steadiness = measured.map(|measured| measured.steadiness.to_record());
                write_json_line(trace, &record).with_context(|| cannot_write(trace.path()))?;
            }
        }
        Ok(())
    }

    /// Encodes the film, gives the other outputs their final names, and prints the measurements.
    pub fn finish(self, take_sound: Option<PathBuf>) -> Result<(), CliError> {
        if let Some(spool) = self.spool {
            encode_film(&spool, self.flags, self.session, take_sound.as_deref())?;
        }
        for output in [self.trace, self.strokes, self.solution]
            .into_iter()
            .flatten()
        {
            output.finish()?;
        }
        if let Some(warning) = self.leftover_warning {
            eprintln!("{warning}");
        }
        if self.flags.plot().is_some() {
            print(&self.plot_statistics.to_string())?;
        }
        if self.flags.measure {
            print(&measurement_report(self.steadiness, self.popped_px))?;
        }
        Ok(())
    }
}

fn write_json_line(out: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)?;
    out.flush()
}

/// Encodes the spooled frames, with the take's sound or else that part of the show's sound track.
fn encode_film(
    spool: &FrameSpool,
    flags: &RenderArgs,
    session: &Session,
    take_sound: Option<&Path>,
) -> Result<(), CliError> {
    let numbers: Vec<u64> = flags.frames().collect();
    let progress = JobProgress::new("encoding", numbers.len() as u64);
    let start_seconds = numbers[0] as f64 / flags.fps();
    let duration_seconds = numbers.len() as f64 / flags.fps();
    let excerpt = match &session.show().sound_track {
        Some(track) => Some(sound_file::excerpt(track, start_seconds, duration_seconds)?),
        None => None,
    };
    // The sound's file, and the time in it at which the film starts.
    let sound = match take_sound {
        Some(path) => Some((path, start_seconds)),
        None => excerpt.as_ref().map(|file| (file.path(), 0.0)),
    };
    spool.finish(&numbers, sound, &|| progress.advance(1))?;
    Ok(())
}

/// The output of `--measure`. The causes of pops are listed from the largest down, and crossings last,
/// because nothing jumps there.
fn measurement_report(steadiness: Steadiness, popped_px: BTreeMap<PopCause, usize>) -> String {
    let mut lines = vec![format!("silhouettes: {steadiness}")];
    if !popped_px.is_empty() {
        lines.push("on all kinds of line:".into());
    }
    let mut causes: Vec<(PopCause, usize)> = popped_px.into_iter().collect();
    causes.sort_by_key(|&(cause, length)| (cause == PopCause::Crossing, Reverse(length)));
    for (cause, length) in causes {
        let cause = cause.name_and_explanation().join(": ");
        lines.push(format!("{length:>8} px popped by {cause}"));
    }
    lines.join("\n")
}
