//! `inkloop completions`: prints a completion script for a shell.

use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;

use super::{CliArgs, CliError, print};

const NAME: &str = env!("CARGO_PKG_NAME");

#[derive(Args)]
pub struct CompletionsArgs {
    /// The shell to write the completions for
    shell: Shell,
}

/// The program's flags and visible commands. Given the whole command line, clap_complete would
/// offer the hidden commands too, and in zsh it would take a command for the first file.
fn flags_and_commands() -> Command {
    let program = CliArgs::command();
    let flags = program
        .get_arguments()
        .filter(|argument| !argument.is_positional());
    let commands = program
        .get_subcommands()
        .filter(|command| !command.is_hide_set());
    Command::new(NAME)
        .version(env!("CARGO_PKG_VERSION"))
        .args(flags)
        .subcommands(commands)
}

/// Patches the zsh script to offer files beside the commands, and to start over after each file.
/// bash and fish fall back to files by themselves.
fn with_files_for_zsh(script: &str) -> String {
    let commands = format!(":_{NAME}_commands\"");
    let commands_and_files = format!(":{{_{NAME}_commands; _files}}\"");
    let dispatch = "case $line[1] in\n";
    let dispatch_with_files = format!("{dispatch}            (*.*) _{NAME} && ret=0 ;;\n");
    script
        .replacen(&commands, &commands_and_files, 1)
        .replacen(dispatch, &dispatch_with_files, 1)
}

impl CompletionsArgs {
    pub fn run(self) -> Result<(), CliError> {
        // Writing straight to standard output, clap_complete would panic on a closed pipe.
        let mut bytes = Vec::new();
        clap_complete::generate(self.shell, &mut flags_and_commands(), NAME, &mut bytes);
        let mut script = String::from_utf8_lossy(&bytes).trim_end().to_owned();
        if self.shell == Shell::Zsh {
            script = with_files_for_zsh(&script);
        }
        print(&script)
    }
}
