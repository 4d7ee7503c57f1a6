//! Every call of inkloop in a block of `sh` is parsed. Those that are quick and need no device are run too.

use super::shell::calls_of_inkloop;
use super::studio::{BUNDLED, Studio};
use super::{assert_none, blocks_in, extension};

const INPUTS: [&str; 10] = [
    "ron", "rhai", "take", "obj", "ply", "stl", "gltf", "glb", "vrm", "fbx",
];
/// A film in the manual is rendered this small.
const SHRUNK: [(&str, &str); 3] = [("--size", "64x36"), ("--frames", "1"), ("--dpi", "4")];

fn is_input(word: &str) -> bool {
    INPUTS.contains(&extension(word.as_ref()))
}

/// `MODEL` and `$model` stand for any model.
fn filled_in(word: &str) -> &str {
    if word.to_lowercase().trim_start_matches('$') == "model" {
        "model.obj"
    } else {
        word
    }
}

/// The parser reads all that comes before `--help`, and then nothing is done.
fn parse(studio: &Studio, arguments: &[&str]) -> Result<(), String> {
    let flags = arguments
        .split(|&word| word == "--")
        .next()
        .unwrap_or_default();
    studio.run(&[flags, &["--help"]].concat())
}

/// Whether every file is bundled, or can be made up. A bundled one that is missing will then be an error.
fn has_inputs(studio: &Studio, arguments: &[&str]) -> bool {
    let is_bundled = |path: &str| {
        path.split_once('/')
            .is_some_and(|(folder, _)| BUNDLED.contains(&folder))
    };
    let is_written = |index: usize| index > 0 && arguments[index - 1] == "--take";
    let mut inputs = arguments
        .iter()
        .enumerate()
        .filter(|&(index, word)| is_input(word) && !is_written(index));
    inputs.all(|(_, path)| is_bundled(path) || studio.stand_in(path))
}

fn shrunk<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let mut arguments = arguments.to_vec();
    let size_flag = if arguments.contains(&"--paper") {
        "--dpi"
    } else {
        "--size"
    };
    for (flag, value) in SHRUNK {
        match arguments.iter().position(|&word| word == flag) {
            Some(at) => arguments[at + 1] = value,
            None if flag == size_flag => arguments.extend([flag, value]),
            None => {}
        }
    }
    arguments
}

/// What `check` shares with the live program.
fn as_check<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let (mut kept, mut words) = (vec!["check"], arguments.iter().copied());
    while let Some(word) = words.next() {
        match word {
            "-e" | "--shaders" => kept.extend([word].into_iter().chain(words.next())),
            "--take" => _ = words.next(),
            _ if is_input(word) => kept.push(word),
            _ => {}
        }
    }
    kept
}

fn try_out(arguments: &[&str]) -> Result<(), String> {
    let studio = Studio::new();
    parse(&studio, arguments)?;
    match arguments
        .first()
        .copied()
        .filter(|word| !is_input(word) && !word.starts_with('-'))
    {
        // Or else a command that does not exist would be taken for a file.
        Some(command) if !["render", "check", "new"].contains(&command) => {
            studio.run(&["help", command])
        }
        _ if !has_inputs(&studio, arguments) => Ok(()),
        Some("render") => studio.run(&shrunk(arguments)),
        Some(_) => studio.run(arguments),
        None => studio.run(&as_check(arguments)),
    }
}

#[test]
fn every_command_is_accepted() {
    let calls = blocks_in("sh").into_iter().flat_map(|block| {
        calls_of_inkloop(&block.code)
            .into_iter()
            .map(move |words| (block.place.clone(), words))
    });
    let calls = Vec::from_iter(calls);
    assert!(calls.len() > 20, "{calls:?}");
    assert_none(calls.iter().filter_map(|(place, words)| {
        let arguments: Vec<&str> = words.iter().map(|word| filled_in(word)).collect();
        Some(format!("{place}: {}", try_out(&arguments).err()?))
    }));
}

#[test]
fn a_wrong_command_would_be_noticed() {
    for wrong in [
        "rendr",
        "bench --bogus",
        "--size 0x0",
        "render scene.ron",
        "scenes/gone.ron",
        "-e nothing()",
    ] {
        assert!(
            try_out(&Vec::from_iter(wrong.split(' '))).is_err(),
            "{wrong}"
        );
    }
}
