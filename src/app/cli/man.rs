//! `inkloop man`: one page for all the commands, made from the texts of `--help`.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::CliArgs;

/// The sections after the commands, in roff.
const CLOSING_SECTIONS: &str = r#".SH EXIT STATUS
0 for success, 1 for bad input or a failed run, and 2 for wrong usage.
.SH ENVIRONMENT
.TP
.B WGPU_POWER_PREF
With \fBlow\fR, an integrated GPU is preferred to a discrete one.
.TP
.B WGPU_BACKEND
The graphics interface to use: \fBvulkan\fR, \fBmetal\fR or \fBdx12\fR.
.SH FILES
.TP
.I ~/.local/state/inkloop
On Linux: the history, the journal, and whatever the drivers print.
.SH EXAMPLES
.TP
.B inkloop model.glb
Opens a model in the default style. In the console, \fB:help\fR explains the scripts.
.TP
.B inkloop render model.glb \-\-frames 180 \-\-out film.mp4
Makes a film of it.
.TP
.B inkloop send \(aqbrush().width(8)\(aq
Widens every line in the running instance."#;

/// A method of [`Man`] that writes one section.
type SectionWriter = fn(&Man, &mut dyn Write) -> io::Result<()>;

fn render_section(man: &Man, section: SectionWriter) -> String {
    let mut roff = Vec::new();
    section(man, &mut roff).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&roff).into_owned()
}

/// A command's page, with the usage of `--help` as its synopsis. clap_mangen's own synopsis shows
/// flags without their values.
fn man_with_usage(mut command: Command) -> Man {
    let usage = command.render_usage().to_string().replace("Usage:", "");
    Man::new(command.override_usage(usage))
}

/// A subcommand as a subsection. clap_mangen would give it a page of its own, whose sections become
/// paragraphs here.
fn subsection(command: &Command) -> String {
    let man = man_with_usage(command.clone());
    let sections: [SectionWriter; 3] = [
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ];
    let mut paragraphs = Vec::new();
    for section in sections {
        let roff = render_section(&man, section);
        if let Some(body) = section_body(&roff)
            && !body.is_empty()
        {
            paragraphs.push(body.to_owned());
        }
    }
    // A tagged paragraph needs no paragraph break before it.
    let body = paragraphs.join(".PP\n").replace(".PP\n.TP\n", ".TP\n");
    format!(".SS {}\n{body}", command.get_name())
}

/// The roff after a section's heading.
fn section_body(roff: &str) -> Option<&str> {
    let (_preamble, section) = roff.split_once("\n.SH ")?;
    let (_heading, body) = section.split_once('\n')?;
    Some(body)
}

/// The whole man page, in roff.
pub fn page() -> String {
    // `--help` is listed only once, and a heading among the flags would end the list of commands.
    let simplify = |command: Command| {
        command
            .disable_help_flag(true)
            .mut_args(|flag| flag.help_heading(None))
    };
    let mut program = CliArgs::command()
        .disable_help_subcommand(true)
        .mut_subcommands(simplify);
    program.build();
    let man = man_with_usage(program.clone()).title("INKLOOP");
    let opening: [SectionWriter; 5] = [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ];
    let opening = opening
        .map(|section| render_section(&man, section))
        .concat();
    let commands: String = program
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .map(subsection)
        .collect();
    format!("{opening}.SH COMMANDS\n{commands}{CLOSING_SECTIONS}")
}
