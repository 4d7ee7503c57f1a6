//! Tests of the README and of every page under `docs`.

mod commands;
mod links;
mod shell;
mod snippets;
mod studio;
mod theses;

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// All the files under a folder of the repository, by their paths from its root.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(root().join(folder)).unwrap();
    let mut paths: Vec<PathBuf> = entries
        .map(|entry| folder.join(entry.unwrap().file_name()))
        .collect();
    paths.sort();
    paths
        .into_iter()
        .flat_map(|path| {
            if root().join(&path).is_dir() {
                files_in(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

fn extension(path: &Path) -> &str {
    path.extension()
        .and_then(|it| it.to_str())
        .unwrap_or_default()
}

struct Page {
    /// From the root.
    path: PathBuf,
    /// All that is outside the blocks.
    prose: String,
    blocks: Vec<Block>,
}

/// A fenced block.
struct Block {
    /// The page and the line.
    place: String,
    language: String,
    code: String,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(root().join(&path)).unwrap();
        let (mut prose, mut blocks, mut open) = (String::new(), Vec::new(), None::<Block>);
        for (number, line) in (1..).zip(text.lines()) {
            match (line.trim_start().strip_prefix("```"), &mut open) {
                (Some(_), Some(_)) => blocks.extend(open.take()),
                (Some(language), None) => {
                    let place = format!("{}:{number}", path.display());
                    open = Some(Block {
                        place,
                        language: language.into(),
                        code: String::new(),
                    });
                }
                (None, Some(block)) => block.code.extend([line, "\n"]),
                (None, None) => prose.extend([line, "\n"]),
            }
        }
        assert!(
            open.is_none(),
            "{}: a block is never closed",
            path.display()
        );
        Self {
            path,
            prose,
            blocks,
        }
    }
}

fn pages() -> impl Iterator<Item = Page> {
    let docs = files_in("docs".as_ref())
        .into_iter()
        .filter(|path| extension(path) == "md");
    docs.chain(["README.md".into()]).map(Page::read)
}

/// There must be one, or its test would pass without looking at anything.
fn blocks_in(language: &str) -> Vec<Block> {
    let blocks: Vec<Block> = pages()
        .flat_map(|page| page.blocks)
        .filter(|it| it.language == language)
        .collect();
    assert!(!blocks.is_empty(), "no page has a block of {language}");
    blocks
}

/// Shows them all at once.
#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
