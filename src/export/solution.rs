//! Saves and loads an offline solution, which the machines of a render farm share.
//!
//! The file is JSON Lines: a header, and then one [`SolvedFrame`] for each frame.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::{OutputFile, OutputKind};
use crate::assets::atomic_write;
use crate::assets::output_paths::cannot_write;
use crate::engine::pipeline::offline::{Film, SolvedFrame};

const VERSION: u32 = 1;
/// No header is longer than this, so another kind of file is refused without reading all of it.
const MAX_HEADER_BYTES: u64 = 1000;

/// The only field of the header that every version has.
#[derive(Deserialize)]
struct Versioned {
    inkloop_solution: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Header", expecting = "struct Header")]
struct SolutionHeader {
    /// The version of the format.
    inkloop_solution: u32,
    frames: u64,
    fps: f64,
    size: [u32; 2],
    loops: bool,
}

/// Writes a solution. It only replaces an earlier one when the caller finishes the returned file.
pub fn write(frames: &[SolvedFrame], film: Film, path: &Path) -> anyhow::Result<OutputFile> {
    atomic_write::remove_leftovers(path);
    let mut out = OutputFile::create(path, OutputKind::Solution)?;
    let header = SolutionHeader {
        inkloop_solution: VERSION,
        frames: film.frames,
        fps: film.fps,
        size: film.size,
        loops: film.loops,
    };
    writeln!(out, "{}", serde_json::to_string(&header)?).with_context(|| cannot_write(path))?;
    for frame in frames {
        writeln!(out, "{}", serde_json::to_string(frame)?).with_context(|| cannot_write(path))?;
    }
    Ok(out)
}

/// Opens a solution, and lazily reads the frames of `film` from `first_frame` on.
///
/// The solution must have the film's frame rate and aspect ratio, and at least its frames.
pub fn open(
    path: &Path,
    first_frame: u64,
    film: Film,
) -> anyhow::Result<impl Iterator<Item = anyhow::Result<SolvedFrame>> + use<>> {
    let name = path.display().to_string();
    let file = File::open(path).with_context(|| format!("{name}: cannot read it"))?;
    let mut reader = BufReader::new(file);
    let header = read_header(&mut reader, &name)?;
    check_suits_film(&header, film, &name)?;

    let mut lines = reader.split(b'\n').skip(first_frame as usize);
    Ok((first_frame..film.frames).map(move |frame| {
        // Lines count from 1, and the first is the header.
        let line_number = frame + 2;
        parse_frame(lines.next())
            .with_context(|| format!("{name}:{line_number}: cannot read frame {frame}"))
    }))
}

fn read_header(reader: &mut BufReader<File>, name: &str) -> anyhow::Result<SolutionHeader> {
    let mut line = Vec::new();
    reader
        .take(MAX_HEADER_BYTES)
        .read_until(b'\n', &mut line)
        .with_context(|| format!("{name}: cannot read it"))?;
    let versioned: Versioned = serde_json::from_slice(&line).with_context(|| {
        format!("{name}:1: this file holds no solution written by --save-solution")
    })?;
    let version = versioned.inkloop_solution;
    anyhow::ensure!(
        version == VERSION,
        "{name}:1: this is a solution of version {version}, and this inkloop reads version {VERSION}"
    );
    serde_json::from_slice(&line).with_context(|| format!("{name}:1: the header is damaged"))
}

fn check_suits_film(header: &SolutionHeader, film: Film, name: &str) -> anyhow::Result<()> {
    anyhow::ensure!(
        header.fps == film.fps,
        "{name}: this solution was made with --fps {}",
        header.fps
    );
    let [width, height] = header.size.map(u64::from);
    let [film_width, film_height] = film.size.map(u64::from);
    anyhow::ensure!(
        width * film_height == film_width * height,
        "{name}: this solution was made for pictures of the shape {width}x{height}"
    );
    anyhow::ensure!(
        header.loops || !film.loops,
        "{name}: this solution was made without --loop"
    );
    anyhow::ensure!(
        film.frames <= header.frames,
        "{name}: this solution only holds frames 0..{}",
        header.frames
    );
    Ok(())
}

fn parse_frame(line: Option<io::Result<Vec<u8>>>) -> anyhow::Result<SolvedFrame> {
    let line = line.context("the file ends here")??;
    Ok(serde_json::from_slice(&line)?)
}
