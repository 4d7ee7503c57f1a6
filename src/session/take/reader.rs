//! Reads a take or a journal line by line.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::{TakeHeader, TakeLine, VERSION};
use crate::base::diagnostic::{Diagnostic, Result};

const MAX_LINE_BYTES: u64 = 1 << 29;

/// An open take or journal. Its errors name the file and the line.
pub struct TakeReader {
    pub path: PathBuf,
    file: BufReader<File>,
    /// The number of the line that was last read, from 1.
    pub line_number: usize,
}

/// The one field that the headers of all versions have.
#[derive(serde::Deserialize)]
struct HeaderVersion {
    inkloop_take: u32,
}

impl TakeReader {
    /// Opens a take, and reads its header.
    pub fn open(path: &Path) -> Result<(Self, TakeHeader)> {
        let cannot_read = |error: std::io::Error| {
            Diagnostic::error(format!("cannot read it: {error}")).in_file(path)
        };
        if !path.metadata().map_err(cannot_read)?.is_file() {
            let error = Diagnostic::error("cannot read it: it is not a regular file");
            return Err(error.in_file(path));
        }
        let mut reader = Self {
            path: path.into(),
            file: BufReader::new(File::open(path).map_err(cannot_read)?),
            line_number: 0,
        };
        let first_line = reader.next_text()?.unwrap_or_default();
        let Ok(HeaderVersion {
            inkloop_take: version,
        }) = serde_json::from_str(&first_line)
        else {
            return Err(reader.error("this is not a take"));
        };
        if !(1..=VERSION).contains(&version) {
            return Err(reader.error(format!(
                "this is a take of version {version}, and this inkloop reads versions up to {VERSION}"
            )));
        }
        let header = reader.parse(&first_line)?;
        Ok((reader, header))
    }

    /// The next line, or `None` at the end.
    pub fn next_line(&mut self) -> Result<Option<TakeLine>> {
        self.next_text()?.map(|text| self.parse(&text)).transpose()
    }

    /// An error about the line that was last read.
    pub fn error(&self, cause: impl Into<String>) -> Diagnostic {
        Diagnostic::error(cause)
            .within(format!("line {}", self.line_number))
            .in_file(&self.path)
    }

    /// The text of the next line that is not blank. A last line that a crash cut short is left out.
    fn next_text(&mut self) -> Result<Option<String>> {
        loop {
            let mut bytes = Vec::new();
            self.line_number += 1;
            let length = (&mut self.file)
                .take(MAX_LINE_BYTES)
                .read_until(b'\n', &mut bytes)
                .map_err(|error| self.error(error.to_string()))?;
            if length as u64 == MAX_LINE_BYTES {
                let cause = format!(
                    "it is longer than the limit of {} MiB",
                    MAX_LINE_BYTES >> 20
                );
                return Err(self.error(cause));
            }
            let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
            let is_cut_short = !text.ends_with('\n')
                && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_err();
            if is_cut_short {
                return Ok(None);
            }
            if !text.trim().is_empty() {
                return Ok(Some(text.into_owned()));
            }
        }
    }

    fn parse<T: serde::de::DeserializeOwned>(&self, text: &str) -> Result<T> {
        // serde_json sees one line at a time, so its own line number would always be 1.
        serde_json::from_str(text)
            .map_err(|error| self.error(error.to_string().replace(" at line 1 ", " at ")))
    }
}
