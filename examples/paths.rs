//! Takes coherent paths into a renderer of its own, which threads beads on them. It needs no GPU.
//!
//!     cargo run --release --example paths -- beads scenes/teacup.ron
//!
//! That writes `beads/00.svg` and so on. As the camera turns, each bead keeps its place and its colour.

use std::error::Error;
use std::path::Path;

use inkloop::{BrushPath, Sources};

const SIZE: [u32; 2] = [960, 540];
const FPS: f64 = 30.0;
/// One repeat of the pattern.
const COLORS: [&str; 4] = ["#1b1b2f", "#c2452d", "#e9b44c", "#1f5fa8"];
const STYLE: &str = r#"
    blank();
    brush("thread").period(72);
    all().silhouette("thread").crease("thread").border("thread");
    camera().orbit(time * 20, 20);
"#;

/// A bead wherever `t` passes a multiple of the spacing, so beads stay put as long as `t` does.
fn beads(path: &BrushPath) -> String {
    let spacing = path.period / COLORS.len() as f64;
    let mut svg = String::new();
    for (ends, t) in path.screen.windows(2).zip(path.t.windows(2)) {
        let [from, to] = [t[0] / spacing, t[1] / spacing];
        for bead in from.min(to).ceil() as i64..from.max(to).ceil() as i64 {
            let share = ((bead as f64 - from) / (to - from)) as f32;
            let [x, y] = [0, 1].map(|axis| ends[0][axis] + share * (ends[1][axis] - ends[0][axis]));
            let color = COLORS[bead.rem_euclid(COLORS.len() as i64) as usize];
            svg += &format!("<circle cx='{x:.1}' cy='{y:.1}' r='3.5' fill='{color}'/>\n");
        }
    }
    svg
}

fn page(beads: &str) -> String {
    let size = format!("width='{}' height='{}'", SIZE[0], SIZE[1]);
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' {size}>\n<rect {size} fill='white'/>\n{beads}</svg>\n"
    )
}

pub fn film(files: &[String], folder: &Path, frames: u32) -> Result<(), Box<dyn Error>> {
    std::fs::create_dir_all(folder)?;
    let mut player = Sources::new().files(files).code(STYLE).open()?;
    for number in 0..frames {
        let frame = player.frame(f64::from(number) / FPS, SIZE)?;
        let drawn: String = frame.views()[0].paths().iter().map(beads).collect();
        std::fs::write(folder.join(format!("{number:02}.svg")), page(&drawn))?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (folder, files) = arguments
        .split_first()
        .ok_or("usage: paths FOLDER [FILE...]")?;
    film(files, Path::new(folder), 60)
}
