//! An offline solution as a file, for the machines of a farm to share: a header, and then a line of JSON for each frame.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::{OutputFile, OutputKind, cannot_write};
use crate::assets::atomic_write;
use crate::engine::pipeline::offline::{Film, SolvedFrame};

const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    inkloop_solution: u32,
}

#[derive(Serialize, Deserialize)]
struct Header {
    inkloop_solution: u32,
    frames: u64,
    fps: f64,
    size: [u32; 2],
    loops: bool,
}

/// Writes a solution. It takes the place of an earlier one when the result is finished.
pub fn write(
    cels: &[SolvedFrame],
    Film {
        frames,
        fps,
        size,
        loops,
    }: Film,
    path: &Path,
) -> anyhow::Result<OutputFile> {
    atomic_write::remove_leftovers(path);
    let mut out = OutputFile::create(path, OutputKind::Solution)?;
    let header = Header {
        inkloop_solution: VERSION,
        frames,
        fps,
        size,
        loops,
    };
    writeln!(out, "{}", serde_json::to_string(&header)?).with_context(|| cannot_write(path))?;
    for cel in cels {
        writeln!(out, "{}", serde_json::to_string(cel)?).with_context(|| cannot_write(path))?;
    }
    Ok(out)
}

/// The cels of a film from frame `first` on, each read when it is asked for. The solution must be for this rate and this shape of picture.
pub fn open(
    path: &Path,
    first: u64,
    Film {
        frames: end,
        fps,
        size,
        loops,
    }: Film,
) -> anyhow::Result<impl Iterator<Item = anyhow::Result<SolvedFrame>> + use<>> {
    /// No header is longer, so another kind of file is refused at once.
    const LONGEST_HEADER: u64 = 1000;
    let (name, frames, mut first) = (path.display().to_string(), first..end, Vec::new());
    let mut reader =
        BufReader::new(File::open(path).with_context(|| format!("{name}: cannot read it"))?);
    std::io::Read::take(&mut reader, LONGEST_HEADER)
        .read_until(b'\n', &mut first)
        .with_context(|| format!("{name}: cannot read it"))?;
    let Versioned {
        inkloop_solution: version,
    } = serde_json::from_slice(&first)
        .with_context(|| format!("{name}:1: this is no solution that --save-solution wrote"))?;
    anyhow::ensure!(
        version == VERSION,
        "{name}:1: this is a solution of version {version}, and this inkloop reads version {VERSION}"
    );
    let header: Header = serde_json::from_slice(&first)
        .with_context(|| format!("{name}:1: the header is damaged"))?;
    let ([width, height], area) = (header.size, |width: u32, height: u32| {
        u64::from(width) * u64::from(height)
    });
    anyhow::ensure!(
        header.fps == fps,
        "{name}: it was solved with --fps {}",
        header.fps
    );
    anyhow::ensure!(
        area(width, size[1]) == area(size[0], height),
        "{name}: it was solved for pictures of the shape {width}x{height}"
    );
    anyhow::ensure!(
        header.loops || !loops,
        "{name}: it was solved without --loop"
    );
    anyhow::ensure!(
        frames.end <= header.frames,
        "{name}: it holds frames 0..{} only",
        header.frames
    );
    let mut lines = reader.split(b'\n').skip(frames.start as usize);
    Ok(frames.map(move |frame| {
        let mut read = || {
            anyhow::Ok(serde_json::from_slice(
                &lines.next().context("the file ends here")??,
            )?)
        };
        read().with_context(|| format!("{name}:{}: cannot read frame {frame}", frame + 2))
    }))
}
