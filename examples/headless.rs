//! Renders files to a picture, with no window. With no file it draws the demo.
//!
//!     cargo run --release --example headless -- out.png scenes/teacup.ron scripts/sumi-e.rhai

use inkloop::{Error, Renderer, Sources};

pub fn render(files: &[String], out: &str, size: [u32; 2]) -> Result<(), Error> {
    let mut player = Sources::new().files(files).open()?;
    let frame = player.frame(0.0, size)?;
    Renderer::headless()?.picture(&frame)?.save_png(out)?;
    player
        .take_messages()
        .iter()
        .for_each(|message| eprintln!("{message}"));
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (out, files) = arguments
        .split_first()
        .ok_or("usage: headless OUT.png [FILE...]")?;
    Ok(render(files, out, [1280, 720])?)
}
