//! The one way to write an output file.
//!
//! It replaces only an earlier output of the same kind, and only once the new one is complete.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::OutputKind;
use crate::assets::atomic_write::AtomicFile;
use crate::assets::output_paths::{cannot_write, make_folder_for};
use crate::base::diagnostic::Diagnostic;
use crate::base::platform;

/// An output that is being written. Dropping it before [`Self::finish`] leaves the old file as it was.
pub struct OutputFile {
    path: PathBuf,
    kind: OutputKind,
    writer: BufWriter<File>,
    /// `None` for a pipe or a device, such as `/dev/stdout`, which is written directly.
    atomic: Option<AtomicFile>,
}

/// Whether `path` is a pipe, a device or an open descriptor. These have no content to replace.
fn is_stream(path: &Path) -> bool {
    platform::names_descriptor(path) || path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// Refuses `path` unless it is absent, empty, a pipe or a device, or an earlier output of this `kind`.
pub fn check_replaceable(path: &Path, kind: OutputKind) -> Result<(), Diagnostic> {
    let refusal = |cause: String| Diagnostic::error(cause).in_file(path);
    let Ok(metadata) = path.metadata() else {
        return Ok(());
    };
    if metadata.is_dir() {
        return Err(refusal("cannot write it: it is a folder".into()));
    }
    if is_stream(path) || metadata.len() == 0 {
        return Ok(());
    }
    match kind.is_earlier_output(path) {
        Ok(true) => Ok(()),
        Ok(false) => {
            let cause = format!(
                "this file is not {} as inkloop wrote it, so it is not replaced",
                kind.noun()
            );
            Err(refusal(cause).hint("choose another name for the output, or remove the file first"))
        }
        Err(error) => Err(refusal(format!(
            "this file cannot be read, so it is not replaced: {error}"
        ))),
    }
}

impl OutputFile {
    /// Starts the output, and makes its folder if there is none.
    pub fn create(path: &Path, kind: OutputKind) -> anyhow::Result<Self> {
        check_replaceable(path, kind)?;
        make_folder_for(path)?;
        let atomic = if is_stream(path) {
            None
        } else {
            Some(AtomicFile::create(path).with_context(|| cannot_write(path))?)
        };
        let file = match &atomic {
            Some(atomic) => atomic.file().try_clone(),
            None => platform::open_stream(path),
        };
        let writer = BufWriter::new(file.with_context(|| cannot_write(path))?);
        Ok(Self {
            path: path.into(),
            kind,
            writer,
            atomic,
        })
    }

    /// The name that the output will have.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The temporary path at which another program, such as ffmpeg, should write the output.
    pub fn draft_path(&self) -> &Path {
        self.atomic
            .as_ref()
            .map_or(&self.path, AtomicFile::draft_path)
    }

    /// Flushes the output, and renames it to its final path.
    pub fn finish(self) -> anyhow::Result<()> {
        let Self {
            path,
            kind,
            mut writer,
            atomic,
        } = self;
        writer.flush().with_context(|| cannot_write(&path))?;
        drop(writer);
        let Some(atomic) = atomic else { return Ok(()) };
        // A long job leaves time for another file to take the name.
        check_replaceable(&path, kind)?;
        atomic.commit().with_context(|| cannot_write(&path))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
