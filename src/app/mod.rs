//! The `inkloop` command: the live program, its console and the other subcommands.

pub mod cli;
pub mod console;
pub mod live;
mod lsp;
pub mod protocol;
