//! The table in `docs/theses.md` names only modules and tests that exist.

use std::fs;

use super::{Page, assert_none, root};

fn in_backticks(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

fn is_path(word: &str) -> bool {
    ["src/", "shaders/", "scripts/", "scenes/", "tests/"]
        .iter()
        .any(|folder| word.starts_with(folder))
}

fn has_test(file: &str, name: &str) -> bool {
    let text = fs::read_to_string(root().join(file)).unwrap_or_default();
    let starts_with_name = |test: &str| {
        let signature = test
            .lines()
            .map(str::trim)
            .find(|line| line.starts_with("fn "));
        signature.is_some_and(|signature| signature.starts_with(&format!("fn {name}(")))
    };
    text.split("#[test]").skip(1).any(starts_with_name)
}

/// In a cell of tests, each name belongs to the file before it.
fn missing_tests(cell: &str) -> Vec<String> {
    let (mut file, mut missing) = ("", Vec::new());
    for word in in_backticks(cell) {
        if is_path(word) {
            file = word;
        } else if !has_test(file, word) {
            missing.push(format!("{file} has no test {word}"));
        }
    }
    missing
}

#[test]
fn every_module_and_test_that_it_names_exists() {
    let page = Page::read("docs/theses.md".into()).prose;
    let tests: Vec<&str> = page
        .lines()
        .filter(|line| line.starts_with('|'))
        .filter_map(|row| row.split('|').nth(3))
        .collect();
    assert!(
        tests
            .iter()
            .filter(|cell| in_backticks(cell).count() > 1)
            .count()
            > 40
    );
    let gone = in_backticks(&page).filter(|word| is_path(word) && !root().join(word).exists());
    assert_none(
        gone.map(|path| format!("there is no {path}"))
            .chain(tests.into_iter().flat_map(missing_tests)),
    );
}
