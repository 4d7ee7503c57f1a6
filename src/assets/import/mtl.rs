//! The parser of MTL files, OBJ's material libraries.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3};

use super::emission::{Emission, linear_from_srgb, srgb_from_linear};
use super::tokens::{parse_lenient_number, split_keyword};
use super::{ImportContext, extension, transparency};
use crate::base::diagnostic::{Diagnostic, SourceText, Span};
use crate::engine::look::Color;
use crate::engine::scene::asset::{AlphaMode, Patch, PatchTexture, TextureWrap};

/// The most libraries that are opened for one model. Later ones are skipped.
const MAX_LIBRARIES: usize = 1000;

/// One `newmtl` block.
#[derive(Default)]
struct MtlMaterial {
    /// The colour from `Kd`.
    color: Option<Color>,
    /// The texture from `map_Kd`.
    diffuse_map: Option<TextureMap>,
    /// The emission from `Ke`, in linear light.
    emission: Option<Vec3>,
    /// The texture from `map_Ke`.
    emissive_map: Option<TextureMap>,
    /// The alpha from `d`.
    dissolve: Option<f32>,
    /// One minus the alpha, from `Tr`. Where both are given, `d` counts.
    transparency: Option<f32>,
    /// The alpha texture from `map_d`.
    dissolve_map: Option<TextureMap>,
}

/// How a library writes its colours. The format does not say.
#[derive(Clone, Copy)]
enum ColorEncoding {
    /// As they are on screen, which is what most programs write.
    Srgb,
    /// In linear light, which is what Blender writes.
    Linear,
}

impl ColorEncoding {
    /// The encoding of the program that a file's first line names. `None` if that is no comment.
    fn of_file(file: &SourceText) -> Option<Self> {
        let comment = file.text.trim_start().strip_prefix('#')?;
        let is_from_blender = comment.trim_start().starts_with("Blender");
        Some(if is_from_blender {
            Self::Linear
        } else {
            Self::Srgb
        })
    }

    /// The colour on screen. Channels over 1 are clamped.
    fn to_color(self, channels: [f32; 3]) -> Color {
        let [red, green, blue] = channels.map(|channel| channel.clamp(0.0, 1.0));
        match self {
            Self::Srgb => Color([red, green, blue, 1.0]),
            Self::Linear => srgb_from_linear(channels),
        }
    }

    /// The colour in linear light. Channels over 1 are kept.
    fn to_linear(self, [red, green, blue]: [f32; 3]) -> Vec3 {
        match self {
            Self::Srgb => linear_from_srgb(Color([red, green, blue, 1.0])),
            Self::Linear => Vec3::new(red, green, blue),
        }
    }
}

/// A statement that names a texture, such as `map_Kd`.
struct TextureMap {
    path: PathBuf,
    /// The statement's arguments, at which a warning about the file points.
    span: Span,
    options: MapOptions,
}

impl TextureMap {
    /// Parses the `arguments` of a statement, which are a slice of the `library` at `path`.
    fn parse(
        arguments: &str,
        library: &Arc<SourceText>,
        path: &Path,
        context: &mut ImportContext,
    ) -> Self {
        let (options, file_name) = parse_map_arguments(arguments, context);
        Self {
            path: context.references.resolve(path, file_name),
            span: Span::of_slice(library, arguments),
            options,
        }
    }

    fn load(&self, context: &mut ImportContext) -> Option<PatchTexture> {
        Some(PatchTexture {
            wraps: [self.options.wrap; 2],
            ..context.load_texture(&self.path, &self.span)?
        })
    }
}

/// The options of a [`TextureMap`] that change how the texture is mapped.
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
    /// The patch of each material that has been used, so that its emission is baked only once.
    patches: HashMap<String, Patch>,
}

impl MtlMaterials {
    /// Reads the libraries of the OBJ file `model`, which holds `source`. Each span is the text
    /// after one `mtllib`.
    pub fn read(
        model: &Path,
        source: &SourceText,
        mtllib_arguments: &[Span],
        context: &mut ImportContext,
    ) -> Self {
        let mut materials = Self::default();
        let mut opened = Vec::new();
        for span in mtllib_arguments {
            for name in library_names(span.text()) {
                let path = context.references.resolve(model, name);
                if opened.contains(&path) || opened.len() >= MAX_LIBRARIES {
                    continue;
                }
                match context.read_text_file(&path) {
                    Ok(library) => {
                        let encoding = ColorEncoding::of_file(&library)
                            .or(ColorEncoding::of_file(source))
                            .unwrap_or(ColorEncoding::Srgb);
                        materials.parse_library(&library, &path, encoding, context);
                    }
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
        encoding: ColorEncoding,
        context: &mut ImportContext,
    ) {
        let mut current = None;
        for line in library.text.lines() {
            let (written_keyword, arguments) = split_keyword(line);
            let keyword = written_keyword.to_lowercase();
            if keyword == "newmtl" {
                current = Some(self.by_name.entry(arguments.into()).or_default());
                continue;
            }
            let Some(material) = &mut current else {
                continue;
            };
            match keyword.as_str() {
                "kd" => {
                    let channels = parse_reflectance(arguments, library, context);
                    material.color = channels.map(|channels| encoding.to_color(channels));
                }
                "ke" => {
                    let channels = parse_color(arguments, library, context);
                    material.emission = channels.map(|channels| encoding.to_linear(channels));
                }
                "d" => material.dissolve = parse_alpha(arguments, library, context),
                "tr" => material.transparency = parse_alpha(arguments, library, context),
                "map_d" => {
                    material.dissolve_map =
                        Some(TextureMap::parse(arguments, library, path, context));
                }
                "map_kd" => {
                    material.diffuse_map =
                        Some(TextureMap::parse(arguments, library, path, context));
                }
                "map_ke" => {
                    material.emissive_map =
                        Some(TextureMap::parse(arguments, library, path, context));
                }
                _ if keyword.is_empty() || keyword.starts_with('#') => {}
                _ => context.leave_out("MTL statements", written_keyword),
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
            .and_then(|material| {
                material
                    .diffuse_map
                    .as_ref()
                    .or(material.emissive_map.as_ref())
                    .or(material.dissolve_map.as_ref())
            })
            .map_or(Affine2::IDENTITY, |map| map.options.uv_transform)
    }

    /// A patch that looks like the material `name`.
    pub fn unnamed_patch(&mut self, name: &str, context: &mut ImportContext) -> Patch {
        let Some(material) = self.by_name.get(name) else {
            return Patch::default();
        };
        if let Some(patch) = self.patches.get(name) {
            return patch.clone();
        }
        let patch = material.to_patch(context);
        self.patches.insert(name.into(), patch.clone());
        patch
    }
}

impl MtlMaterial {
    /// A patch with the material's texture, or else with its colour, and with its emission added.
    fn to_patch(&self, context: &mut ImportContext) -> Patch {
        let mut patch = Patch {
            texture: self.diffuse_map.as_ref().and_then(|map| map.load(context)),
            ..Patch::default()
        };
        // Beside a texture the colour is dropped, since exporters leave it grey or black.
        if patch.texture.is_none() {
            patch.color = self.color;
        }
        if let Some(emission) = self.read_emission(context)
            && let Err(error) = emission.add_to(&mut patch, context)
            && let Some(map) = self.emissive_map.as_ref().or(self.diffuse_map.as_ref())
        {
            let message = format!("the emission is left out: {}", error.summary());
            context.warn_once(&message, || Diagnostic::error(&message).at(&map.span));
        }
        self.add_alpha(&mut patch, context);
        patch
    }

    /// Gives `patch` the material's alpha. That of `map_d` goes into the patch's texture.
    fn add_alpha(&self, patch: &mut Patch, context: &mut ImportContext) {
        // Some exporters write `Tr 1` for opaque, and none means a surface to be invisible by it.
        let transparency = self.transparency.filter(|&transparency| transparency < 1.0);
        if let Some(alpha) = self.dissolve.or(transparency.map(|it| 1.0 - it)) {
            // A surface with `d 0` is taken for the clearest glass, so that it keeps its outline.
            patch.alpha.factor = alpha.clamp(f32::EPSILON, 1.0);
        }
        if let Some(map) = &self.dissolve_map
            && let Some(alphas) = map.load(context)
        {
            patch.texture = context.combine_textures(patch.texture.clone(), alphas, &map.span);
            patch.alpha.mode = AlphaMode::Blend;
        } else if patch.alpha.factor < 1.0 {
            patch.alpha.mode = AlphaMode::Blend;
        } else if let Some(texture) = &patch.texture {
            patch.alpha.mode = transparency::mode_of_undeclared_alpha(&texture.picture);
        }
    }

    /// The emission of `map_Ke`, or else that of `Ke`.
    fn read_emission(&self, context: &mut ImportContext) -> Option<Emission> {
        let Some(map) = &self.emissive_map else {
            return self.emission.map(|factor| Emission {
                factor,
                texture: None,
            });
        };
        let emission = Emission {
            factor: Vec3::ONE,
            texture: Some(map.load(context)?),
        };
        // A mesh keeps only one set of texture coordinates.
        let mapped_by = self.diffuse_map.as_ref().unwrap_or(map);
        if mapped_by.options.uv_transform != map.options.uv_transform {
            return Some(emission.averaged());
        }
        Some(emission)
    }
}

/// The file names after `mtllib`: several if each word ends in `.mtl`, or else one with spaces.
fn library_names(argument: &str) -> Vec<&str> {
    let words: Vec<&str> = argument.split_whitespace().collect();
    let is_list = words.iter().all(|word| extension(Path::new(word)) == "mtl");
    if is_list { words } else { vec![argument] }
}

/// Parses the `arguments` of a colour, a slice of `library`. A single number is a grey.
fn parse_color(
    arguments: &str,
    library: &Arc<SourceText>,
    context: &mut ImportContext,
) -> Option<[f32; 3]> {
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
    Some(channels)
}

/// Like [`parse_color`], with a warning if the colour is no fraction of the light.
fn parse_reflectance(
    arguments: &str,
    library: &Arc<SourceText>,
    context: &mut ImportContext,
) -> Option<[f32; 3]> {
    let channels = parse_color(arguments, library, context)?;
    // Exporters' rounding may go just past 1.
    let tolerated = 0.0..1.01;
    if !channels.iter().all(|channel| tolerated.contains(channel)) {
        context.warn_once("kd range", || {
            Diagnostic::error("a colour's numbers must be 0 to 1, so these are clamped")
                .at(&Span::of_slice(library, arguments))
        });
    }
    Some(channels)
}

/// Parses the `arguments` of `d` or `Tr`, a slice of `library`. The option `-halo` is ignored.
fn parse_alpha(
    arguments: &str,
    library: &Arc<SourceText>,
    context: &mut ImportContext,
) -> Option<f32> {
    let (word, _) = split_keyword(arguments.trim_start_matches("-halo").trim_start());
    let number = parse_lenient_number(word);
    if number.is_none() {
        context.warn_once("alpha", || {
            Diagnostic::error("this transparency is left out: it is not a number")
                .at(&Span::of_slice(library, arguments))
        });
    }
    number
}

/// Splits the arguments of a [`TextureMap`] into its options and the file's name. An option such as
/// `-s 2 2 1` or `-clamp on` takes one word, and then any further numbers.
fn parse_map_arguments<'a>(
    mut rest: &'a str,
    context: &mut ImportContext,
) -> (MapOptions, &'a str) {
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
            _ => context.leave_out("MTL texture options", option),
        }
    }
    let uv_transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
    (MapOptions { uv_transform, wrap }, rest)
}
