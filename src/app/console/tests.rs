use ratatui::backend::TestBackend;

use ratatui::crossterm::event::{Event, KeyModifiers};

use super::*;
use crate::app::live::Inboxes;

/// Runs `test` on a console over the demo, with the other threads' ends of the channels.
fn with_console(test: impl FnOnce(&mut Console, &Inboxes)) {
    let (channels, inboxes) = Channels::new(crate::testing::session(&[], "").show(), true);
    test(&mut Console::new(&channels, None), &inboxes);
}

/// A newline stands for Enter, a tab for Tab, and arrows for themselves.
fn type_in(console: &mut Console, keys: &str) {
    for key in keys.chars() {
        let code = match key {
            '\n' => KeyCode::Enter,
            '\t' => KeyCode::Tab,
            '↑' => KeyCode::Up,
            '↓' => KeyCode::Down,
            '←' => KeyCode::Left,
            '→' => KeyCode::Right,
            key => KeyCode::Char(key),
        };
        console.handle(Event::Key(code.into()));
    }
}

fn screen_of(console: &mut Console, columns: u16, rows: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(columns, rows)).unwrap();
    terminal.draw(|frame| view::draw(console, frame)).unwrap();
    terminal.backend().to_string()
}

fn submitted(inboxes: &Inboxes) -> Vec<String> {
    inboxes
        .worker
        .try_iter()
        .filter_map(|message| {
            if let WorkerMessage::Input(text, _) = message {
                Some(text)
            } else {
                None
            }
        })
        .collect()
}

#[test]
fn enter_waits_for_a_complete_input_and_history_brings_it_back() {
    with_console(|console, inboxes| {
        type_in(console, "fn f() {\n1");
        assert!(submitted(inboxes).is_empty());
        type_in(console, "}\n2\nf(\n\n\n");
        assert_eq!(submitted(inboxes), ["fn f() {\n1}", "2", "f("]);
        type_in(console, "7↑↑↑");
        assert_eq!(console.prompt.text(), "fn f() {\n1}");
        type_in(console, "↓↓↓");
        assert_eq!(console.prompt.text(), "7");
    });
}

#[test]
fn completion_shows_help_and_the_current_value() {
    with_console(|console, _| {
        type_in(console, "bru\t\"outl\t).color(\"red\").wi");
        let screen = screen_of(console, 80, 24);
        assert!(
            screen
                .lines()
                .any(|row| ["width", "4.8", "The width of the stroke."]
                    .iter()
                    .all(|part| row.contains(part))),
            "{screen}"
        );
        type_in(console, "↓\t");
        assert_eq!(
            console.prompt.text(),
            "brush(\"outline\").color(\"red\").wiggle("
        );
        assert!(
            screen_of(console, 80, 24)
                .contains("wiggle is 1.5. The largest sideways offset. Takes 0 to 200 points.")
        );
    });
}

#[test]
fn quit_works_below_an_unfinished_input() {
    with_console(|console, inboxes| {
        type_in(console, "brush(\n:quit\n");
        assert!(inboxes.endings.try_recv().unwrap().is_ok());
    });
}

#[test]
fn any_text_fits_any_terminal_and_stays_text() {
    with_console(|console, _| {
        console.handle(Event::Paste(
            "漢字 \x1b[31m\r\n".repeat(40) + "é".repeat(300).as_str(),
        ));
        console.show(&Reply::line("\x1b]0;title\x07"));
        for (columns, rows) in [(1, 1), (3, 2), (20, 5), (80, 24)] {
            assert!(!screen_of(console, columns, rows).contains(['\x1b', '\x07']));
        }
        assert!(screen_of(console, 80, 24).contains("\u{fffd}]0;title"));
    });
}

#[test]
fn history_lasts_between_runs() {
    let folder = tempfile::tempdir().unwrap();
    let open = || History::load(Some(folder.path().join("history")));
    open().add("two\nlines");
    assert_eq!(open().earlier(String::new()).unwrap(), "two\nlines");
}

#[test]
fn the_browser_filters_nudges_and_tells_where_a_setting_comes_from() {
    with_console(|console, inboxes| {
        console.handle(Event::Key(KeyCode::F(4).into()));
        type_in(console, "outline width");
        let screen = screen_of(console, 80, 24);
        assert!(
            screen
                .lines()
                .any(|row| ["brush(\"outline\").width", "4.8", "<demo script>:3"]
                    .iter()
                    .all(|it| row.contains(it))),
            "{screen}"
        );
        let mut nudges = |filter: &str, keys: &str| {
            (0..20).for_each(|_| console.handle(Event::Key(KeyCode::Backspace.into())));
            type_in(console, &format!("{filter}{keys}"));
            submitted(inboxes).pop().unwrap_or_default()
        };
        assert_eq!(nudges("coherence heal", "→→←←←"), "coherence().heal(1.4)");
        assert_eq!(
            nudges("coherence cover", "←"),
            "coherence().cover(\"mixed\")"
        );
        assert_eq!(
            nudges("inspect zoom", "\t→"),
            "inspect().zoom(1, 0.55, 0.5)"
        );
        assert_eq!(nudges("inspect votes", "→"), "inspect().votes(true)");
        assert_eq!(nudges("nothing is so", "→↓\t"), "");
        nudges("coherence bend", "\n");
        assert_eq!(
            (
                console.prompt.text().as_str(),
                console.channels.status.panel().is_none()
            ),
            ("coherence().bend(", true)
        );
    });
}

#[test]
fn every_panel_fits_any_terminal() {
    with_console(|console, _| {
        for (key, (columns, rows)) in
            (2..=4).flat_map(|key| [(1, 1), (7, 9), (30, 8), (200, 60)].map(|size| (key, size)))
        {
            console.channels.status.set_panel(None);
            console.handle(Event::Key(KeyCode::F(key).into()));
            assert!(
                screen_of(console, columns, rows).contains(if key == 4 {
                    "Esc close"
                } else {
                    "F8 pop"
                }) || columns < 80
            );
        }
    });
}

#[test]
fn alt_gr_types_its_character_as_windows_reports_it() {
    with_console(|console, _| {
        for typed in ['{', '@', 'ł', '}'] {
            console.handle(Event::Key(KeyEvent::new(
                KeyCode::Char(typed),
                KeyModifiers::CONTROL | KeyModifiers::ALT,
            )));
        }
        assert_eq!(console.prompt.text(), "{@ł}");
    });
}
