//! Wavefront OBJ.
//!
//! Written here because the available crates fail on continued lines, and fan concave faces.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, Vec2};

use super::polygons::{Polygons, color_bytes, set_padded};
use super::reading::ITEMS_PER_REPORT;
use super::{Reading, checked_coordinate, keyword_of, mtl, parse_number, parse_paint_number};
use crate::base::diagnostic::{Diagnostic, Result, Source, Span};
use crate::base::raw_text;
use crate::engine::mesh::FacePaint;
use crate::engine::scene::asset::Patch;

/// Statements of the format that say nothing about a drawing.
const UNNEEDED: &[&str] = &[
    "s",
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
const FREE_FORM: &[&str] = &[
    "vp", "cstype", "deg", "bmat", "step", "curv", "curv2", "surf", "parm", "trim", "hole", "scrv",
    "sp", "end", "con", "ctech", "stech",
];
/// Stands for a corner that has no texture coordinates.
const NO_UV: u32 = u32::MAX;

/// The object, the group and the material.
type Labels<'a> = [&'a str; 3];

/// One of the three lists that corners refer to. A corner may come before its item.
#[derive(Default)]
struct List<'a> {
    count: usize,
    /// The highest index so far, and the word that it was read from.
    highest: Option<(usize, &'a str)>,
}

impl<'a> List<'a> {
    fn index(&mut self, number: &str, word: &'a str) -> Option<u32> {
        let index = match number.parse::<isize>().ok()? {
            number @ 1.. => number as usize - 1,
            0 => return None,
            back => self.count.checked_add_signed(back)?,
        };
        if self.highest.is_none_or(|(highest, _)| index > highest) {
            self.highest = Some((index, word));
        }
        Some(index.try_into().unwrap_or(u32::MAX))
    }

    fn overreaching_word(&self) -> Option<&'a str> {
        self.highest
            .filter(|(index, _)| *index >= self.count)
            .map(|(_, word)| word)
    }
}

struct Reader<'a> {
    source: &'a Arc<Source>,
    reading: &'a mut Reading,
    model: Polygons,
    /// Of positions, texture coordinates and normals.
    lists: [List<'a>; 3],
    uvs: Vec<Vec2>,
    uv_of_corner: Vec<u32>,
    labels: Labels<'a>,
    patch_labels: Option<Labels<'a>>,
    patches: HashMap<Labels<'a>, u32>,
    libraries: Vec<&'a str>,
}

pub fn read(path: &Path, reading: &mut Reading) -> Result<Polygons> {
    let source = Source::decode(path, &reading.model_bytes(path)?);
    let mut reader = Reader {
        source: &source,
        reading,
        model: Polygons::default(),
        lists: Default::default(),
        uvs: Vec::new(),
        uv_of_corner: Vec::new(),
        labels: [""; 3],
        patch_labels: None,
        patches: HashMap::new(),
        libraries: Vec::new(),
    };
    reader.read_lines()?;
    reader.finish(path)
}

impl<'a> Reader<'a> {
    fn warn(&mut self, word: &str, message: &str) {
        self.reading.warn(message, || {
            Diagnostic::error(message).at(&Span::of_slice(self.source, word))
        });
    }

    fn read_lines(&mut self) -> Result<()> {
        let whole: &'a str = &self.source.text;
        let is_junk = |c: char| {
            c.is_control()
                || c == char::REPLACEMENT_CHARACTER
                || raw_text::escaped_byte(c).is_some()
        };
        let text = whole.trim_end_matches(is_junk);
        if !whole[text.len()..].trim().is_empty() {
            self.warn(
                &whole[text.len()..],
                "the bytes after the last line are ignored",
            );
        }
        let mut words = Vec::new();
        for (number, line) in text.lines().enumerate() {
            if number % ITEMS_PER_REPORT == 0 {
                self.reading
                    .progress(Span::of_slice(self.source, line).bytes.start, text.len());
            }
            // A name is the whole rest of its line: it may hold a #, or end in a backslash.
            match keyword_of(line) {
                ("o", name) if words.is_empty() => self.labels = [name, "", self.labels[2]],
                ("g", name) if words.is_empty() => self.labels[1] = name,
                ("usemtl", name) if words.is_empty() => self.labels[2] = name,
                ("mtllib", names) if words.is_empty() => self.libraries.push(names),
                _ => {
                    let line = line.split('#').next().unwrap_or_default().trim_end();
                    words.extend(line.trim_end_matches('\\').split_whitespace());
                    if !line.ends_with('\\') {
                        self.statement(&words)?;
                        words.clear();
                    }
                }
            }
        }
        self.statement(&words)
    }

    fn statement(&mut self, words: &[&'a str]) -> Result<()> {
        let Some((&keyword, rest)) = words.split_first() else {
            return Ok(());
        };
        let done = match keyword {
            // In the last line it is a sign that the file was cut off.
            "f" | "l"
                if rest.len() < if keyword == "f" { 3 } else { 2 } && !self.is_last(words) =>
            {
                self.warn(keyword, "faces and lines with too few corners are ignored");
                Ok(())
            }
            "v" => self.vertex(rest),
            "f" => self.face(rest),
            "l" => self.polyline(rest),
            _ => {
                self.side_statement(keyword, rest);
                Ok(())
            }
        };
        done.map_err(|error| error.or_at(Some(&Span::of_slice(self.source, keyword))))
    }

    fn is_last(&self, words: &[&str]) -> bool {
        Span::of_slice(self.source, words[words.len() - 1])
            .bytes
            .end
            == self.source.text.trim_end().len()
    }

    /// Those that cannot spoil the shape.
    fn side_statement(&mut self, keyword: &str, rest: &[&str]) {
        match keyword {
            "vt" => {
                let part = |index: usize| {
                    rest.get(index)
                        .map_or(Some(0.0), |word| parse_paint_number(word))
                };
                let uv = part(0).zip(part(1)).map(Vec2::from);
                match uv {
                    Some(_) => self.reading.warn_of_commas(self.source, rest),
                    None => self.warn(
                        keyword,
                        "texture coordinates that are not numbers count as 0",
                    ),
                }
                self.uvs.push(uv.unwrap_or_default());
                self.lists[1].count += 1;
            }
            "vn" => self.lists[2].count += 1,
            _ if UNNEEDED.contains(&keyword) => {}
            _ if FREE_FORM.contains(&keyword) => {
                self.warn(keyword, "free-form curves and surfaces are left out")
            }
            _ => self.warn(
                keyword,
                "lines that OBJ does not know, such as this one, are ignored",
            ),
        }
    }

    fn vertex(&mut self, words: &[&str]) -> Result<()> {
        let [x, y, z, more @ ..] = words else {
            return Err(Diagnostic::error("a vertex needs three coordinates"));
        };
        let coordinate = |word: &str| {
            parse_number(word)
                .and_then(checked_coordinate)
                .map_err(|error| error.at(&Span::of_slice(self.source, word)))
        };
        let position = DVec3::new(coordinate(x)?, coordinate(y)?, coordinate(z)?);
        if let Some(color) = more.first_chunk() {
            self.vertex_color(color);
        }
        self.lists[0].count += 1;
        self.model.add_position(position)
    }

    /// Gives the vertex that is being read its colour.
    fn vertex_color(&mut self, words: &[&str; 3]) {
        let [Some(red), Some(green), Some(blue)] = words.map(parse_paint_number) else {
            return self.warn(
                words[0],
                "vertex colours that are not three numbers are left out",
            );
        };
        self.reading.warn_of_commas(self.source, words);
        let parts = [red, green, blue].map(f64::from);
        // Most programs write 0 to 1, and a few 0 to 255.
        let color = color_bytes(
            parts,
            if parts.iter().any(|&part| part > 1.5) {
                255.0
            } else {
                1.0
            },
        );
        set_padded(
            &mut self.model.vertex_colors,
            self.lists[0].count,
            color,
            FacePaint::NO_COLOR,
        );
    }

    /// Returns the numbers of its position and its texture coordinates.
    fn corner(&mut self, word: &'a str) -> Result<(u32, Option<u32>)> {
        let mut numbers = word.split('/');
        let vertex = self.lists[0]
            .index(numbers.next().unwrap_or_default(), word)
            .ok_or_else(|| {
                Diagnostic::error("this is not the number of a vertex; they count from 1")
                    .at(&Span::of_slice(self.source, word))
            })?;
        let mut others = [None; 2];
        for (list, number) in (1..3).zip(numbers).filter(|(_, number)| !number.is_empty()) {
            others[list - 1] = self.lists[list].index(number, word);
            if others[list - 1].is_none() {
                self.warn_of_index(list, word);
            }
        }
        Ok((vertex, others[0]))
    }

    fn warn_of_index(&mut self, list: usize, word: &str) {
        let messages = [
            "there are no such texture coordinates, so this corner has none",
            "there is no such normal, which does no harm: normals are computed",
        ];
        self.warn(word, messages[list - 1]);
    }

    fn enter_patch(&mut self) {
        if self.patch_labels.replace(self.labels) != Some(self.labels) {
            let next = self.patches.len() as u32;
            self.model
                .use_patch(*self.patches.entry(self.labels).or_insert(next));
        }
    }

    fn face(&mut self, words: &[&'a str]) -> Result<()> {
        self.enter_patch();
        for word in words {
            let (vertex, uv) = self.corner(word)?;
            uv.into_iter().for_each(|uv| {
                set_padded(&mut self.uv_of_corner, self.model.corners.len(), uv, NO_UV)
            });
            self.model.corners.push(vertex);
        }
        self.model.end_face()
    }

    fn polyline(&mut self, words: &[&'a str]) -> Result<()> {
        self.enter_patch();
        let vertices: Vec<u32> = words
            .iter()
            .map(|word| Ok(self.corner(word)?.0))
            .collect::<Result<_>>()?;
        if vertices.len() < 2 {
            return Err(Diagnostic::error("a line needs at least two vertices"));
        }
        vertices
            .windows(2)
            .try_for_each(|ends| self.model.add_wire([ends[0], ends[1]]))
    }

    fn finish(mut self, path: &Path) -> Result<Polygons> {
        if let Some(word) = self.lists[0].overreaching_word() {
            let message = format!(
                "there is no such vertex: the file has {}",
                self.lists[0].count
            );
            return Err(Diagnostic::error(message).at(&Span::of_slice(self.source, word)));
        }
        for list in 1..3 {
            self.lists[list]
                .overreaching_word()
                .into_iter()
                .for_each(|word| self.warn_of_index(list, word));
        }
        let uv = |&index: &u32| self.uvs.get(index as usize).copied().unwrap_or_default();
        self.model.corner_uvs = self.uv_of_corner.iter().map(uv).collect();
        self.add_patches(path);
        Ok(self.model)
    }

    /// The parts are the file's objects or, if it has only one, its groups.
    fn add_patches(&mut self, path: &Path) {
        let mut patches: Vec<(Labels, u32)> = self.patches.drain().collect();
        patches.sort_by_key(|(_, number)| *number);
        let spans: Vec<Span> = self
            .libraries
            .iter()
            .map(|names| Span::of_slice(self.source, names))
            .collect();
        let materials = mtl::Materials::read(path, &spans, self.reading);
        let has_objects = patches
            .iter()
            .any(|(labels, _)| labels[0] != patches[0].0[0]);
        for (labels @ [object, group, material], _) in patches {
            let names = labels
                .iter()
                .filter(|label| !label.is_empty())
                .map(|label| self.reading.names.name(label))
                .collect();
            if materials.lacks(material) {
                self.warn(
                    material,
                    "no material library defines this name, so its faces have no colour",
                );
            }
            let patch = Patch {
                names,
                ..materials.patch(material, self.reading)
            };
            self.model.add_patch(
                patch,
                self.reading
                    .names
                    .name(if has_objects { object } else { group }),
            );
            self.model
                .uv_transforms
                .push(materials.uv_transform(material));
        }
    }
}
