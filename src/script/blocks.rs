//! Blocks: the paragraphs of a script, which an editor runs and mutes one at a time.
//!
//! Running a block never adds to an earlier run. The block takes the place of its old version in the text that
//! is running, and that whole text is loaded again.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::{Algorithm, capture_diff_slices};

use super::lexer::{self, Token, TokenKind};

/// The start of each line of a muted block. To Rhai it is a comment.
const MUTE_MARK: &str = "//~";

/// The byte ranges of a script's blocks. Empty lines part them, except within brackets or a chain of calls.
///
/// While a bracket or a string is left open, that would join all the blocks after it. Then indentation decides.
pub fn ranges(text: &str) -> Vec<Range<usize>> {
    let nested = nested_ranges(text);
    let mut blocks: Vec<Range<usize>> = Vec::new();
    let mut follows_gap = true;
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let end = start + line.trim_end().len();
        let is_nested = match &nested {
            Some(nested) => {
                let next = nested.partition_point(|range| range.end <= start);
                nested.get(next).is_some_and(|range| range.start < start)
            }
            None => line.starts_with([' ', '\t', '}', ')', ']']),
        };
        let continues = !follows_gap || is_nested || line.trim_start().starts_with('.');
        follows_gap = end == start;
        match blocks.last_mut() {
            _ if follows_gap => {}
            Some(block) if continues => block.end = end,
            _ => blocks.push(start..end),
        }
        start += line.len();
    }
    blocks
}

/// The outermost brackets, strings and comments, in order. `None` if one of them lacks its end.
fn nested_ranges(text: &str) -> Option<Vec<Range<usize>>> {
    let mut nested = Vec::new();
    let mut depth = 0;
    let mut opening = 0;
    for token in lexer::tokens(text).filter(|token| token.kind != TokenKind::Space) {
        if depth == 0 {
            opening = token.start;
        }
        depth += token.nesting();
        if depth < 0 || token.is_open {
            return None;
        }
        if depth == 0 {
            nested.push(opening..token.end());
        }
    }
    (depth == 0).then_some(nested)
}

/// The offset at which a line starts. Lines count from 0.
pub fn line_start(text: &str, line: usize) -> usize {
    text.split_inclusive('\n').take(line).map(str::len).sum()
}

/// The block that holds a line, or else the one before it, or else the first.
pub fn at_line(text: &str, line: usize) -> Option<Range<usize>> {
    let offset = line_start(text, line);
    let blocks = ranges(text);
    let begun = blocks.partition_point(|block| block.start <= offset);
    blocks.get(begun.saturating_sub(1)).cloned()
}

/// The lines that a range of `text` covers, counted from 0.
pub fn lines_of(text: &str, range: &Range<usize>) -> Range<usize> {
    let first = text[..range.start].matches('\n').count();
    first..first + text[range.clone()].matches('\n').count() + 1
}

/// `text` with a semicolon after each block that lacks one. Such a block runs alone, but not with another
/// after it.
pub fn terminated(text: &str) -> String {
    let mut result = text.to_owned();
    for range in ranges(text).into_iter().rev() {
        let block = &text[range.clone()];
        let ends_statement = |last: &Token| !matches!(last.text, ";" | "}");
        if let Some(last) = lexer::code_tokens(block).last().filter(ends_statement)
            && !last.is_open
            && !lexer::needs_more(block)
        {
            result.insert(range.start + last.end(), ';');
        }
    }
    result
}

/// The text that runs once the block at `line` of `edited` has been run.
///
/// That block replaces its old version in `running`. Other blocks that have been edited keep their old versions,
/// and those that have been deleted go. Lines keep their numbers in `edited` as far as they can.
pub fn with_block_run(running: &str, edited: &str, line: usize) -> String {
    let running = terminated(running);
    let edited = terminated(edited);
    let old: Vec<&str> = ranges(&running)
        .into_iter()
        .map(|it| &running[it])
        .collect();
    let places = ranges(&edited);
    let new: Vec<&str> = places.iter().map(|it| &edited[it.clone()]).collect();

    // For each new block, the old ones that it was made from.
    let mut predecessors: Vec<Vec<&str>> = vec![Vec::new(); new.len()];
    for change in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let gone = change
            .old_range()
            .filter(|&index| !new.contains(&old[index]));
        for index in gone {
            let successor = if change.old_range().len() == change.new_range().len() {
                change.new_range().nth(index - change.old_range().start)
            } else {
                let likeness = |&candidate: &usize| shared_words(old[index], new[candidate]);
                change.new_range().rev().max_by_key(likeness)
            };
            if let Some(successor) = successor {
                predecessors[successor].push(old[index]);
            }
        }
    }

    let chosen = at_line(&edited, line);
    let mut result = edited.clone();
    for (index, place) in places.iter().enumerate().rev() {
        if Some(place) == chosen.as_ref() || old.contains(&new[index]) {
            continue;
        }
        let kept = predecessors[index].join("\n\n");
        let missing_lines = new[index]
            .matches('\n')
            .count()
            .saturating_sub(kept.matches('\n').count());
        result.replace_range(place.clone(), &(kept + "\n".repeat(missing_lines).as_str()));
    }
    result
}

/// How many different words, numbers and strings two blocks have in common.
fn shared_words(first: &str, second: &str) -> usize {
    fn words(block: &str) -> BTreeSet<&str> {
        block.split(|c: char| !c.is_alphanumeric()).collect()
    }
    words(first).intersection(&words(second)).count()
}

pub fn is_muted_line(line: &str) -> bool {
    line.starts_with(MUTE_MARK)
}

/// A line without its mute mark, if it has one.
pub fn unmuted_line(line: &str) -> &str {
    match line.strip_prefix(MUTE_MARK) {
        Some(rest) => rest.strip_prefix(' ').unwrap_or(rest),
        None => line,
    }
}

pub fn is_muted(block: &str) -> bool {
    block.lines().all(is_muted_line)
}

/// A block with each of its lines made a comment, or a muted block as it was before.
pub fn with_mute_toggled(block: &str) -> String {
    let was_muted = is_muted(block);
    let toggle = |line: &str| {
        if was_muted {
            unmuted_line(line).to_owned()
        } else {
            format!("{MUTE_MARK} {line}")
        }
    };
    block.lines().map(toggle).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocks(text: &str) -> Vec<&str> {
        ranges(text).into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn empty_lines_part_blocks_except_within_brackets_and_chains() {
        let text = "\na();\r\nb();\n  \nfn f() {\nx();\n\ny();\n}\n\nc()\n\n  .d(`\n\n`);";
        let expected = [
            "a();\r\nb();",
            "fn f() {\nx();\n\ny();\n}",
            "c()\n\n  .d(`\n\n`);",
        ];
        assert_eq!(blocks(text), expected);
        assert_eq!(
            blocks("a(\"\n\nif b {\n\n  c\n}"),
            ["a(\"", "if b {\n\n  c\n}"]
        );
    }

    #[test]
    fn running_a_block_leaves_the_edits_in_other_blocks_out() {
        let running = "a(1);\n\nb(1);\n\nc(1);";
        for (edited, line, expected) in [
            ("a(2);\n\nb(2);\n\nc(2);", 2, "a(1);\n\nb(2);\n\nc(1);"),
            ("a(\n\nb(2)\n\nc(1);", 3, "a(1);\n\nb(2);\n\nc(1);"),
            ("n();\n\na(2);\n\nb(1);", 0, "n();\n\na(1);\n\nb(1);"),
            ("c(1);\n\na(2);", 2, "c(1);\n\na(2);"),
        ] {
            assert_eq!(with_block_run(running, edited, line), expected);
        }
        assert_eq!(
            with_block_run(running, "a(1);\n\nc(2);", 2),
            "a(1);\n\nc(2);"
        );
        let moved_down = with_block_run(running, "n();\nm();\n\na(2);\n\nb(1);", 3);
        assert_eq!(moved_down, "\n\n\na(2);\n\nb(1);");
    }

    #[test]
    fn a_muted_block_stays_one_block_and_comes_back_whole() {
        let block = "fn f() {\n\n    // note\n}";
        let muted = with_mute_toggled(block);
        assert_eq!(lexer::code_tokens(&muted).count(), 0);
        assert_eq!(blocks(&muted).len(), 1);
        assert_eq!(with_mute_toggled(&muted), block);
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded_proptest(500))]

        #[test]
        fn any_text_has_ordered_blocks_and_running_one_unchanged_changes_nothing(
            text in r#"(a\(1\)|\.b|;|\n|\n\n|\r\n|[ (){}"`é]|//|/\*|\*/){0,24}"#,
            line in 0..8_usize,
        ) {
            let found = ranges(&text);
            assert!(found.is_sorted_by(|a, b| a.end < b.start));
            let without_space = |text: &str| text.split_whitespace().collect::<String>();
            assert_eq!(without_space(&blocks(&text).concat()), without_space(&text));
            assert_eq!(with_block_run(&text, &text, line), terminated(&text));
            for block in blocks(&text).into_iter().filter(|block| !block.contains('\r')) {
                assert_eq!(with_mute_toggled(&with_mute_toggled(block)), block);
            }
        }
    }
}
