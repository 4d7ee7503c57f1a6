//! Code that is run from one folder, but names its files from another.

use std::path::Path;

use super::lexer::{self, Token, TokenKind};

pub struct Relocated {
    pub text: String,
    /// What has been put before each name, and the offsets in `text` at which it starts.
    prefix: String,
    starts: Vec<usize>,
}

impl Relocated {
    /// Only names that are written out can be found.
    pub fn new(code: &str, folder: &Path) -> Self {
        let prefix = format!("{} + ", lexer::quoted(&folder.join("").to_string_lossy()));
        let tokens: Vec<Token> = lexer::code_tokens(code).collect();
        let (mut text, mut starts, mut copied) = (String::new(), Vec::new(), 0);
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

    /// The column in the code of a place in the text. Lines and columns count from 1.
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
        let is_added = |offset: &usize| {
            let latest = self.starts[..self.starts.partition_point(|start| start <= offset)].last();
            latest.is_some_and(|start| offset - start < self.prefix.len())
        };
        column
            - offsets
                .take(column.saturating_sub(1))
                .filter(is_added)
                .count()
    }
}

fn is_relative_file(tokens: &[Token], index: usize) -> bool {
    let near = |offset: isize| {
        index
            .checked_add_signed(offset)
            .and_then(|at| tokens.get(at))
            .map_or("", |token| token.text)
    };
    let is_model = near(1) == ")"
        && (matches!(
            near(-2),
            "load" | "model" | "mesh" | "warp" | "sound" | "file"
        ) || (near(-4), near(-1)) == ("load", ","));
    let is_picture =
        matches!(near(-2), "texture" | "picture" | "backdrop") && near(0).contains('.');
    tokens[index].kind == TokenKind::Text
        && (near(-1) == "import" || is_model || is_picture)
        && !Path::new(&near(0)[1..]).has_root()
}
