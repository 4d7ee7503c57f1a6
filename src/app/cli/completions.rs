//! `inkloop completions`.

use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;

use super::{Arguments, Failure, print};

const NAME: &str = env!("CARGO_PKG_NAME");

#[derive(Args)]
pub struct Completions {
    /// The shell to write them for
    shell: Shell,
}

/// clap_complete would offer the hidden commands too, and in zsh it would take a command for the first file.
fn flags_and_commands() -> Command {
    let all = Arguments::command();
    Command::new(NAME)
        .version(env!("CARGO_PKG_VERSION"))
        .args(
            all.get_arguments()
                .filter(|argument| !argument.is_positional()),
        )
        .subcommands(
            all.get_subcommands()
                .filter(|command| !command.is_hide_set()),
        )
}

/// Offers files beside the commands, and starts over after each. bash and fish fall back to files unasked.
fn with_files_for_zsh(script: &str) -> String {
    let dispatch = "case $line[1] in\n";
    let after_a_file = format!("{dispatch}            (*.*) _{NAME} && ret=0 ;;\n");
    script
        .replacen(
            &format!(":_{NAME}_commands\""),
            &format!(":{{_{NAME}_commands; _files}}\""),
            1,
        )
        .replacen(dispatch, &after_a_file, 1)
}

impl Completions {
    pub fn run(self) -> Result<(), Failure> {
        // Given standard output itself, it would panic once the reader has left.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut flags_and_commands(), NAME, &mut script);
        let script = String::from_utf8_lossy(&script).trim_end().to_owned();
        print(&if self.shell == Shell::Zsh {
            with_files_for_zsh(&script)
        } else {
            script
        })
    }
}
