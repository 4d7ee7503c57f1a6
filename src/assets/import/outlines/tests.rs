use proptest::prelude::*;

use super::*;
use crate::base::polygon::signed_area;
use crate::base::random;
use crate::testing::{damaged, mutations, seeded_proptest, write};

fn drawing(content: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg">{content}</svg>"#)
}

fn regions_of(file: impl AsRef<[u8]>) -> Result<Vec<FlatRegion>> {
    of_svg(write(".svg", file).path(), &mut ImportContext::default())
}

fn area(regions: &[FlatRegion]) -> f64 {
    let rings = regions.iter().flatten();
    rings.map(|ring| signed_area(ring.iter().copied())).sum()
}

const DASHES: &str =
    r#"<path d="M0 0h55" stroke="red" stroke-width="10" stroke-dasharray="10 10"/>"#;
const CLIPPED: &str = r#"<clipPath id="c"><rect width="1" height="10"/></clipPath>
    <g transform="scale(3)" clip-path="url(#c)"><rect width="10" height="10"/></g>"#;

#[test]
fn dashes_and_clip_paths_shape_a_drawing() {
    for (content, count, exact) in [(DASHES, 3, 3.0), (CLIPPED, 1, 0.1)] {
        let regions = regions_of(drawing(content)).unwrap();
        assert_eq!(regions.len(), count);
        assert!((area(&regions) - exact).abs() < 1e-3, "{content}");
    }
}

#[test]
fn a_scribble_with_millions_of_crossings_is_refused() {
    let numbers: String = (0..16_000)
        .map(|index| format!("{} ", 1e3 * random::unit(1, index)))
        .collect();
    let error = regions_of(drawing(&format!(r#"<polygon points="{numbers}"/>"#))).unwrap_err();
    assert!(error.to_string().contains("too tangled"), "{error}");
}

fn assert_refused_or_finite(regions: Result<Vec<FlatRegion>>) {
    let regions = regions.unwrap_or_default();
    assert!(
        regions
            .iter()
            .flatten()
            .flatten()
            .all(|point| point.is_finite())
    );
}

proptest! {
    #![proptest_config(seeded_proptest(200))]

    #[test]
    fn any_damage_to_a_drawing_is_handled(mutations in mutations()) {
        let file = drawing(&format!(r#"{DASHES}{CLIPPED}<circle r="4" fill="white"/>"#));
        assert_refused_or_finite(regions_of(damaged(file.into(), &mutations)));
    }

    #[test]
    fn any_damage_to_a_font_is_handled(changes: [(prop::sample::Index, u8); 8]) {
        // The directory of tables and the first tables are at the start.
        let mut font = dejavu::sans::bold().to_vec();
        for (place, byte) in changes {
            font[place.index(2000)] = byte;
        }
        let file = write(".ttf", font);
        assert_refused_or_finite(of_text("Ag", Some(file.path()), &mut ImportContext::default()));
    }
}
