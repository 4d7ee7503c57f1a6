//! Finds the calls of inkloop in shell code. A real shell would also run what stands around them.

use std::str::Chars;

/// The words of each simple command, without quotes. Nothing is expanded.
fn commands(code: &str) -> Vec<Vec<String>> {
    let (mut commands, mut words, mut word, mut rest) =
        (Vec::new(), Vec::new(), None::<String>, code.chars());
    loop {
        let next = rest.next();
        match next {
            Some('#') if word.is_none() => skip_line(&mut rest),
            Some('\\') => rest
                .next()
                .filter(|&c| c != '\n')
                .into_iter()
                .for_each(|c| word.get_or_insert_default().push(c)),
            Some(quote @ ('\'' | '"')) => {
                read_quoted(quote, &mut rest, word.get_or_insert_default())
            }
            Some(' ' | '\t') => words.extend(word.take()),
            None | Some('\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>') => {
                // The number in `2>` belongs to the redirection.
                words.extend(word.take().filter(|word| next != Some('>') || word != "2"));
                commands.push(std::mem::take(&mut words));
            }
            Some(c) => word.get_or_insert_default().push(c),
        }
        if next.is_none() {
            return commands;
        }
    }
}

fn skip_line(rest: &mut Chars) {
    let text = rest.as_str();
    *rest = text[text.find('\n').unwrap_or(text.len())..].chars();
}

fn read_quoted(quote: char, rest: &mut Chars, word: &mut String) {
    while let Some(c) = rest.next().filter(|&c| c != quote) {
        let is_escape = quote == '"' && c == '\\' && rest.as_str().starts_with(['"', '\\', '$']);
        word.extend(if is_escape { rest.next() } else { Some(c) });
    }
}

/// The arguments of each.
pub fn calls_of_inkloop(code: &str) -> Vec<Vec<String>> {
    let is_prefix = |word: &String| {
        word.contains('=') || ["do", "then", "time", "nice", "env"].contains(&&**word)
    };
    let call = |words: Vec<String>| {
        let mut words = words.into_iter().skip_while(is_prefix);
        words
            .next()
            .filter(|program| program.rsplit('/').next() == Some("inkloop"))?;
        Some(words.collect())
    };
    commands(code).into_iter().filter_map(call).collect()
}

#[test]
fn calls_are_found_among_other_commands() {
    let code = r##"cargo install inkloop # inkloop no
        A=b target/release/inkloop render \
            -e 'a("#");
b()' "c \"d\"" 2>log && inkloop man | less
        for m in a b; do inkloop out/#.obj; done"##;
    let expected = [
        &["render", "-e", "a(\"#\");\nb()", "c \"d\""][..],
        &["man"],
        &["out/#.obj"],
    ];
    assert_eq!(calls_of_inkloop(code), expected);
}
