//! Every block of code runs, or is listed here with the reason why it does not.

use super::studio::Studio;
use super::{Block, Page, assert_none, blocks_in, pages};

const TESTED: [&str; 5] = ["rhai", "ron", "wgsl", "json", "sh"];
/// A language, the pages on which it may go untested here, and why.
const UNTESTED: [(&str, &str, &str); 7] = [
    ("text", "", "it is a diagram, or what the program prints"),
    ("haskell", "docs/tidal.md", "it needs TidalCycles"),
    (
        "lua",
        "docs/editors.md",
        "it belongs in the reader's configuration",
    ),
    ("toml", "docs/editors.md", "it needs Helix"),
    ("elisp", "docs/editors.md", "it needs Emacs"),
    (
        "rust",
        "docs/library.md",
        "the library's own tests compile it",
    ),
    (
        "toml",
        "docs/library.md",
        "it belongs in the reader's Cargo.toml",
    ),
];
/// Its blocks build on each other.
const TUTORIAL: &str = "docs/tutorial.md";

fn assert_each(blocks: &[Block], test: impl Fn(&str) -> Result<(), String>) {
    assert_none(
        blocks
            .iter()
            .filter_map(|it| Some(format!("{}: {}", it.place, test(&it.code).err()?))),
    );
}

#[test]
fn every_block_is_in_a_language_that_is_tested_or_excused() {
    let is_known = |block: &Block| {
        let without_attributes = block.language.split(',').next();
        TESTED.contains(&&*block.language)
            || UNTESTED.iter().any(|&(language, page, _)| {
                without_attributes == Some(language) && block.place.starts_with(page)
            })
    };
    let unknown = pages()
        .flat_map(|page| page.blocks)
        .filter(|block| !is_known(block));
    assert_none(unknown.map(|it| {
        format!(
            "{}: nothing tests {:?}; plain words are `text`",
            it.place, it.language
        )
    }));
}

#[test]
fn every_script_draws_a_frame() {
    let (studio, mut blocks) = (Studio::new(), blocks_in("rhai"));
    blocks.retain(|block| !block.place.starts_with(TUTORIAL));
    assert_each(&blocks, |code| {
        for call in ["load(\"", "sound(\"", "backdrop(\"", "picture(\""] {
            for argument in code.split(call).skip(1) {
                studio.stand_in(argument.split('"').next().unwrap_or_default());
            }
        }
        studio.trace(&["-e", code])
    });
}

#[test]
fn the_steps_of_the_tutorial_run_in_turn() {
    let steps = Page::read(TUTORIAL.into()).blocks;
    let arguments: Vec<&str> = steps.iter().flat_map(|step| ["-e", &step.code]).collect();
    assert!(steps.len() > 1);
    assert_none(Studio::new().trace(&arguments).err());
}

#[test]
fn every_scene_draws_a_frame() {
    let studio = Studio::new();
    studio.stand_in("car.glb");
    assert_each(&blocks_in("ron"), |code| {
        studio.write("snippet.ron", code);
        studio.trace(&["snippet.ron"])
    });
}

#[test]
fn every_shader_is_a_valid_hook() {
    assert_each(&blocks_in("wgsl"), |code| {
        let hooks = ["brush", "basecoat", "paper", "post"];
        let hook = hooks
            .iter()
            .find(|hook| code.contains(&format!("fn {hook}(")))
            .ok_or("it is no hook")?;
        let studio = Studio::new();
        studio.write(format!("shaders/{hook}.wgsl"), code);
        studio.run(&["check", "--shaders", "shaders"])
    });
}

#[test]
fn all_json_is_well_formed() {
    assert_each(&blocks_in("json"), |code| {
        let mut values = serde_json::Deserializer::from_str(code).into_iter::<serde_json::Value>();
        values.try_for_each(|value| value.map(drop).map_err(|error| error.to_string()))
    });
}
