//! The moving shapes that `inkloop bench --shape` times.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

#[derive(Clone, Copy, ValueEnum)]
pub enum MovingShape {
    /// Eight balls that melt together, in about 26,000 triangles
    Melt,
    /// A waving height field of 256×256 squares
    Heights,
    /// A landscape of 256×256 squares that scrolls
    Scroll,
}

const MELT: &str = r#"
let balls = [];
for i in 0..8 {
    let across = 1.2 * sin(time * (0.5 + 0.1 * i) + 2.4 * i);
    balls.push(ball(0.5).at(across, 0.9 * sin(time * 0.7 + 1.7 * i), 0.8 * cos(time * 0.6 + i)));
}
add("melt", melt(balls, 0.4));
"#;
const HEIGHTS: &str = r#"add("waves", heights(0.4 * noise(x, z, time)).resolution(256));"#;
const SCROLL: &str = r#"add("land", heights(0.5 * fbm(x, z)).scroll(0, time).resolution(256));"#;

impl MovingShape {
    /// Writes the shape's script into `folder`, and returns its path.
    pub fn write(self, folder: &Path) -> std::io::Result<PathBuf> {
        let script = match self {
            Self::Melt => MELT,
            Self::Heights => HEIGHTS,
            Self::Scroll => SCROLL,
        };
        let path = folder.join("shape.rhai");
        std::fs::write(&path, script)?;
        Ok(path)
    }
}
