//! Writes `docs/reference.md` from the tables, and tests that the page and `:help` leave nothing
//! out.

use super::*;

fn table(title: &str, entries: &[HelpEntry]) -> String {
    let rows: String = entries
        .iter()
        .map(|(usage, help)| format!("| `{usage}` | {help} |\n"))
        .collect();
    format!("\n## {title}\n\n| | |\n| --- | --- |\n{rows}")
}

fn reference() -> String {
    let mut page = String::from(
        "# Reference\n\nGenerated from the program's own tables by `INKLOOP_BLESS=1 ./dev test`. ",
    );
    page += "[Scripts](scripts.md) explains how the calls combine.\n";
    for group in Group::ALL {
        page += &format!(
            "\n## `{}()`\n\n{}\n\n| Setting | Takes | Default | |\n| --- | --- | --- | --- |\n",
            group.call(),
            group.help()
        );
        for param in group.params() {
            page += &format!(
                "| `{}` | {} | `{}` | {} |\n",
                param.name,
                param.takes(),
                param.default_value(),
                param.help.replace('|', "\\|")
            );
        }
    }
    let tables = [
        ("Other calls", calls()),
        ("Signals and functions", signals()),
        ("Shapes", shapes()),
        ("Console commands", commands()),
        ("Keys", entries(&KEYS)),
    ];
    tables.iter().fold(page, |page, (title, entries)| {
        page + table(title, entries).as_str()
    })
}

#[test]
fn the_reference_page_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
    if std::env::var_os("INKLOOP_BLESS").is_some() {
        std::fs::write(path, reference()).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == reference(),
        "run INKLOOP_BLESS=1 ./dev test"
    );
}

#[test]
fn every_parameter_is_in_completion_help_and_the_reference() {
    let (look, page) = (Look::new(&[]).unwrap(), reference());
    for (group, param) in Group::ALL
        .into_iter()
        .flat_map(|group| group.params().iter().map(move |param| (group, param)))
    {
        let offered =
            crate::app::protocol::complete::complete(&format!("{}().", group.call()), &look, &[])
                .candidates;
        assert!(
            offered
                .iter()
                .any(|it| it.name == param.name && it.help == param.help),
            "{}",
            param.name
        );
        assert!(
            [param.name, group.call()]
                .iter()
                .all(|word| topic(word, &look).unwrap().contains(param.help)),
            "{}",
            param.name
        );
        let (call, mut draft) = (format!("|| brush().{}(1)", param.name), Default::default());
        let (source, nothing) = (
            crate::base::diagnostic::SourceText::new("", call),
            crate::script::Environment::default(),
        );
        let ran = nothing.run(
            &nothing,
            &crate::base::diagnostic::Span::whole(&source),
            "".as_ref(),
            &mut draft,
        );
        assert!(ran.is_ok(), "{} is a word of Rhai's own", param.name);
        assert!(
            page.contains(&format!("| `{}` | {} |", param.name, param.takes())),
            "{}",
            param.name
        );
    }
}

#[test]
fn every_topic_has_help() {
    let look = Look::new(&[]).unwrap();
    for name in topics() {
        assert!(
            topic(&name, &look).unwrap().len() > name.len() + 5,
            "{name}"
        );
    }
    assert!(
        topic("wigle", &look)
            .unwrap_err()
            .summary()
            .contains("did you mean `wiggle`")
    );
}
