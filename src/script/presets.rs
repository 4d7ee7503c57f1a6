//! The bundled styles in `scripts/`. The brushes and other nodes that they name are part of the
//! built-in layer, and `preset(name)` applies the rest.

use std::path::Path;
use std::sync::LazyLock;

use super::{Environment, ScriptOutput};
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};
use crate::engine::look::{Group, SettingsLayer};

macro_rules! presets {
    ($($name:literal),+) => {
        /// The names that `preset` takes.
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
    "gouache",
    "sumi-e",
    "blueprint",
    "technical",
    "comic"
);

/// The layer of each preset, in the order of [`NAMES`].
static LAYERS: LazyLock<Vec<SettingsLayer>> = LazyLock::new(|| {
    NAMES
        .iter()
        .zip(TEXTS)
        .map(|(name, text)| run_bundled(&format!("<preset {name}>"), text))
        .collect()
});

fn run_bundled(name: &str, text: &str) -> SettingsLayer {
    let mut output = ScriptOutput::default();
    let empty = Environment::default();
    let whole = Span::whole(&SourceText::new(name, text));
    if let Err(error) = empty.run(&empty, &whole, Path::new(""), &mut output) {
        panic!("built-in scripts are valid: {error}");
    }
    // A preset changes the style, and leaves what is sketched.
    output
        .layer
        .settings
        .retain(|key, _| key.node.group != Group::Sketch);
    output.layer
}

/// The lowest layer of settings.
pub fn built_in_style() -> &'static SettingsLayer {
    static LAYER: LazyLock<SettingsLayer> = LazyLock::new(|| {
        let mut layer = run_bundled(
            "<built-in style>",
            include_str!("../../scripts/built-in.rhai"),
        );
        for preset in LAYERS.iter() {
            for (key, setting) in &preset.settings {
                if key.node.name.is_some() {
                    layer.settings.insert(key.clone(), setting.clone());
                }
            }
            layer.named.extend(preset.named.clone());
        }
        layer
    });
    &LAYER
}

/// The layer of the preset with this name. [`built_in_style`] must have run the scripts already, as
/// it has in any session, since one script cannot start inside another.
pub(super) fn layer_of(name: &str) -> Result<&'static SettingsLayer> {
    let Some(index) = NAMES.iter().position(|known| *known == name) else {
        return Err(Diagnostic::error(format!("no preset is named {name:?}"))
            .hint(format!("there are: {}", NAMES.join(", ")))
            .suggest(name, NAMES.iter().copied()));
    };
    Ok(&LAYERS[index])
}
