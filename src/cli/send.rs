//! `inkloop send`.

use clap::Args;

use super::{Failure, print};
use crate::diagnostic::printable_lines;
use crate::live::socket;

#[derive(Args)]
pub struct Send {
    /// Script text, or a console command such as :undo
    #[arg(allow_hyphen_values = true)]
    code: String,
    /// Which instance, if several are running
    #[arg(long, value_name = "NAME")]
    to: Option<String>,
}

impl Send {
    pub fn run(self) -> Result<(), Failure> {
        let reply = socket::send(self.to.as_deref(), &self.code)?;
        reply.warnings.iter().for_each(|warning| eprintln!("{}", printable_lines(warning)));
        reply.lines.iter().try_for_each(|line| print(&printable_lines(line)))?;
        if reply.errors.is_empty() { Ok(()) } else { Err(Failure(printable_lines(&reply.errors.join("\n")))) }
    }
}
