//! Where the frames of `render` go: pictures or a film, the trace, and the measurements.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;

use super::flags::{Format, Out, Render};
use super::progress::Progress;
use crate::app::cli::{Failure, print};
use crate::assets::atomic_write;
use crate::assets::output_paths::cannot_write;
use crate::assets::sound_file;
use crate::base::diagnostic::Diagnostic;
use crate::engine::drawing::Drawing;
use crate::engine::inspect::{Cause, Inspection, OverlayInputs, Steadiness};
use crate::engine::pipeline::{Show, Timings};
use crate::export::film::{FilmSpec, Spool};
use crate::export::trace::Record;
use crate::export::{self, OutputFile, OutputKind};
use crate::render::gpu::{Delivery, Renderer, Shaders};
use crate::render::vector;
use crate::session::Session;

pub struct Sink<'a> {
    flags: &'a Render,
    session: &'a Session,
    renderer: Option<Renderer>,
    spool: Option<Spool>,
    trace: Option<OutputFile>,
    /// A solution that has been written, and waits for the run to succeed.
    pub solution: Option<OutputFile>,
    /// The checksum of all that the frames are made from. A single picture has none.
    fingerprint: Option<String>,
    /// The warning about an earlier run's frames, which is given when this run has succeeded.
    left_behind: Option<Diagnostic>,
    steadiness: Steadiness,
    /// Pixels of line that popped, on all kinds of line.
    causes: BTreeMap<Cause, usize>,
}

/// One half of a split frame, or all of another.
pub struct Pane<'a> {
    pub show: Arc<Show>,
    pub inspection: Inspection,
    pub timings: Timings,
    pub size: [u32; 2],
    pub caption: Option<&'a str>,
}

fn rasterized(
    renderer: &mut Renderer,
    flags: &Render,
    frame: u64,
    panes: &[Vec<Drawing>],
) -> anyhow::Result<image::RgbaImage> {
    let size = flags.pane().map(|side| side * flags.supersample);
    let picture = |(pane, eyes): (usize, &Vec<Drawing>)| {
        let delivery = Delivery {
            stripe: flags.supersample,
            frame,
            pane,
            ..size.into()
        };
        renderer
            .picture(&Vec::from_iter(eyes), delivery)
            .map(|large| export::reduced(large, flags.supersample))
    };
    Ok(export::side_by_side(
        panes
            .iter()
            .enumerate()
            .map(picture)
            .collect::<Result<_, _>>()?,
        flags.size()[0],
    ))
}

impl<'a> Sink<'a> {
    pub fn open(
        flags: &'a Render,
        session: &'a Session,
        renderer: Option<Renderer>,
        fingerprint: Option<String>,
    ) -> Result<Self, Failure> {
        let mut sink = Self {
            flags,
            session,
            renderer,
            spool: None,
            trace: None,
            solution: None,
            left_behind: fingerprint
                .as_deref()
                .and_then(|fingerprint| flags.frames_left_behind(fingerprint)),
            fingerprint,
            steadiness: Steadiness::default(),
            causes: BTreeMap::new(),
        };
        if let Some(Out {
            pattern,
            format: Format::Film(codec),
        }) = &flags.out
        {
            let path = pattern.frame(flags.frames().start);
            sink.spool = Some(Spool::for_render(FilmSpec {
                path,
                codec: *codec,
                size: flags.size(),
                fps: flags.fps(),
            })?);
            codec
                .caution(flags.size(), flags.fps())
                .into_iter()
                .for_each(|caution| eprintln!("warning: {caution}"));
        }
        if let Some(path) = &flags.trace {
            atomic_write::remove_leftovers(path);
            sink.trace = Some(OutputFile::create(path, OutputKind::Trace)?);
        }
        Ok(sink)
    }

    /// The file that frame `number` goes to, and its kind.
    fn frame_file(&self, number: u64) -> Option<(PathBuf, OutputKind)> {
        match &self.spool {
            Some(spool) => Some((spool.frame(number), Format::Png.kind())),
            None => self
                .flags
                .out
                .as_ref()
                .map(|out| (out.pattern.frame(number), out.format.kind())),
        }
    }

    /// Whether frame `number` must be drawn. `--resume` keeps only frames that were made from the same inputs.
    pub fn wants_picture(&self, number: u64) -> bool {
        let Some((path, kind)) = self.frame_file(number) else {
            return false;
        };
        match &self.fingerprint {
            Some(fingerprint) if self.flags.resume => !kind.is_finished_frame(&path, fingerprint),
            _ => true,
        }
    }

    fn drawing(&self, Pane { show, caption, .. }: &Pane, inspection: &Inspection) -> Drawing {
        let mut drawing = inspection.view.drawing.clone();
        if self.flags.transparent || self.flags.lines_only {
            drawing.drop_page();
        }
        if self.flags.lines_only {
            drawing.drop_paint();
        }
        let dressing = OverlayInputs {
            settings: &show.overlays(drawing.time),
            picked: None,
            caption: *caption,
            has_words: true,
        };
        inspection.dressed(&drawing, dressing).unwrap_or(drawing)
    }

    fn drawings(&self, panes: &[Pane]) -> Vec<Vec<Drawing>> {
        panes
            .iter()
            .map(|pane| {
                pane.inspection
                    .eyes()
                    .map(|eye| self.drawing(pane, eye))
                    .collect()
            })
            .collect()
    }

    pub fn set_shaders(&mut self, shaders: &Shaders) -> Result<(), Diagnostic> {
        self.renderer
            .iter_mut()
            .try_for_each(|renderer| renderer.set_shaders(shaders))
    }

    /// Draws a frame only for what it leaves in the next.
    pub fn leave_trails(&mut self, number: u64, panes: &[Pane]) -> anyhow::Result<()> {
        let drawings = self.drawings(panes);
        let has_trails = drawings
            .iter()
            .flatten()
            .any(|drawing| drawing.finishing.has_trail());
        self.renderer
            .as_mut()
            .filter(|_| has_trails)
            .map_or(Ok(()), |renderer| {
                rasterized(renderer, self.flags, number, &drawings).map(drop)
            })
    }

    /// Returns when the picture was ready to be written.
    pub fn picture(&mut self, number: u64, panes: &[Pane]) -> Result<Instant, Failure> {
        let (flags, drawings) = (self.flags, self.drawings(panes));
        let path = self
            .frame_file(number)
            .map(|(path, _)| path)
            .unwrap_or_default();
        let fingerprint = self.fingerprint.as_deref();
        let Some(renderer) = &mut self.renderer else {
            let (ready, drawing) = (Instant::now(), &drawings[0][0]);
            vector::check(drawing).map_err(|error| error.in_file(&path))?;
            let text = flags.plot().map_or_else(
                || vector::picture(drawing, flags.size()),
                |plot| vector::plot(drawing, plot),
            );
            return Ok(export::save_svg(&text, &path, fingerprint).map(|()| ready)?);
        };
        let picture = rasterized(renderer, flags, number, &drawings)?;
        let ready = Instant::now();
        match (&self.spool, &flags.out) {
            (Some(spool), _) => spool.add(number, &picture, fingerprint)?,
            (
                _,
                Some(Out {
                    format: Format::Jpeg,
                    ..
                }),
            ) => export::save_jpeg(&picture, &path, fingerprint)?,
            _ => export::save_png(&picture, &path, fingerprint)?,
        }
        Ok(ready)
    }

    /// `elapsed` is the time of the whole frame.
    pub fn note(&mut self, number: u64, pane: &Pane, elapsed: Duration) -> anyhow::Result<()> {
        pane.inspection
            .eyes()
            .try_for_each(|eye| self.note_eye(number, eye, pane, elapsed))
    }

    fn note_eye(
        &mut self,
        number: u64,
        eye: &Inspection,
        pane: &Pane,
        elapsed: Duration,
    ) -> anyhow::Result<()> {
        let reading = self.flags.measure.then(|| eye.reading());
        if let Some(reading) = reading {
            self.steadiness = [self.steadiness, reading.steadiness].into_iter().sum();
            reading
                .pops
                .iter()
                .for_each(|pop| *self.causes.entry(pop.cause).or_default() += pop.length);
        }
        let Some(out) = &mut self.trace else {
            return Ok(());
        };
        let mut record = Record::new(number, &eye.view, pane.size, &pane.timings, elapsed);
        record.steadiness = reading.map(|reading| reading.steadiness.figures());
        let written = serde_json::to_writer(&mut *out, &record).map_err(Into::into);
        written
            .and_then(|()| writeln!(out))
            .and_then(|()| out.flush())
            .with_context(|| cannot_write(out.path()))
    }

    /// `sound` is that of a take.
    pub fn finish(self, sound: Option<PathBuf>) -> Result<(), Failure> {
        if let Some(spool) = self.spool {
            let numbers: Vec<u64> = self.flags.frames().collect();
            let progress = Progress::new("encoding", numbers.len() as u64);
            let (start, seconds) = (
                numbers[0] as f64 / self.flags.fps(),
                numbers.len() as f64 / self.flags.fps(),
            );
            let excerpt = self
                .session
                .show()
                .track
                .as_ref()
                .map(|track| sound_file::excerpt(track, start, seconds))
                .transpose()?;
            let sound = sound
                .as_deref()
                .map(|path| (path, start))
                .or(excerpt.as_ref().map(|file| (file.path(), 0.0)));
            spool.finish(&numbers, sound, &|| progress.advance(1))?;
        }
        for output in self.trace.into_iter().chain(self.solution) {
            output.finish()?;
        }
        if let Some(warning) = self.left_behind {
            eprintln!("{warning}");
        }
        if self.flags.measure {
            let mut causes: Vec<(Cause, usize)> = self.causes.into_iter().collect();
            causes.sort_by_key(|&(_, length)| std::cmp::Reverse(length));
            let rows = causes.iter().map(|(cause, length)| {
                format!("\n{length:>8} px popped by {}", cause.words().join(": "))
            });
            let heading = if causes.is_empty() {
                ""
            } else {
                "\non all kinds of line:"
            };
            print(&format!(
                "silhouettes: {}{heading}{}",
                self.steadiness,
                rows.collect::<String>()
            ))?;
        }
        Ok(())
    }
}
