//! The styles in `scripts/`. What they name is part of the built-in layer, and `preset` applies the rest.

use std::path::Path;
use std::sync::LazyLock;

use super::{Draft, Environment};
use crate::base::diagnostic::{Diagnostic, Result, Source, Span};
use crate::engine::look::{Group, Layer};

macro_rules! presets {
    ($($name:literal),+) => {
        pub const NAMES: &[&str] = &[$($name),+];
        const TEXTS: &[&str] = &[$(include_str!(concat!("../../scripts/", $name, ".rhai"))),+];
    };
}

presets!(
    "ink",
    "pencil",
    "ballpoint",
    "felt-tip",
    "charcoal",
    "chalk",
    "crayon",
    "watercolour",
    "oil",
    "sumi-e",
    "blueprint",
    "technical",
    "comic"
);

static LAYERS: LazyLock<Vec<Layer>> = LazyLock::new(|| {
    NAMES
        .iter()
        .zip(TEXTS)
        .map(|(name, text)| built_in(&format!("<preset {name}>"), text))
        .collect()
});

fn built_in(name: &str, text: &str) -> Layer {
    let (mut draft, empty) = (Draft::default(), Environment::default());
    let ran = empty.run(
        &empty,
        &Span::whole(&Source::new(name, text)),
        Path::new(""),
        &mut draft,
    );
    ran.unwrap_or_else(|error| panic!("built-in scripts are valid: {error}"));
    // A preset changes the style, and leaves what is sketched.
    draft
        .layer
        .settings
        .retain(|key, _| key.node.group != Group::Sketch);
    draft.layer
}

/// The lowest layer of settings.
pub fn built_in_style() -> &'static Layer {
    static LAYER: LazyLock<Layer> = LazyLock::new(|| {
        let mut layer = built_in(
            "<built-in style>",
            include_str!("../../scripts/built-in.rhai"),
        );
        for preset in LAYERS.iter() {
            let kit = preset
                .settings
                .iter()
                .filter(|(key, _)| key.node.name.is_some());
            layer
                .settings
                .extend(kit.map(|(key, setting)| (key.clone(), setting.clone())));
            layer.named.extend(preset.named.clone());
        }
        layer
    });
    &LAYER
}

/// [`built_in_style`] must have run the scripts already, as it has in any session.
pub(super) fn layer_of(name: &str) -> Result<&'static Layer> {
    let index = NAMES
        .iter()
        .position(|known| *known == name)
        .ok_or_else(|| {
            let error = Diagnostic::error(format!("no preset is named {name:?}"));
            error
                .hint(format!("there are: {}", NAMES.join(", ")))
                .suggest(name, NAMES.iter().copied())
        })?;
    Ok(&LAYERS[index])
}
