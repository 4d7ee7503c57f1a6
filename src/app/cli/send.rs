//! `inkloop send`: evaluates code in a running instance, through its socket.

use std::io::Read;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;

use super::{CliError, print};
use crate::app::live::socket;
use crate::app::protocol::commands;
use crate::base::diagnostic::{SourceText, printable_lines};
use crate::script::{MAX_SOURCE_BYTES, Relocated};

#[derive(Args)]
pub struct SendArgs {
    /// Script text, or a console command such as :undo. If it is left out or is -, standard input is read
    #[arg(allow_hyphen_values = true, default_value = "-")]
    code: String,
    /// The instance to send to, if several are running
    #[arg(long, value_name = "NAME")]
    to: Option<String>,
    /// Runs the code in place of the last code that was sent under this name. Empty code removes that
    #[arg(long, value_name = "NAME")]
    block: Option<String>,
    /// The file that the code comes from. Errors name this file, and paths in the code are relative to its folder
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// The line of --file at which the code starts
    #[arg(long, value_name = "N", default_value_t = 1, requires = "file")]
    line: u32,
}

impl SendArgs {
    pub fn run(self) -> Result<(), CliError> {
        let code = self.read_code()?;
        let relocated = self.relocate(&code);
        let text = match &relocated {
            Some(relocated) => &relocated.text,
            None => &code,
        };
        let as_block = self.block.as_ref().map(|name| commands::block(name, text));
        let reply = socket::send(self.to.as_deref(), as_block.as_ref().unwrap_or(text))?;

        let for_terminal = |message: &String| {
            let mapped = self.map_to_file(message, reply.input.as_deref(), relocated.as_ref());
            printable_lines(mapped.as_ref().unwrap_or(message))
        };
        for warning in &reply.warnings {
            eprintln!("{}", for_terminal(warning));
        }
        for line in reply.lines.iter().chain(&reply.offer) {
            print(&printable_lines(line))?;
        }
        if !reply.errors.is_empty() {
            let errors: Vec<String> = reply.errors.iter().map(for_terminal).collect();
            return Err(CliError(errors.join("\n")));
        }
        Ok(())
    }

    /// With `--file`, the code with its relative paths resolved against that file's folder.
    fn relocate(&self, code: &str) -> Option<Relocated> {
        let file = std::path::absolute(self.file.as_ref()?).ok()?;
        Some(Relocated::new(code, file.parent()?))
    }

    /// The code from the command line, or from standard input.
    fn read_code(&self) -> anyhow::Result<String> {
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
        Ok(SourceText::decode("".as_ref(), &bytes).text.clone())
    }

    /// Rewrites a message that starts with `input_name:line:column:` to point into `--file`.
    /// `input_name` is what the instance calls the code that was sent.
    fn map_to_file(
        &self,
        message: &str,
        input_name: Option<&str>,
        relocated: Option<&Relocated>,
    ) -> Option<String> {
        let after_name = message.strip_prefix(input_name?)?.strip_prefix(':')?;
        let (line, after_line) = after_name.split_once(':')?;
        let (column, rest) = after_line.split_once(':')?;
        let line: usize = line.parse().ok()?;
        let file = self.file.as_ref()?.display();
        let file_line = line + self.line.max(1) as usize - 1;
        let file_column = relocated?.original_column(line, column.parse().ok()?);
        Some(format!("{file}:{file_line}:{file_column}:{rest}"))
    }
}
