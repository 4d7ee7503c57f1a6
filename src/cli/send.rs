//! `inkloop send`.

use std::io::Read;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;

use super::{Failure, print};
use crate::diagnostic::{Source, printable_lines};
use crate::live::socket;
use crate::script::MAX_SOURCE_BYTES;

#[derive(Args)]
pub struct Send {
    /// Script text, or a console command such as :undo. With none, or with -, standard input
    #[arg(allow_hyphen_values = true, default_value = "-")]
    code: String,
    /// Which instance, if several are running
    #[arg(long, value_name = "NAME")]
    to: Option<String>,
    /// The file that the code comes from, for errors to name
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// The line of that file at which the code starts
    #[arg(long, value_name = "N", default_value_t = 1, requires = "file")]
    line: u32,
}

impl Send {
    pub fn run(self) -> Result<(), Failure> {
        let reply = socket::send(self.to.as_deref(), &self.code()?)?;
        let placed = |message: &String| {
            printable_lines(&self.placed(message, reply.input.as_deref()).unwrap_or(message.clone()))
        };
        reply.warnings.iter().for_each(|warning| eprintln!("{}", placed(warning)));
        reply.lines.iter().chain(&reply.offer).try_for_each(|line| print(&printable_lines(line)))?;
        if reply.errors.is_empty() {
            Ok(())
        } else {
            Err(Failure(reply.errors.iter().map(placed).collect::<Vec<_>>().join("\n")))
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
    fn placed(&self, message: &str, input: Option<&str>) -> Option<String> {
        let (line, rest) = message.strip_prefix(input?)?.strip_prefix(':')?.split_once(':')?;
        Some(format!(
            "{}:{}:{rest}",
            self.file.as_ref()?.display(),
            line.parse::<u64>().ok()? + u64::from(self.line.max(1)) - 1
        ))
    }
}
