//! Imports projection warps: Paul Bourke's warp meshes, and PFM maps as MPCDI has them.

use std::path::Path;
use std::sync::Arc;

use glam::{Vec2, vec2};

use super::extension;
use super::tokens::parse_number;
use crate::assets::files::read_bytes;
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};
use crate::engine::display::{WarpMesh, WarpNode};

const MAX_FILE_BYTES: u64 = 1 << 28;
const MAX_NODES: usize = 1 << 20;
/// The most nodes along each side of the mesh made from a PFM map. Larger maps are subsampled.
const MAX_PFM_NODES_PER_SIDE: usize = 513;
/// The mesh type by which most programs mean a fisheye source image.
const FISHEYE_TYPE: f32 = 2.0;
/// The intensity of a node that is masked out. Any negative number would do.
const MASKED_INTENSITY: f32 = -1.0;

/// Reads a warp in either format.
pub fn read(path: &Path) -> Result<WarpMesh> {
    let bytes = read_bytes(path, MAX_FILE_BYTES)?;
    let is_pfm = extension(path) == "pfm" || bytes.starts_with(b"PF");
    let parsed = if is_pfm {
        parse_pfm_map(&bytes)
    } else {
        parse_bourke_mesh(&SourceText::decode(path, &bytes))
    };
    let mesh = parsed.map_err(|error| error.or_in_file(path))?;
    if mesh.triangles().next().is_none() {
        let message = "every cell of the warp is masked, so nothing would show";
        return Err(Diagnostic::error(message).in_file(path));
    }
    Ok(mesh)
}

/// Parses a line of exactly `N` finite numbers. `expected` describes them in an error message.
fn parse_line<const N: usize>(
    source: &Arc<SourceText>,
    line: &str,
    expected: &str,
) -> Result<[f32; N]> {
    let mut numbers = Vec::new();
    for word in line.split_whitespace().take(N + 1) {
        let number = parse_finite(word).map_err(|error| error.at(&Span::of_slice(source, word)))?;
        numbers.push(number);
    }
    numbers.try_into().map_err(|_| {
        let count = line.split_whitespace().count();
        let message = format!("this line should hold {expected}, but has {count} numbers");
        Diagnostic::error(message).at(&Span::of_slice(source, line))
    })
}

fn parse_finite(word: &str) -> Result<f32> {
    let number = parse_number(word)? as f32;
    if !number.is_finite() {
        return Err(Diagnostic::error("this is not a finite number"));
    }
    Ok(number)
}

/// Parses Bourke's text format: the mesh's type, `nx ny`, and a line of `x y u v i` for each node.
fn parse_bourke_mesh(source: &Arc<SourceText>) -> Result<WarpMesh> {
    let mut lines = source
        .text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let (Some(type_line), Some(size_line)) = (lines.next(), lines.next()) else {
        let hint = "a warp mesh has a type, then `nx ny`, then a line of `x y u v i` for each node";
        return Err(Diagnostic::error("the file ends before the size of the warp mesh").hint(hint));
    };
    // A script can name any file as a warp, so nothing is quoted until the file proves to be one.
    let Ok([mesh_type]) = parse_line(source, type_line, "the mesh's type") else {
        return Err(Diagnostic::error(
            "this is not a warp mesh: its first line should hold one number, the mesh's type",
        ));
    };

    let [columns, rows] = parse_line(source, size_line, "`nx ny`")?;
    let size_span = Span::of_slice(source, size_line);
    let is_valid_side = |side: f32| side >= 2.0 && side.fract() == 0.0;
    if !is_valid_side(columns) || !is_valid_side(rows) || columns * rows > MAX_NODES as f32 {
        let message =
            format!("`nx ny` must be whole numbers from 2 up, with at most {MAX_NODES} nodes");
        return Err(Diagnostic::error(message).at(&size_span));
    }

    let node_count = (columns * rows) as usize;
    let mut records: Vec<[f32; 5]> = Vec::new();
    for line in lines.by_ref().take(node_count) {
        records.push(parse_line(source, line, "`x y u v i`")?);
    }
    let found = records.len() + lines.count();
    if found != node_count {
        let message = format!("this line declares {node_count} nodes, but the file has {found}");
        return Err(Diagnostic::error(message).at(&size_span));
    }

    // A grid spans x from −aspect to aspect. A narrower one is in units of half the height.
    let aspect = records.iter().map(|[x, ..]| x.abs()).fold(1.0, f32::max);
    let to_node = |&[x, y, u, v, intensity]: &[f32; 5]| WarpNode {
        output_uv: vec2(x / aspect, -y) / 2.0 + 0.5,
        source_uv: vec2(u, 1.0 - v),
        intensity,
    };
    Ok(WarpMesh {
        nodes: records.iter().map(to_node).collect(),
        columns: columns as usize,
        aspect: Some(aspect),
        takes_fisheye: mesh_type == FISHEYE_TYPE,
    })
}

/// A Portable Float Map with three channels. Its rows run from the bottom up.
struct PfmImage<'a> {
    width: usize,
    height: usize,
    is_little_endian: bool,
    /// The bytes after the header.
    pixels: &'a [u8],
}

impl<'a> PfmImage<'a> {
    const MAX_HEADER_BYTES: usize = 256;
    const BYTES_PER_PIXEL: usize = 12;

    /// Parses the header, and checks that the file holds all the pixels.
    fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut words = bytes[..bytes.len().min(Self::MAX_HEADER_BYTES)]
            .split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty());
        match words.next() {
            Some(b"PF") => {}
            Some(b"Pf") => {
                return Err(Diagnostic::error(
                    "this PFM has one channel, and a warp needs three, with u and v first",
                ));
            }
            _ => {
                return Err(Diagnostic::error(
                    "this is not a PFM file: it does not start with `PF`",
                ));
            }
        }
        let Some(mut image) = Self::parse_size_and_scale(bytes, words) else {
            return Err(Diagnostic::error(
                "the PFM header should hold a width, a height and a scale after `PF`",
            ));
        };

        let Self { width, height, .. } = image;
        if width < 2 || height < 2 {
            return Err(Diagnostic::error(format!(
                "a warp map needs at least 2 × 2 values, not {width} × {height}"
            )));
        }
        let needed = width
            .saturating_mul(height)
            .saturating_mul(Self::BYTES_PER_PIXEL);
        // A header that ends in CR LF leaves one byte over.
        if let Some(rest) = image.pixels.strip_prefix(b"\n")
            && rest.len() == needed
        {
            image.pixels = rest;
        }
        let found = image.pixels.len();
        if found < needed {
            return Err(Diagnostic::error(format!(
                "the map is cut short: {width} × {height} values take {needed} bytes, and it has {found}"
            )));
        }
        Ok(image)
    }

    /// Parses the header's `words` after `PF`, which are slices of `bytes`.
    fn parse_size_and_scale(
        bytes: &'a [u8],
        mut words: impl Iterator<Item = &'a [u8]>,
    ) -> Option<Self> {
        let mut next_word = || str::from_utf8(words.next()?).ok();
        let width = next_word()?.parse().ok()?;
        let height = next_word()?.parse().ok()?;
        let scale = next_word()?;
        let scale_end = scale.as_ptr().addr() - bytes.as_ptr().addr() + scale.len();
        Some(Self {
            width,
            height,
            // PFM gives its byte order as the sign of the scale.
            is_little_endian: scale.parse::<f64>().ok()? < 0.0,
            pixels: bytes.get(scale_end + 1..)?,
        })
    }

    /// The first two channels of a pixel.
    fn uv(&self, column: usize, row: usize) -> Vec2 {
        let start = (row * self.width + column) * Self::BYTES_PER_PIXEL;
        let (channels, _) = self.pixels[start..].as_chunks::<4>();
        let decode = if self.is_little_endian {
            f32::from_le_bytes
        } else {
            f32::from_be_bytes
        };
        vec2(decode(channels[0]), decode(channels[1]))
    }

    /// The warp node at a pixel. It is masked if the pixel is not finite.
    fn node(&self, column: usize, row: usize) -> WarpNode {
        let uv = self.uv(column, row);
        let is_masked = !uv.is_finite();
        WarpNode {
            output_uv: vec2(
                column as f32 / (self.width - 1) as f32,
                1.0 - row as f32 / (self.height - 1) as f32,
            ),
            source_uv: if is_masked { Vec2::ZERO } else { uv },
            intensity: if is_masked { MASKED_INTENSITY } else { 1.0 },
        }
    }
}

/// Makes a mesh of a PFM map, each of whose pixels holds the UV that it shows.
fn parse_pfm_map(bytes: &[u8]) -> Result<WarpMesh> {
    let image = PfmImage::parse(bytes)?;
    let mut nodes = Vec::new();
    for row in subsample(image.height) {
        for column in subsample(image.width) {
            nodes.push(image.node(column, row));
        }
    }
    Ok(WarpMesh {
        nodes,
        columns: subsample(image.width).len(),
        aspect: None,
        takes_fisheye: false,
    })
}

/// Evenly spaced pixel indices along a side, including the first and the last.
fn subsample(side_px: usize) -> impl ExactSizeIterator<Item = usize> {
    let count = side_px.min(MAX_PFM_NODES_PER_SIDE);
    (0..count).map(move |index| index * (side_px - 1) / (count - 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{corpus, write};

    const MESH: &str = "2\n2 2\n-1.5 -1 0 0 1\n1.5 -1 1 0 0.5\n-1.5 1 0 1 1\n1.5 1 0.75 1 1\n";

    fn nodes(ending: &str, content: impl AsRef<[u8]>) -> Vec<[f32; 5]> {
        bytemuck::cast_slice(
            &read(write(ending, content).path())
                .map_err(|error| error.to_string())
                .unwrap()
                .nodes,
        )
        .into()
    }

    fn map(header: &str, bytes: fn(f32) -> [u8; 4]) -> Vec<u8> {
        let floats = [0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.75, 0.0, 0.0].map(bytes);
        [header.as_bytes(), floats.as_flattened()].concat()
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = nodes(".data", MESH);
        assert_eq!(clean[1], [1.0, 1.0, 1.0, 1.0, 0.5]);
        for text in [
            MESH.replace('\n', "\r\n"),
            MESH.replace('\n', "\r"),
            MESH.replace(' ', "\t "),
            format!("\u{feff}\n{}", MESH.trim()),
        ] {
            assert_eq!(nodes(".data", text), clean);
        }
        let clean = nodes(".pfm", map("PF\n2 2\n-1.0\n", f32::to_le_bytes));
        assert_eq!(clean[3], [1.0, 0.0, 0.75, 0.0, 1.0]);
        assert_eq!(
            nodes(".PFM", map("PF\r\n2 2\r\n1\r\n", f32::to_be_bytes)),
            clean
        );
    }

    #[test]
    fn a_malformed_file_is_refused_with_its_place_and_cause() {
        let cases: [(&str, Vec<u8>, &str); 9] = [
            (".data", "".into(), "ends before the size"),
            (".data", MESH.replace("0.75", "abc").into(), ":6:7: error"),
            (".data", MESH.replace("0.75", "1e99").into(), ":6:7: error"),
            (
                ".data",
                MESH.replace("2 2", "2 3").into(),
                ":2:1: error: this line declares 6 nodes, but the file has 4",
            ),
            (
                ".data",
                MESH.replace("2 2", "99999 99999").into(),
                "at most 1048576 nodes",
            ),
            (
                ".data",
                MESH.replace(" 1\n", " -1\n").into(),
                "every cell of the warp is masked",
            ),
            (
                ".pfm",
                map("Pf\n2 2\n-1\n", f32::to_le_bytes),
                "has one channel",
            ),
            (
                ".pfm",
                map("PF\n2\n", f32::to_le_bytes),
                "a width, a height and a scale",
            ),
            (
                ".pfm",
                map("PF\n99999999999 99999999999\n-1\n", f32::to_le_bytes),
                "cut short",
            ),
        ];
        for (ending, content, cause) in cases {
            let message = read(write(ending, content).path())
                .err()
                .unwrap()
                .to_string();
            assert!(
                message.contains(cause) && message.contains(ending),
                "{message}"
            );
        }
    }

    #[test]
    #[ignore = "needs INKLOOP_CORPUS"]
    fn other_peoples_warps_load() {
        let folder = corpus("warp");
        let [mesh, map] =
            ["standard_16x9.data", "surface1.pfm"].map(|name| read(&folder.join(name)).unwrap());
        assert!(mesh.takes_fisheye && (mesh.aspect.unwrap() - 16.0 / 9.0).abs() < 0.01);
        assert!(map.triangles().count() > 100 && !map.takes_fisheye);
    }
}
