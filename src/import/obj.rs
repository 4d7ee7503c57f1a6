//! Wavefront OBJ: positions and faces.
//!
//! Written here because the available crates fail on continued lines, and fan concave faces.

use std::path::Path;
use std::sync::Arc;

use glam::DVec3;

use crate::diagnostic::{Diagnostic, Result, Source, Span};
use crate::mesh::{MAX_TRIANGLES, Triangles};

/// Ear clipping is quadratic at worst.
const MAX_CORNERS: usize = 50_000;
/// Squares of coordinates must fit an `f32`.
const MAX_COORDINATE: f64 = 1e15;

struct Reader<'a> {
    source: &'a Arc<Source>,
    positions: Vec<DVec3>,
    /// The corners of all faces, each with the word that it was read from.
    corners: Vec<(usize, &'a str)>,
    face_ends: Vec<usize>,
}

pub fn parse(source: &Arc<Source>) -> Result<Triangles> {
    let mut reader = Reader { source, positions: Vec::new(), corners: Vec::new(), face_ends: Vec::new() };
    let mut words = Vec::new();
    for line in source.text.lines() {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        words.extend(line.trim_end_matches('\\').split_whitespace());
        // Names may end in a backslash, as Windows folders do, without continuing.
        if !(line.ends_with('\\') && matches!(words.first(), Some(&("v" | "f")))) {
            reader.statement(&words)?;
            words.clear();
        }
    }
    reader.statement(&words)?;
    reader.finish()
}

impl<'a> Reader<'a> {
    /// An error at `word`, which is a slice of the source.
    fn error(&self, word: &str, message: impl Into<String>) -> Diagnostic {
        let start = word.as_ptr() as usize - self.source.text.as_ptr() as usize;
        Diagnostic::error(message).at(&Span::new(self.source, start..start + word.len()))
    }

    fn statement(&mut self, words: &[&'a str]) -> Result<()> {
        match *words {
            ["v", x, y, z, ..] => {
                let position = DVec3::new(self.coordinate(x)?, self.coordinate(y)?, self.coordinate(z)?);
                self.positions.push(position);
            }
            ["v", ..] => return Err(self.error(words[0], "a vertex needs three coordinates")),
            ["f", ref corners @ ..] => self.face(words[0], corners)?,
            _ => {}
        }
        Ok(())
    }

    fn coordinate(&self, word: &str) -> Result<f64> {
        match word.parse::<f64>() {
            Ok(value) if value.abs() <= MAX_COORDINATE => Ok(value),
            Ok(_) => {
                Err(self.error(word, format!("a coordinate must be a number within ±{MAX_COORDINATE:e}")))
            }
            Err(_) if word.contains(',') => Err(self
                .error(word, "this is not a number")
                .hint("write decimals with a point, and no commas")),
            Err(_) => Err(self.error(word, "this is not a number")),
        }
    }

    fn face(&mut self, keyword: &str, corners: &[&'a str]) -> Result<()> {
        if !(3..=MAX_CORNERS).contains(&corners.len()) {
            return Err(self.error(keyword, format!("a face needs 3 to {MAX_CORNERS} corners")));
        }
        for &word in corners {
            let vertex = match word.split('/').next().unwrap_or_default().parse::<isize>() {
                Ok(index @ 1..) => Some(index as usize - 1),
                Ok(index @ ..=-1) => self.positions.len().checked_add_signed(index),
                _ => None,
            };
            let vertex = vertex
                .ok_or_else(|| self.error(word, "this is not the number of a vertex; they count from 1"))?;
            self.corners.push((vertex, word));
        }
        self.face_ends.push(self.corners.len());
        if self.corners.len() - 2 * self.face_ends.len() > MAX_TRIANGLES {
            return Err(self
                .error(keyword, format!("the model has more than the limit of {MAX_TRIANGLES} triangles")));
        }
        Ok(())
    }

    fn finish(self) -> Result<Triangles> {
        let count = self.positions.len();
        if let Some((_, word)) = self.corners.iter().find(|(vertex, _)| *vertex >= count) {
            return Err(self.error(word, format!("there is no such vertex: the file has {count}")));
        }
        if self.face_ends.is_empty() {
            return Err(Diagnostic::error("the model has no faces").in_file(Path::new(&self.source.name)));
        }
        let vertices: Vec<u32> = self.corners.iter().map(|&(vertex, _)| vertex as u32).collect();
        let mut model = Triangles { positions: self.positions, corners: Vec::new() };
        for (&start, &end) in std::iter::once(&0).chain(&self.face_ends).zip(&self.face_ends) {
            triangulate(&vertices[start..end], &mut model);
        }
        Ok(model)
    }
}

/// Adds n − 2 triangles for a polygon of n corners, wound as it is.
fn triangulate(polygon: &[u32], model: &mut Triangles) {
    if let &[a, b, c] = polygon {
        return model.corners.push([a, b, c]);
    }
    let origin = model.positions[polygon[0] as usize];
    let points: Vec<DVec3> =
        polygon.iter().map(|&vertex| model.positions[vertex as usize] - origin).collect();
    let fan: Vec<DVec3> = points[1..].windows(2).map(|pair| pair[0].cross(pair[1])).collect();
    let normal = fan.iter().sum::<DVec3>().normalize_or(DVec3::Z);
    let mut ears: Vec<u32> = Vec::new();
    if fan.iter().all(|area| area.dot(normal) > 0.0) {
        ears.extend((1..polygon.len() as u32 - 1).flat_map(|i| [0, i, i + 1]));
    } else {
        let (u, v) = normal.any_orthonormal_pair();
        earcut::Earcut::new().earcut(points.iter().map(|point| [point.dot(u), point.dot(v)]), &[], &mut ears);
    }
    // The clipper leaves out triangles without area, but they count as read.
    ears.resize(3 * (polygon.len() - 2), 0);
    for ear in ears.chunks_exact(3) {
        let [a, b, c] = [0, 1, 2].map(|i| ear[i] as usize);
        let is_flipped = (points[b] - points[a]).cross(points[c] - points[a]).dot(normal) < 0.0;
        model.corners.push(if is_flipped { [a, c, b] } else { [a, b, c] }.map(|corner| polygon[corner]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Triangles> {
        parse(&Source::new("m.obj", text))
    }

    #[test]
    fn clips_a_concave_face_on_continued_lines() {
        let model =
            read("v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0 # corner\nf 1/1 2//1 3 \\\n -3 -2 -1")
                .unwrap();
        assert_eq!(model.corners.len(), 4);
        assert!((model.area() - 3.0).abs() < 1e-12);
    }

    #[test]
    fn names_the_place_and_cause_of_each_fault() {
        for (text, expected) in [
            ("v 0 0 0\nv 1,5 0 0", "m.obj:2:3: error: this is not a number"),
            ("v 0 0 nan", "m.obj:1:7: error: a coordinate must be"),
            ("v 0 0", "m.obj:1:1: error: a vertex needs three"),
            ("v 0 0 0\nf 1 1 9", "m.obj:2:7: error: there is no such vertex"),
            ("v 0 0 0\nf 0 1 1", "m.obj:2:3: error: this is not the number of a vertex"),
            ("v 0 0 0\nf 1 1", "m.obj:2:1: error: a face needs 3"),
            ("v 0 0 0", "m.obj: error: the model has no faces"),
        ] {
            let message = read(text).unwrap_err().to_string();
            assert!(message.starts_with(expected), "{message}");
        }
    }
}
