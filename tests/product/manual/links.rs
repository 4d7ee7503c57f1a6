//! Every relative link leads to a file, and to a heading if it names one.

use std::path::Path;

use super::{Page, assert_none, extension, pages, root};

/// The targets of links and pictures, in Markdown and in HTML.
fn targets(prose: &str) -> impl Iterator<Item = &str> {
    let ways = [("](", ')'), (" src=\"", '"'), (" href=\"", '"')].into_iter();
    ways.flat_map(move |(start, end)| {
        prose
            .split(start)
            .skip(1)
            .filter_map(move |rest| rest.split(end).next())
    })
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = heading
        .trim()
        .chars()
        .filter(|&c| c.is_alphanumeric() || " -_".contains(c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

fn resolves(target: &str, from: &Path) -> bool {
    let (file, fragment) = target.split_once('#').unwrap_or((target, ""));
    let path = if file.is_empty() {
        from.into()
    } else {
        from.with_file_name(file)
    };
    let has_heading = || {
        let prose = Page::read(path.clone()).prose;
        prose
            .lines()
            .any(|line| line.starts_with('#') && anchor(line.trim_start_matches('#')) == fragment)
    };
    root().join(&path).exists()
        && (fragment.is_empty() || extension(&path) != "md" || has_heading())
}

#[test]
fn every_relative_link_resolves() {
    let readme = Path::new("README.md");
    assert!(
        resolves("#limits", readme) && !resolves("#gone", readme) && !resolves("gone.md", readme)
    );
    assert_none(pages().flat_map(|Page { path, prose, .. }| {
        let broken =
            targets(&prose).filter(|target| !target.contains("://") && !resolves(target, &path));
        broken
            .map(|target| format!("{}: {target} leads nowhere", path.display()))
            .collect::<Vec<_>>()
    }));
}
