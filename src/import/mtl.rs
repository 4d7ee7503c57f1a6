//! The diffuse colours and textures of an OBJ model's material libraries.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::reading::companion;
use super::{Reading, keyword_of};
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::look::Color;
use crate::scene::asset::Patch;

/// Later ones are not opened.
const MOST_LIBRARIES: usize = 1000;

#[derive(Default)]
struct Material {
    color: Option<Color>,
    texture: Option<(PathBuf, Span)>,
}

pub struct Materials(HashMap<String, Material>);

impl Materials {
    /// `statements` hold what follows each `mtllib`: one name with spaces in it, or several names.
    pub fn read(model: &Path, statements: &[Span], reading: &mut Reading) -> Self {
        let (mut materials, mut seen) = (Self(HashMap::new()), Vec::new());
        for span in statements {
            let names = &span.source.text[span.bytes.clone()];
            let is_list = names.split_whitespace().all(|name| super::extension(Path::new(name)) == "mtl");
            let names: Vec<&str> = if is_list { names.split_whitespace().collect() } else { vec![names] };
            for path in names.into_iter().map(|name| companion(model, name)) {
                if !seen.contains(&path) && seen.len() < MOST_LIBRARIES {
                    match reading.text(&path) {
                        Ok(library) => materials.add(&library, &path, reading),
                        Err(error) => {
                            let cause = format!(
                                "the materials in {} are left out: {}",
                                path.display(),
                                error.summary()
                            );
                            reading.warn(&cause, || Diagnostic::error(&cause).at(span));
                        }
                    }
                    seen.push(path);
                }
            }
        }
        materials
    }

    fn add(&mut self, library: &Arc<Source>, path: &Path, reading: &mut Reading) {
        let mut current = None;
        for (keyword, rest) in library.text.lines().map(keyword_of) {
            match (keyword.to_lowercase().as_str(), &mut current) {
                ("newmtl", _) => current = Some(self.0.entry(rest.into()).or_default()),
                ("kd", Some(material)) => {
                    material.color = color(rest);
                    if material.color.is_none() {
                        let slip =
                            Diagnostic::error("this colour is left out: it is not one or three numbers");
                        reading.warn("kd", || slip.at(&Span::of_slice(library, rest)));
                    }
                }
                ("map_kd", Some(material)) => {
                    material.texture =
                        Some((companion(path, without_options(rest)), Span::of_slice(library, rest)));
                }
                _ => {}
            }
        }
    }

    /// With no library at all, a name only labels its faces.
    pub fn lacks(&self, name: &str) -> bool {
        !self.0.is_empty() && !self.0.contains_key(name) && !matches!(name, "" | "None" | "(null)")
    }

    /// A texture takes the place of the colour, which exporters then leave grey or black.
    pub fn patch(&self, name: &str, reading: &mut Reading) -> Patch {
        let Some(Material { color, texture }) = self.0.get(name) else { return Patch::default() };
        let texture =
            texture.as_ref().and_then(|(path, span)| reading.texture(path, |warning| warning.at(span)));
        Patch { color: color.filter(|_| texture.is_none()), texture, names: Vec::new() }
    }
}

/// One number is a grey.
fn color(words: &str) -> Option<Color> {
    let parts =
        words.split_whitespace().map_while(|word| word.parse::<f32>().ok().filter(|part| part.is_finite()));
    match parts.map(|part| part.clamp(0.0, 1.0)).collect::<Vec<_>>()[..] {
        [grey] => Some(Color([grey, grey, grey, 1.0])),
        [red, green, blue, ..] => Some(Color([red, green, blue, 1.0])),
        _ => None,
    }
}

/// Skips options such as `-s 2 2 1` and `-clamp on`. Each takes one word, and then any more numbers.
fn without_options(mut rest: &str) -> &str {
    while rest.starts_with('-') {
        rest = keyword_of(keyword_of(rest).1).1;
        while let (number, after) = keyword_of(rest)
            && number.parse::<f64>().is_ok()
        {
            rest = after;
        }
    }
    rest
}
