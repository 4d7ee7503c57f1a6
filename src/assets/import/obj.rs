//! The Wavefront OBJ parser.
//!
//! The available crates fail on continued lines, and triangulate concave faces as fans.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3};

use super::context::ITEMS_PER_REPORT;
use super::mtl::MtlMaterials;
use super::polygons::{PolygonMesh, rgba8, set_padded};
use super::smoothing_groups::{self, NO_GROUP, SmoothingRun};
use super::tokens::{parse_lenient_number, parse_number, split_keyword};
use super::{ImportContext, checked_coordinate};
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};
use crate::base::raw_text;
use crate::engine::mesh::{FacePaint, PackedNormal};
use crate::engine::scene::asset::Patch;

/// The keywords of statements that do not affect a drawing. They are skipped without a warning.
const IGNORED_KEYWORDS: &[&str] = &[
    "p",
    "mg",
    "lod",
    "bevel",
    "c_interp",
    "d_interp",
    "usemap",
    "maplib",
    "shadow_obj",
    "trace_obj",
];
/// The keywords of free-form curves and surfaces. They are skipped with a warning.
const FREE_FORM_KEYWORDS: &[&str] = &[
    "vp", "cstype", "deg", "bmat", "step", "curv", "curv2", "surf", "parm", "trim", "hole", "scrv",
    "sp", "end", "con", "ctech", "stech",
];
/// The index for a corner that has no texture coordinates, or no normal.
const NO_INDEX: u32 = u32::MAX;

const BAD_UV_INDEX: &str = "there are no such texture coordinates, so this corner has none";
const BAD_NORMAL_INDEX: &str = "there is no such normal, so inkloop computes one for this corner";

/// Parses the OBJ file at `path`, and the material libraries that it names.
pub fn read(path: &Path, context: &mut ImportContext) -> Result<PolygonMesh> {
    let source = SourceText::decode(path, &context.read_model_file(path)?);
    let mut parser = ObjParser {
        source: &source,
        context,
        mesh: PolygonMesh::default(),
        position_indices: IndexTracker::default(),
        uv_indices: IndexTracker::default(),
        normal_indices: IndexTracker::default(),
        uvs: Vec::new(),
        corner_uv_indices: Vec::new(),
        normals: Vec::new(),
        corner_normal_indices: Vec::new(),
        smoothing_runs: Vec::new(),
        current_key: PatchKey::default(),
        last_used_key: None,
        patch_indices: HashMap::new(),
        mtllib_arguments: Vec::new(),
    };
    parser.parse_lines()?;
    parser.finish(path)
}

/// The names from the latest `o`, `g` and `usemtl` statements. Each combination is one patch.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct PatchKey<'a> {
    object: &'a str,
    group: &'a str,
    material: &'a str,
}

/// Resolves and checks the indices into one of OBJ's lists: positions, UVs or normals.
///
/// A face may come before the items that it uses, so the range is checked at the end of the file.
#[derive(Default)]
struct IndexTracker<'a> {
    /// The number of items declared so far.
    count: usize,
    /// The highest index so far, and the word that it was read from.
    highest: Option<(usize, &'a str)>,
}

impl<'a> IndexTracker<'a> {
    /// Converts `number`, a part of `word`, to an index from 0. OBJ counts from 1, or backwards
    /// from the latest item if the number is negative.
    fn resolve(&mut self, number: &str, word: &'a str) -> Option<u32> {
        let index = match number.parse::<isize>().ok()? {
            positive @ 1.. => positive as usize - 1,
            0 => return None,
            negative => self.count.checked_add_signed(negative)?,
        };
        if self.highest.is_none_or(|(highest, _)| index > highest) {
            self.highest = Some((index, word));
        }
        Some(index.try_into().unwrap_or(u32::MAX))
    }

    /// The word with the highest index, if that index is past the end of the list.
    fn word_out_of_range(&self) -> Option<&'a str> {
        let (index, word) = self.highest?;
        (index >= self.count).then_some(word)
    }
}

/// The indices in a word such as `3/7/2`.
struct ObjCorner {
    vertex: u32,
    uv: Option<u32>,
    normal: Option<u32>,
}

/// The state of parsing one OBJ file. Every `&'a str` is a slice of `source`, or empty.
struct ObjParser<'a> {
    source: &'a Arc<SourceText>,
    context: &'a mut ImportContext,
    mesh: PolygonMesh,
    position_indices: IndexTracker<'a>,
    uv_indices: IndexTracker<'a>,
    normal_indices: IndexTracker<'a>,
    uvs: Vec<Vec2>,
    /// For each corner in `mesh`, an index into `uvs` or [`NO_INDEX`]. The list may stop short.
    corner_uv_indices: Vec<u32>,
    normals: Vec<PackedNormal>,
    /// Like `corner_uv_indices`, for `normals`.
    corner_normal_indices: Vec<u32>,
    smoothing_runs: Vec<SmoothingRun>,
    current_key: PatchKey<'a>,
    /// The key of the latest face or polyline.
    last_used_key: Option<PatchKey<'a>>,
    patch_indices: HashMap<PatchKey<'a>, u32>,
    /// The text after each `mtllib` keyword.
    mtllib_arguments: Vec<&'a str>,
}

impl<'a> ObjParser<'a> {
    fn span_of(&self, word: &str) -> Span {
        Span::of_slice(self.source, word)
    }

    fn warn(&mut self, word: &str, message: &str) {
        self.context.warn_once(message, || {
            Diagnostic::error(message).at(&Span::of_slice(self.source, word))
        });
    }

    fn parse_lines(&mut self) -> Result<()> {
        let text = self.text_without_trailing_junk();
        // The words of the statement so far. A backslash continues it on the next line.
        let mut words = Vec::new();
        for (line_index, line) in text.lines().enumerate() {
            if line_index % ITEMS_PER_REPORT == 0 {
                let offset = self.span_of(line).bytes.start;
                self.context.report_progress(offset, text.len());
            }
            if words.is_empty() && self.try_parse_name_statement(line) {
                continue;
            }
            let without_comment = line.split('#').next().unwrap_or_default().trim_end();
            words.extend(without_comment.trim_end_matches('\\').split_whitespace());
            if !without_comment.ends_with('\\') {
                self.parse_statement(&words)?;
                words.clear();
            }
        }
        self.parse_statement(&words)
    }

    /// The file's text without control characters and invalid bytes at its end, of which it warns.
    fn text_without_trailing_junk(&mut self) -> &'a str {
        let is_junk = |c: char| {
            c.is_control()
                || c == char::REPLACEMENT_CHARACTER
                || raw_text::escaped_byte(c).is_some()
        };
        let whole: &'a str = &self.source.text;
        let text = whole.trim_end_matches(is_junk);
        let junk = &whole[text.len()..];
        if !junk.trim().is_empty() {
            self.warn(junk, "the bytes after the last line are ignored");
        }
        text
    }

    /// Handles `o`, `g`, `usemtl` and `mtllib`, and returns whether `line` is one of them.
    /// A name is the whole rest of its line: it may hold a #, or end in a backslash.
    fn try_parse_name_statement(&mut self, line: &'a str) -> bool {
        let (keyword, name) = split_keyword(line);
        match keyword {
            "o" => {
                self.current_key.object = name;
                self.current_key.group = "";
            }
            "g" => self.current_key.group = name,
            "usemtl" => self.current_key.material = name,
            "mtllib" => self.mtllib_arguments.push(name),
            _ => return false,
        }
        true
    }

    fn parse_statement(&mut self, words: &[&'a str]) -> Result<()> {
        let Some((&keyword, arguments)) = words.split_first() else {
            return Ok(());
        };
        let has_too_few_corners = match keyword {
            "f" => arguments.len() < 3,
            "l" => arguments.len() < 2,
            _ => false,
        };
        // In the last statement, missing corners suggest a truncated file, so they stay an error.
        if has_too_few_corners && !self.ends_file(words) {
            self.warn(keyword, "faces and lines with too few corners are ignored");
            return Ok(());
        }
        let result = match keyword {
            "v" => self.parse_vertex(arguments),
            "f" => self.parse_face(arguments),
            "l" => self.parse_polyline(arguments),
            _ => {
                self.parse_minor_statement(keyword, arguments);
                Ok(())
            }
        };
        result.map_err(|error| error.or_at(Some(&self.span_of(keyword))))
    }

    /// Whether only white space follows these words in the file.
    fn ends_file(&self, words: &[&str]) -> bool {
        let last_word = words[words.len() - 1];
        self.span_of(last_word).bytes.end == self.source.text.trim_end().len()
    }

    /// Handles a statement that does not affect the shape, and so cannot be an error.
    fn parse_minor_statement(&mut self, keyword: &str, arguments: &[&str]) {
        match keyword {
            "vt" => self.parse_uv(keyword, arguments),
            "vn" => self.parse_normal(arguments),
            "s" => self.parse_smoothing_group(arguments),
            _ if IGNORED_KEYWORDS.contains(&keyword) => {
                self.context.leave_out("OBJ statements", keyword);
            }
            _ if FREE_FORM_KEYWORDS.contains(&keyword) => {
                self.context.leave_out("OBJ statements", keyword);
                self.warn(keyword, "free-form curves and surfaces are left out");
            }
            _ => {
                self.context.leave_out("OBJ statements", keyword);
                let message = "lines that OBJ does not know, such as this one, are ignored";
                self.warn(keyword, message);
            }
        }
    }

    /// Parses the arguments of `vt`. A missing coordinate is 0.
    fn parse_uv(&mut self, keyword: &str, arguments: &[&str]) {
        let coordinate = |axis: usize| match arguments.get(axis) {
            Some(word) => parse_lenient_number(word),
            None => Some(0.0),
        };
        if let (Some(u), Some(v)) = (coordinate(0), coordinate(1)) {
            self.context.warn_of_decimal_commas(self.source, arguments);
            self.uvs.push(Vec2::new(u, v));
        } else {
            let message = "texture coordinates that are not numbers count as 0";
            self.warn(keyword, message);
            self.uvs.push(Vec2::ZERO);
        }
        self.uv_indices.count += 1;
    }

    /// Parses the arguments of `vn`. A normal that is not three numbers is computed instead.
    fn parse_normal(&mut self, arguments: &[&str]) {
        let coordinates = arguments
            .first_chunk()
            .map(|words| words.map(parse_lenient_number));
        self.normals.push(match coordinates {
            Some([Some(x), Some(y), Some(z)]) => PackedNormal::new(Vec3::new(x, y, z)),
            _ => PackedNormal::default(),
        });
        self.normal_indices.count += 1;
    }

    /// Parses the argument of `s`: a group's number, `off`, or the `on` that some exporters write.
    fn parse_smoothing_group(&mut self, arguments: &[&str]) {
        let group = match arguments.first() {
            Some(&"on") => 1,
            Some(word) => word.parse().unwrap_or(NO_GROUP),
            None => NO_GROUP,
        };
        let first_face = self.mesh.face_ends.len();
        self.smoothing_runs.push(SmoothingRun { first_face, group });
    }

    /// Parses the arguments of `v`: a position, and perhaps a colour.
    fn parse_vertex(&mut self, arguments: &[&str]) -> Result<()> {
        let [x, y, z, rest @ ..] = arguments else {
            return Err(Diagnostic::error("a vertex needs three coordinates"));
        };
        let coordinate = |word: &str| {
            parse_number(word)
                .and_then(checked_coordinate)
                .map_err(|error| error.at(&self.span_of(word)))
        };
        let position = DVec3::new(coordinate(x)?, coordinate(y)?, coordinate(z)?);
        if let Some(color) = rest.first_chunk() {
            self.parse_vertex_color(color);
        }
        self.position_indices.count += 1;
        self.mesh.add_position(position)
    }

    /// Sets the colour of the vertex that is about to be added.
    fn parse_vertex_color(&mut self, words: &[&str; 3]) {
        let [Some(red), Some(green), Some(blue)] = words.map(parse_lenient_number) else {
            let message = "vertex colours that are not three numbers are left out";
            self.warn(words[0], message);
            return;
        };
        self.context.warn_of_decimal_commas(self.source, words);
        let color = rgba8([red, green, blue].map(f64::from), 1.0);
        let vertex = self.position_indices.count;
        let colors = &mut self.mesh.vertex_colors;
        set_padded(colors, vertex, color, FacePaint::NO_COLOR);
    }

    /// Parses `v`, `v/vt`, `v//vn` or `v/vt/vn`.
    fn parse_corner(&mut self, word: &'a str) -> Result<ObjCorner> {
        let mut numbers = word.split('/');
        let vertex_number = numbers.next().unwrap_or_default();
        let uv_number = numbers.next().unwrap_or_default();
        let normal_number = numbers.next().unwrap_or_default();

        let Some(vertex) = self.position_indices.resolve(vertex_number, word) else {
            let message = "this is not the number of a vertex; they count from 1";
            return Err(Diagnostic::error(message).at(&self.span_of(word)));
        };
        let uv = self.uv_indices.resolve(uv_number, word);
        if uv.is_none() && !uv_number.is_empty() {
            self.warn(word, BAD_UV_INDEX);
        }
        let normal = self.normal_indices.resolve(normal_number, word);
        if normal.is_none() && !normal_number.is_empty() {
            self.warn(word, BAD_NORMAL_INDEX);
        }
        Ok(ObjCorner { vertex, uv, normal })
    }

    /// Starts a new run if the object, group or material changed since the last face or polyline.
    fn select_patch(&mut self) {
        let key = self.current_key;
        if self.last_used_key == Some(key) {
            return;
        }
        self.last_used_key = Some(key);
        let next_index = self.patch_indices.len() as u32;
        let patch = *self.patch_indices.entry(key).or_insert(next_index);
        self.mesh.use_patch(patch);
    }

    fn parse_face(&mut self, arguments: &[&'a str]) -> Result<()> {
        self.select_patch();
        for word in arguments {
            let corner = self.parse_corner(word)?;
            let corner_index = self.mesh.corners.len();
            if let Some(normal) = corner.normal {
                set_padded(
                    &mut self.corner_normal_indices,
                    corner_index,
                    normal,
                    NO_INDEX,
                );
            }
            if let Some(uv) = corner.uv {
                set_padded(&mut self.corner_uv_indices, corner_index, uv, NO_INDEX);
            }
            self.mesh.corners.push(corner.vertex);
        }
        self.mesh.end_face()
    }

    fn parse_polyline(&mut self, arguments: &[&'a str]) -> Result<()> {
        self.select_patch();
        let mut vertices = Vec::with_capacity(arguments.len());
        for word in arguments {
            vertices.push(self.parse_corner(word)?.vertex);
        }
        if vertices.len() < 2 {
            return Err(Diagnostic::error("a line needs at least two vertices"));
        }
        for ends in vertices.windows(2) {
            self.mesh.add_wire([ends[0], ends[1]])?;
        }
        Ok(())
    }

    /// Checks the range of the indices, looks up the UVs and normals, and loads the materials.
    fn finish(mut self, path: &Path) -> Result<PolygonMesh> {
        if let Some(word) = self.position_indices.word_out_of_range() {
            let count = self.position_indices.count;
            let message = format!("there is no such vertex: the file has {count}");
            return Err(Diagnostic::error(message).at(&self.span_of(word)));
        }
        if let Some(word) = self.uv_indices.word_out_of_range() {
            self.warn(word, BAD_UV_INDEX);
        }
        if let Some(word) = self.normal_indices.word_out_of_range() {
            self.warn(word, BAD_NORMAL_INDEX);
        }
        let uv_at = |&index: &u32| self.uvs.get(index as usize).copied().unwrap_or_default();
        self.mesh.corner_uvs = self.corner_uv_indices.iter().map(uv_at).collect();
        self.mesh.corner_normals = self.corner_normals();
        self.add_patches(path);
        Ok(self.mesh)
    }

    /// The normal at each corner: the file's own, or else that of the corner's smoothing group.
    fn corner_normals(&self) -> Vec<PackedNormal> {
        let indices = &self.corner_normal_indices;
        let has_all = indices.len() == self.mesh.corners.len() && !indices.contains(&NO_INDEX);
        let mut normals = if has_all {
            Vec::new()
        } else {
            smoothing_groups::corner_normals(&self.mesh, &self.smoothing_runs)
        };
        for (corner, &index) in indices.iter().enumerate() {
            if let Some(&normal) = self.normals.get(index as usize) {
                set_padded(&mut normals, corner, normal, PackedNormal::default());
            }
        }
        normals
    }

    /// Adds a patch for each key. The parts are the file's objects or, if it has only one, its
    /// groups.
    fn add_patches(&mut self, path: &Path) {
        let mut keys: Vec<PatchKey<'a>> = self.patch_indices.keys().copied().collect();
        keys.sort_by_key(|key| self.patch_indices[key]);
        let libraries: Vec<Span> = self
            .mtllib_arguments
            .iter()
            .map(|argument| self.span_of(argument))
            .collect();
        let mut materials = MtlMaterials::read(path, self.source, &libraries, self.context);
        let has_several_objects = keys.iter().any(|key| key.object != keys[0].object);

        for key in keys {
            let names = [key.object, key.group, key.material]
                .into_iter()
                .filter(|name| !name.is_empty())
                .map(|name| self.context.names.script_name(name))
                .collect();
            if materials.is_undefined(key.material) {
                let message = "no material library defines this name, so its faces have no colour";
                self.warn(key.material, message);
            }
            let patch = Patch {
                names,
                ..materials.unnamed_patch(key.material, self.context)
            };
            let part = if has_several_objects {
                key.object
            } else {
                key.group
            };
            let part_name = self.context.names.script_name(part);
            self.mesh.add_patch(patch, part_name);
            let uv_transform = materials.uv_transform(key.material);
            self.mesh.uv_transforms.push(uv_transform);
        }
    }
}
