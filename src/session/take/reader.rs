//! The lines of a take or a journal.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::{Header, Line, VERSION};
use crate::base::diagnostic::{Diagnostic, Result};

const LONGEST_LINE: u64 = 1 << 29;

/// Reads a take line by line.
pub struct Reader {
    pub path: PathBuf,
    file: BufReader<File>,
    /// The number of the line that was last read, from 1.
    pub number: usize,
}

impl Reader {
    pub fn open(path: &Path) -> Result<(Self, Header)> {
        #[derive(serde::Deserialize)]
        struct Version {
            inkloop_take: u32,
        }
        let cannot = |error: std::io::Error| {
            Diagnostic::error(format!("cannot read it: {error}")).in_file(path)
        };
        if !path.metadata().map_err(cannot)?.is_file() {
            return Err(
                Diagnostic::error("cannot read it: it is not a regular file").in_file(path),
            );
        }
        let mut reader = Self {
            path: path.into(),
            file: BufReader::new(File::open(path).map_err(cannot)?),
            number: 0,
        };
        let first = reader.text()?.unwrap_or_default();
        match serde_json::from_str(&first) {
            Ok(Version { inkloop_take: 1..=VERSION }) => reader.parse(&first).map(|header| (reader, header)),
            Ok(Version { inkloop_take }) => Err(reader.fault(format!(
                "this is a take of version {inkloop_take}, and this inkloop reads versions up to {VERSION}"
            ))),
            Err(_) => Err(reader.fault("this is not a take".into())),
        }
    }

    /// An error about the line that was last read.
    pub fn fault(&self, cause: String) -> Diagnostic {
        Diagnostic::error(cause)
            .within(format!("line {}", self.number))
            .in_file(&self.path)
    }

    /// The next that is not blank. A last line that a crash cut short is left out.
    fn text(&mut self) -> Result<Option<String>> {
        loop {
            let mut bytes = Vec::new();
            self.number += 1;
            let length = (&mut self.file)
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut bytes)
                .map_err(|error| self.fault(error.to_string()))?;
            let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
            if length as u64 == LONGEST_LINE {
                return Err(self.fault(format!(
                    "it is longer than the limit of {} MiB",
                    LONGEST_LINE >> 20
                )));
            }
            if !text.ends_with('\n')
                && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_err()
            {
                return Ok(None);
            }
            if !text.trim().is_empty() {
                return Ok(Some(text));
            }
        }
    }

    fn parse<T: serde::de::DeserializeOwned>(&self, text: &str) -> Result<T> {
        serde_json::from_str(text)
            .map_err(|error| self.fault(error.to_string().replace(" at line 1 ", " at ")))
    }

    /// The next line, or `None` at the end.
    pub fn line(&mut self) -> Result<Option<Line>> {
        self.text()?.map(|text| self.parse(&text)).transpose()
    }
}
