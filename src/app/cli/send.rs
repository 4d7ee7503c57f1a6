//! `inkloop send`.

use std::io::Read;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;

use super::{Failure, print};
use crate::app::live::socket;
use crate::base::diagnostic::{Source, printable_lines};
use crate::script::{MAX_SOURCE_BYTES, Relocated};

#[derive(Args)]
pub struct Send {
    /// Script text, or a console command such as :undo. With none, or with -, standard input
    #[arg(allow_hyphen_values = true, default_value = "-")]
    code: String,
    /// Which instance, if several are running
    #[arg(long, value_name = "NAME")]
    to: Option<String>,
    /// The file that the code comes from, for errors to name. The files that the code names are looked for beside it
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// The line of that file at which the code starts
    #[arg(long, value_name = "N", default_value_t = 1, requires = "file")]
    line: u32,
}

impl Send {
    pub fn run(self) -> Result<(), Failure> {
        let code = self.code()?;
        let file = self
            .file
            .as_ref()
            .and_then(|file| std::path::absolute(file).ok());
        let moved = file
            .as_ref()
            .and_then(|file| Some(Relocated::new(&code, file.parent()?)));
        let reply = socket::send(
            self.to.as_deref(),
            moved.as_ref().map_or(&code, |moved| &moved.text),
        )?;
        let placed = |message: &String| {
            printable_lines(
                &self
                    .placed(message, reply.input.as_deref(), moved.as_ref())
                    .unwrap_or(message.clone()),
            )
        };
        reply
            .warnings
            .iter()
            .for_each(|warning| eprintln!("{}", placed(warning)));
        reply
            .lines
            .iter()
            .chain(&reply.offer)
            .try_for_each(|line| print(&printable_lines(line)))?;
        if reply.errors.is_empty() {
            Ok(())
        } else {
            Err(Failure(
                reply
                    .errors
                    .iter()
                    .map(placed)
                    .collect::<Vec<_>>()
                    .join("\n"),
            ))
        }
    }

    fn code(&self) -> anyhow::Result<String> {
        if self.code != "-" {
            return Ok(self.code.clone());
        }
        let mut bytes = Vec::new();
        std::io::stdin()
            .take(MAX_SOURCE_BYTES + 1)
            .read_to_end(&mut bytes)
            .context("cannot read standard input")?;
        anyhow::ensure!(
            bytes.len() as u64 <= MAX_SOURCE_BYTES,
            "the code is longer than the limit of {} MiB",
            MAX_SOURCE_BYTES >> 20
        );
        Ok(Source::decode("".as_ref(), &bytes).text.clone())
    }

    /// A message about the `input` that the code became, with its place in the file.
    fn placed(
        &self,
        message: &str,
        input: Option<&str>,
        moved: Option<&Relocated>,
    ) -> Option<String> {
        let (line, rest) = message
            .strip_prefix(input?)?
            .strip_prefix(':')?
            .split_once(':')?;
        let (line, (column, rest)) = (line.parse::<usize>().ok()?, rest.split_once(':')?);
        Some(format!(
            "{}:{}:{}:{rest}",
            self.file.as_ref()?.display(),
            line + self.line.max(1) as usize - 1,
            moved?.original_column(line, column.parse().ok()?)
        ))
    }
}
