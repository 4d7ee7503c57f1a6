//! Reads Paul Bourke's warp meshes, and PFM maps as MPCDI has them.

use std::path::Path;
use std::sync::Arc;

use glam::{Vec2, vec2};

use super::{extension, parse_number};
use crate::assets::files::read_bytes;
use crate::base::diagnostic::{Diagnostic, Result, Source, Span};
use crate::engine::display::{WarpMesh, WarpNode};

const MAX_FILE_BYTES: u64 = 1 << 28;
const MOST_NODES: usize = 1 << 20;
/// A PFM map is thinned to this many nodes a side.
const MOST_MAP_SIDE: usize = 513;
/// The type by which most writers mean a fisheye source.
const FISHEYE: usize = 2;

pub fn read(path: &Path) -> Result<WarpMesh> {
    let bytes = read_bytes(path, MAX_FILE_BYTES)?;
    let is_map = extension(path) == "pfm" || bytes.starts_with(b"PF");
    let mesh = if is_map {
        read_map(&bytes)
    } else {
        read_mesh(&Source::decode(path, &bytes))
    };
    let shows = |mesh: WarpMesh| match mesh.triangles().count() {
        0 => Err(Diagnostic::error(
            "every cell of the warp is masked, so nothing would show",
        )),
        _ => Ok(mesh),
    };
    mesh.and_then(shows).map_err(|error| error.or_in_file(path))
}

/// The numbers of one line, which has `names` of them.
fn numbers<const N: usize>(source: &Arc<Source>, line: &str, names: &str) -> Result<[f32; N]> {
    let number = |word: &str| {
        let finite = parse_number(word).and_then(|number| match number as f32 {
            number if number.is_finite() => Ok(number),
            _ => Err(Diagnostic::error("this is not a finite number")),
        });
        finite.map_err(|error| error.at(&Span::of_slice(source, word)))
    };
    let found: Vec<f32> = line
        .split_whitespace()
        .take(N + 1)
        .map(number)
        .collect::<Result<_>>()?;
    found.try_into().map_err(|_| {
        let count = line.split_whitespace().count();
        Diagnostic::error(format!(
            "this line should hold {names}, but has {count} numbers"
        ))
        .at(&Span::of_slice(source, line))
    })
}

fn read_mesh(source: &Arc<Source>) -> Result<WarpMesh> {
    let mut lines = source
        .text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let (Some(first), Some(second)) = (lines.next(), lines.next()) else {
        return Err(
            Diagnostic::error("the file ends before the size of the warp mesh").hint(
                "a warp mesh has a type, then `nx ny`, then a line of `x y u v i` for each node",
            ),
        );
    };
    // A script can name any file as a warp, so nothing is quoted until the file has proved to be one.
    let not_a_mesh = |_| {
        Diagnostic::error(
            "this is not a warp mesh: its first line should hold one number, the mesh's type",
        )
    };
    let [kind] = numbers(source, first, "the mesh's type").map_err(not_a_mesh)?;
    let size = numbers::<2>(source, second, "`nx ny`")?;
    let at_size = |cause: String| Diagnostic::error(cause).at(&Span::of_slice(source, second));
    if size.iter().any(|side| *side < 2.0 || side.fract() != 0.0)
        || size[0] * size[1] > MOST_NODES as f32
    {
        return Err(at_size(format!(
            "`nx ny` must be whole numbers from 2 up, with at most {MOST_NODES} nodes"
        )));
    }
    let (columns, count) = (size[0] as usize, (size[0] * size[1]) as usize);
    let rows: Vec<[f32; 5]> = lines
        .by_ref()
        .take(count)
        .map(|line| numbers(source, line, "`x y u v i`"))
        .collect::<Result<_>>()?;
    let found = rows.len() + lines.count();
    if found != count {
        return Err(at_size(format!(
            "this promises {count} nodes, but the file has {found}"
        )));
    }
    let reach = rows.iter().fold(Vec2::ZERO, |reach, row| {
        reach.max(vec2(row[0], row[1]).abs())
    });
    // A grid reaches from −aspect to aspect. One that does not is in units of half the height.
    let aspect = reach.x.max(1.0);
    let node = |&[x, y, u, v, intensity]: &[f32; 5]| WarpNode {
        place: vec2(x / aspect, -y) / 2.0 + 0.5,
        source: vec2(u, 1.0 - v),
        intensity,
    };
    Ok(WarpMesh {
        nodes: rows.iter().map(node).collect(),
        columns,
        aspect: Some(aspect),
        takes_fisheye: kind == FISHEYE as f32,
    })
}

/// The width, the height, whether the floats are little-endian, and the floats.
fn map_header(bytes: &[u8]) -> Result<(usize, usize, bool, &[u8])> {
    const LONGEST: usize = 256;
    let mut words = bytes[..bytes.len().min(LONGEST)]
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
    let mut next = || str::from_utf8(words.next()?).ok();
    let parsed = (|| {
        let (width, height, scale) = (next()?.parse().ok()?, next()?.parse().ok()?, next()?);
        let end = scale.as_ptr().addr() - bytes.as_ptr().addr() + scale.len();
        Some((
            width,
            height,
            scale.parse::<f64>().ok()? < 0.0,
            bytes.get(end + 1..)?,
        ))
    })();
    parsed.ok_or_else(|| {
        Diagnostic::error("the PFM header should hold a width, a height and a scale after `PF`")
    })
}

fn read_map(bytes: &[u8]) -> Result<WarpMesh> {
    let (width, height, is_little_endian, floats) = map_header(bytes)?;
    if width < 2 || height < 2 {
        return Err(Diagnostic::error(format!(
            "a warp map needs at least 2 × 2 values, not {width} × {height}"
        )));
    }
    let needed = width.saturating_mul(height).saturating_mul(12);
    // A header that ends in CR LF leaves one byte over.
    let floats = floats
        .strip_prefix(b"\n")
        .filter(|rest| rest.len() == needed)
        .unwrap_or(floats);
    if floats.len() < needed {
        let found = floats.len();
        return Err(Diagnostic::error(format!(
            "the map is cut short: {width} × {height} values take {needed} bytes, and it has {found}"
        )));
    }
    let (floats, _) = floats.as_chunks::<4>();
    let float = |i: usize| {
        if is_little_endian {
            f32::from_le_bytes(floats[i])
        } else {
            f32::from_be_bytes(floats[i])
        }
    };
    let kept = |side: usize| {
        (0..side.min(MOST_MAP_SIDE)).map(move |i| i * (side - 1) / (side.min(MOST_MAP_SIDE) - 1))
    };
    let node = |column: usize, row: usize| {
        let source = Vec2::from([0, 1].map(|channel| float(3 * (row * width + column) + channel)));
        let place = vec2(
            column as f32 / (width - 1) as f32,
            1.0 - row as f32 / (height - 1) as f32,
        );
        let (source, intensity) = if source.is_finite() {
            (source, 1.0)
        } else {
            (Vec2::ZERO, -1.0)
        };
        WarpNode {
            place,
            source,
            intensity,
        }
    };
    let nodes = kept(height)
        .flat_map(|row| kept(width).map(move |column| node(column, row)))
        .collect();
    Ok(WarpMesh {
        nodes,
        columns: kept(width).len(),
        aspect: None,
        takes_fisheye: false,
    })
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
                ":2:1: error: this promises 6 nodes, but the file has 4",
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
