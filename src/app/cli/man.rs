//! `inkloop man`: one page for all the commands, made from the texts of `--help`.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::Arguments;

const CLOSING: &str = r#".SH EXIT STATUS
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

type Section = fn(&Man, &mut dyn Write) -> io::Result<()>;

fn rendered(man: &Man, section: Section) -> String {
    let mut roff = Vec::new();
    section(man, &mut roff).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&roff).into_owned()
}

/// With the usage of `--help` as its synopsis. clap_mangen's own shows flags without their values.
fn manual_of(mut command: Command) -> Man {
    let usage = command.render_usage().to_string().replace("Usage:", "");
    Man::new(command.override_usage(usage))
}

/// clap_mangen would give it a page of its own. Here its sections are the paragraphs of a subsection.
fn subsection(command: &Command) -> String {
    let man = manual_of(command.clone());
    let sections: [Section; 3] = [
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ];
    let paragraphs = sections.iter().filter_map(|&section| {
        let roff = rendered(&man, section);
        let (_, body) = roff.split_once("\n.SH ")?.1.split_once('\n')?;
        Some(body.to_owned()).filter(|body| !body.is_empty())
    });
    let body = paragraphs
        .collect::<Vec<_>>()
        .join(".PP\n")
        .replace(".PP\n.TP\n", ".TP\n");
    format!(".SS {}\n{body}", command.get_name())
}

pub fn page() -> String {
    // `--help` is listed only once, and a heading among the flags would end the list of commands.
    let plain = |command: Command| {
        command
            .disable_help_flag(true)
            .mut_args(|flag| flag.help_heading(None))
    };
    let mut all = Arguments::command()
        .disable_help_subcommand(true)
        .mut_subcommands(plain);
    all.build();
    let man = manual_of(all.clone()).title("INKLOOP");
    let opening: [Section; 5] = [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ];
    let opening = opening.map(|section| rendered(&man, section)).concat();
    let commands: String = all
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .map(subsection)
        .collect();
    format!("{opening}.SH COMMANDS\n{commands}{CLOSING}")
}
