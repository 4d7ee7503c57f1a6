//! The parser of MTL files, OBJ's material libraries. Only diffuse colours and textures are read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Affine2, Vec2};

use super::tokens::{parse_lenient_number, split_keyword};
use super::{ImportContext, extension};
use crate::base::diagnostic::{Diagnostic, SourceText, Span};
use crate::engine::look::Color;
use crate::engine::scene::asset::{Patch, PatchTexture, TextureWrap};

/// The most libraries that are opened for one model. Later ones are skipped.
const MAX_LIBRARIES: usize = 1000;

/// One `newmtl` block.
#[derive(Default)]
struct MtlMaterial {
    /// The colour from `Kd`.
    color: Option<Color>,
    /// The texture from `map_Kd`.
    diffuse_map: Option<DiffuseMap>,
}

/// A `map_Kd` statement.
struct DiffuseMap {
    path: PathBuf,
    /// The statement's arguments, at which a warning about the file points.
    span: Span,
    options: MapOptions,
}

/// The options of `map_Kd` that change how the texture is mapped.
struct MapOptions {
    /// The scale from `-s` and the offset from `-o`.
    uv_transform: Affine2,
    /// `Clamp` after `-clamp on`, and otherwise `Repeat`.
    wrap: TextureWrap,
}

/// The materials in all of a model's libraries.
#[derive(Default)]
pub struct MtlMaterials {
    by_name: HashMap<String, MtlMaterial>,
}

impl MtlMaterials {
    /// Reads the libraries of the OBJ file `model`. Each span is the text after one `mtllib`.
    pub fn read(model: &Path, mtllib_arguments: &[Span], context: &mut ImportContext) -> Self {
        let mut materials = Self::default();
        let mut opened = Vec::new();
        for span in mtllib_arguments {
            for name in library_names(span.text()) {
                let path = context.references.resolve(model, name);
                if opened.contains(&path) || opened.len() >= MAX_LIBRARIES {
                    continue;
                }
                match context.read_text_file(&path) {
                    Ok(library) => materials.parse_library(&library, &path, context),
                    Err(error) => {
                        let message = format!(
                            "the materials in {} are left out: {}",
                            path.display(),
                            error.summary()
                        );
                        context.warn_once(&message, || Diagnostic::error(&message).at(span));
                    }
                }
                opened.push(path);
            }
        }
        materials
    }

    fn parse_library(
        &mut self,
        library: &Arc<SourceText>,
        path: &Path,
        context: &mut ImportContext,
    ) {
        let mut current = None;
        for line in library.text.lines() {
            let (keyword, arguments) = split_keyword(line);
            let keyword = keyword.to_lowercase();
            if keyword == "newmtl" {
                current = Some(self.by_name.entry(arguments.into()).or_default());
                continue;
            }
            let Some(material) = &mut current else {
                continue;
            };
            match keyword.as_str() {
                "kd" => material.color = parse_color(arguments, library, context),
                "map_kd" => {
                    let (options, file_name) = parse_map_arguments(arguments);
                    material.diffuse_map = Some(DiffuseMap {
                        path: context.references.resolve(path, file_name),
                        span: Span::of_slice(library, arguments),
                        options,
                    });
                }
                _ => {}
            }
        }
    }

    /// Whether `name` should be in a library, but is not. In a model without any materials, a name
    /// only labels its faces.
    pub fn is_undefined(&self, name: &str) -> bool {
        let is_placeholder = matches!(name, "" | "None" | "(null)");
        !self.by_name.is_empty() && !self.by_name.contains_key(name) && !is_placeholder
    }

    /// How the material `name` scales and shifts the UVs of its faces.
    pub fn uv_transform(&self, name: &str) -> Affine2 {
        self.by_name
            .get(name)
            .and_then(|material| material.diffuse_map.as_ref())
            .map_or(Affine2::IDENTITY, |map| map.options.uv_transform)
    }

    /// A patch with the texture of the material `name`, or else with its colour.
    pub fn unnamed_patch(&self, name: &str, context: &mut ImportContext) -> Patch {
        let Some(material) = self.by_name.get(name) else {
            return Patch::default();
        };
        if let Some(map) = &material.diffuse_map
            && let Some(texture) = context.load_texture(&map.path, &map.span)
        {
            // The colour is dropped: beside a texture, exporters leave it grey or black.
            return Patch {
                texture: Some(PatchTexture {
                    wraps: [map.options.wrap; 2],
                    ..texture
                }),
                ..Patch::default()
            };
        }
        Patch {
            color: material.color,
            ..Patch::default()
        }
    }
}

/// The file names after `mtllib`: several if each word ends in `.mtl`, or else one with spaces.
fn library_names(argument: &str) -> Vec<&str> {
    let words: Vec<&str> = argument.split_whitespace().collect();
    let is_list = words.iter().all(|word| extension(Path::new(word)) == "mtl");
    if is_list { words } else { vec![argument] }
}

/// Parses the `arguments` of `Kd`, a slice of `library`. A single number is a grey.
fn parse_color(
    arguments: &str,
    library: &Arc<SourceText>,
    context: &mut ImportContext,
) -> Option<Color> {
    let warning =
        |message: &str| Diagnostic::error(message).at(&Span::of_slice(library, arguments));
    let without_comment = arguments.split('#').next().unwrap_or_default();
    let words: Vec<&str> = without_comment.split_whitespace().take(3).collect();
    let numbers: Option<Vec<f32>> = words.iter().copied().map(parse_lenient_number).collect();
    let channels = match numbers.as_deref() {
        Some(&[grey]) => [grey; 3],
        Some(&[red, green, blue]) => [red, green, blue],
        _ => {
            context.warn_once("kd", || {
                warning("this colour is left out: it is not one or three numbers")
            });
            return None;
        }
    };
    context.warn_of_decimal_commas(library, &words);
    // Exporters' rounding may go just past 1.
    let tolerated = 0.0..1.01;
    if !channels.iter().all(|channel| tolerated.contains(channel)) {
        context.warn_once("kd range", || {
            warning("a colour's numbers must be 0 to 1, so these are clamped")
        });
    }
    let [red, green, blue] = channels.map(|channel| channel.clamp(0.0, 1.0));
    Some(Color([red, green, blue, 1.0]))
}

/// Splits the arguments of `map_Kd` into its options and the file's name. An option such as
/// `-s 2 2 1` or `-clamp on` takes one word, and then any further numbers.
fn parse_map_arguments(mut rest: &str) -> (MapOptions, &str) {
    let mut scale = Vec2::ONE;
    let mut offset = Vec2::ZERO;
    let mut wrap = TextureWrap::Repeat;
    while rest.starts_with('-') {
        let (option, after_option) = split_keyword(rest);
        let (first_value, after_first_value) = split_keyword(after_option);
        let mut numbers = Vec::from_iter(parse_lenient_number(first_value));
        rest = after_first_value;
        while let (word, after_word) = split_keyword(rest)
            && let Some(number) = parse_lenient_number(word)
        {
            numbers.push(number);
            rest = after_word;
        }
        let vector_or = |default: f32| {
            let [u, v] = [0, 1].map(|axis| numbers.get(axis).copied().unwrap_or(default));
            Vec2::new(u, v)
        };
        match option {
            "-s" => scale = vector_or(1.0),
            "-o" => offset = vector_or(0.0),
            "-clamp" if first_value == "on" => wrap = TextureWrap::Clamp,
            "-clamp" => wrap = TextureWrap::Repeat,
            _ => {}
        }
    }
    let uv_transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
    (MapOptions { uv_transform, wrap }, rest)
}
