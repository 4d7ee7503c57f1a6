//! Rewrites code so that it finds its files when it is run from another folder.

use std::path::Path;

use super::lexer::{self, Token, TokenKind};

/// Code in which a folder has been put before each relative file name.
pub struct Relocated {
    pub text: String,
    /// The code that has been put before each name.
    prefix: String,
    /// The offsets in `text` at which a prefix starts.
    starts: Vec<usize>,
}

impl Relocated {
    /// Puts the files that `code` names under `folder`. Only names that are string literals can be found.
    pub fn new(code: &str, folder: &Path) -> Self {
        let prefix = format!("{} + ", lexer::quoted(&folder.join("").to_string_lossy()));
        let tokens: Vec<Token> = lexer::code_tokens(code).collect();
        let mut text = String::new();
        let mut starts = Vec::new();
        let mut copied = 0;
        for index in (0..tokens.len()).filter(|&index| is_relative_file(&tokens, index)) {
            text += &code[copied..tokens[index].start];
            starts.push(text.len());
            text += &prefix;
            copied = tokens[index].start;
        }
        Self {
            text: text + &code[copied..],
            prefix,
            starts,
        }
    }

    /// The column in the original code of a position in the rewritten text. Lines and columns count from 1.
    pub fn original_column(&self, line: usize, column: usize) -> usize {
        let line_start: usize = self
            .text
            .split_inclusive('\n')
            .take(line.saturating_sub(1))
            .map(str::len)
            .sum();
        let offsets = self.text[line_start..]
            .char_indices()
            .map(|(offset, _)| line_start + offset);
        let added = offsets
            .take(column.saturating_sub(1))
            .filter(|&offset| self.is_in_prefix(offset));
        column - added.count()
    }

    fn is_in_prefix(&self, offset: usize) -> bool {
        let begun = self.starts.partition_point(|&start| start <= offset);
        let latest = self.starts[..begun].last();
        latest.is_some_and(|start| offset - start < self.prefix.len())
    }
}

/// Whether the token at `index` is a string that names a file by a relative path.
fn is_relative_file(tokens: &[Token], index: usize) -> bool {
    let near = |offset: isize| {
        index
            .checked_add_signed(offset)
            .and_then(|at| tokens.get(at))
            .map_or("", |token| token.text)
    };
    if tokens[index].kind != TokenKind::Text {
        return false;
    }
    let literal = near(0);
    let is_import = near(-1) == "import";
    let is_only_argument = matches!(
        near(-2),
        "load" | "model" | "mesh" | "warp" | "sound" | "file" | "svg" | "font"
    );
    let is_after_object_name = near(-4) == "load" && near(-1) == ",";
    let is_asset = near(1) == ")" && (is_only_argument || is_after_object_name);
    // These calls also take the names of built-in pictures, which have no extension.
    let is_picture =
        matches!(near(-2), "texture" | "picture" | "backdrop") && literal.contains('.');
    let after_quote = &literal[1..];
    (is_import || is_asset || is_picture) && !Path::new(after_quote).has_root()
}
