//! The diffuse colours and textures of an OBJ model's material libraries.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Affine2, Vec2};

use super::{Reading, keyword_of, parse_paint_number};
use crate::base::diagnostic::{Diagnostic, Source, Span};
use crate::engine::look::Color;
use crate::engine::scene::asset::{Patch, Texture, Wrap};

/// Later ones are not opened.
const MOST_LIBRARIES: usize = 1000;

#[derive(Default)]
struct Material {
    color: Option<Color>,
    texture: Option<(PathBuf, Span)>,
    options: TextureOptions,
}

/// The options of `map_Kd` that change where the texture lies.
#[derive(Default)]
struct TextureOptions {
    /// From `-s` and `-o`.
    uv_transform: Affine2,
    /// From `-clamp on`.
    is_clamped: bool,
}

pub struct Materials(HashMap<String, Material>);

impl Materials {
    /// `statements` hold what follows each `mtllib`: one name with spaces in it, or several names.
    pub fn read(model: &Path, statements: &[Span], reading: &mut Reading) -> Self {
        let (mut materials, mut seen) = (Self(HashMap::new()), Vec::new());
        for span in statements {
            let names = &span.source.text[span.bytes.clone()];
            let is_list = names
                .split_whitespace()
                .all(|name| super::extension(Path::new(name)) == "mtl");
            let names: Vec<&str> = if is_list {
                names.split_whitespace().collect()
            } else {
                vec![names]
            };
            for name in names {
                let path = reading.companions.find(model, name);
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
                ("kd", Some(material)) => material.color = color(rest, library, reading),
                ("map_kd", Some(material)) => {
                    let (options, name) = split_options(rest);
                    material.texture = Some((
                        reading.companions.find(path, name),
                        Span::of_slice(library, rest),
                    ));
                    material.options = options;
                }
                _ => {}
            }
        }
    }

    /// With no library at all, a name only labels its faces.
    pub fn lacks(&self, name: &str) -> bool {
        !self.0.is_empty() && !self.0.contains_key(name) && !matches!(name, "" | "None" | "(null)")
    }

    /// How a material scales and shifts the texture coordinates of its faces.
    pub fn uv_transform(&self, name: &str) -> Affine2 {
        self.0
            .get(name)
            .map_or(Affine2::IDENTITY, |material| material.options.uv_transform)
    }

    /// A texture takes the place of the colour, which exporters then leave grey or black.
    pub fn patch(&self, name: &str, reading: &mut Reading) -> Patch {
        let Some(Material {
            color,
            texture,
            options,
        }) = self.0.get(name)
        else {
            return Patch::default();
        };
        let wrap = if options.is_clamped {
            Wrap::Clamp
        } else {
            Wrap::Repeat
        };
        let texture = texture
            .as_ref()
            .and_then(|(path, span)| reading.texture(path, |warning| warning.at(span)));
        let texture = texture.map(|texture| Texture {
            wraps: [wrap; 2],
            ..texture
        });
        Patch {
            color: color.filter(|_| texture.is_none()),
            texture,
            names: Vec::new(),
        }
    }
}

/// The colour that follows `Kd`, in which one number is a grey. `text` is a part of `library`.
fn color(text: &str, library: &Arc<Source>, reading: &mut Reading) -> Option<Color> {
    let slip = |message: &str| Diagnostic::error(message).at(&Span::of_slice(library, text));
    let without_comment = text.split('#').next().unwrap_or_default();
    let words: Vec<&str> = without_comment.split_whitespace().take(3).collect();
    let numbers: Option<Vec<f32>> = words.iter().map(|word| parse_paint_number(word)).collect();
    let parts = match numbers.as_deref() {
        Some(&[grey]) => [grey; 3],
        Some(&[red, green, blue]) => [red, green, blue],
        _ => {
            reading.warn("kd", || {
                slip("this colour is left out: it is not one or three numbers")
            });
            return None;
        }
    };
    reading.warn_of_commas(library, &words);
    // Exporters' rounding may go just past 1.
    if parts.iter().any(|part| !(0.0..1.01).contains(part)) {
        reading.warn("kd range", || {
            slip("a colour's numbers must be 0 to 1, so these are clamped")
        });
    }
    let [red, green, blue] = parts.map(|part| part.clamp(0.0, 1.0));
    Some(Color([red, green, blue, 1.0]))
}

/// Divides what follows `map_Kd` into its options and the file's name. An option such as `-s 2 2 1` or
/// `-clamp on` takes one word, and then any more numbers.
fn split_options(mut rest: &str) -> (TextureOptions, &str) {
    let mut scale = Vec2::ONE;
    let mut offset = Vec2::ZERO;
    let mut is_clamped = false;
    while rest.starts_with('-') {
        let (option, after_option) = keyword_of(rest);
        let (first, after_first) = keyword_of(after_option);
        let mut numbers = Vec::from_iter(parse_paint_number(first));
        rest = after_first;
        while let (word, after) = keyword_of(rest)
            && let Some(number) = parse_paint_number(word)
        {
            numbers.push(number);
            rest = after;
        }
        let pair = |missing: f32| {
            Vec2::from([0, 1].map(|axis| numbers.get(axis).copied().unwrap_or(missing)))
        };
        match option {
            "-s" => scale = pair(1.0),
            "-o" => offset = pair(0.0),
            "-clamp" => is_clamped = first == "on",
            _ => {}
        }
    }
    let uv_transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
    (
        TextureOptions {
            uv_transform,
            is_clamped,
        },
        rest,
    )
}
