//! Reads the pictures that ffmpeg decodes.

use std::io::{BufRead, BufReader, Read};
use std::process::{ChildStdout, Command, Stdio};

use image::RgbaImage;

use crate::assets::ffmpeg::FfmpegProcess;

/// The pictures from one run of ffmpeg, in order.
///
/// They come in the format PAM, whose short header gives each one's size. So ffmpeg alone decides how a film's
/// rotation and its pixels' aspect change that size.
pub struct PictureStream(BufReader<ChildStdout>);

/// Starts ffmpeg. `command` has its input, and each of that input's pictures comes out once.
pub fn start(
    mut command: Command,
    largest_side: u32,
) -> Result<(FfmpegProcess, PictureStream), String> {
    let factor = format!("min(1,{largest_side}/max(iw*sar,ih))");
    let filter = format!("scale=w='max(1,iw*sar*{factor})':h='max(1,ih*{factor})':flags=area");
    command
        .args(["-map", "0:V:0", "-fps_mode", "passthrough", "-vf", &filter])
        .args([
            "-pix_fmt",
            "rgba",
            "-c:v",
            "pam",
            "-f",
            "image2pipe",
            "pipe:1",
        ])
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    let mut process = FfmpegProcess::start(command)?;
    let output = process.child.stdout.take().ok_or("ffmpeg has no output")?;
    Ok((process, PictureStream(BufReader::new(output))))
}

impl Iterator for PictureStream {
    type Item = RgbaImage;

    fn next(&mut self) -> Option<RgbaImage> {
        let [mut width, mut height] = [0, 0];
        for line in self.0.by_ref().lines() {
            match line.ok()?.split_once(' ') {
                Some(("WIDTH", number)) => width = number.parse().ok()?,
                Some(("HEIGHT", number)) => height = number.parse().ok()?,
                // The header starts with `P7` and ends with `ENDHDR`.
                None if height > 0 => break,
                _ => {}
            }
        }
        let mut picture = RgbaImage::new(width, height);
        self.0.read_exact(&mut picture).ok()?;
        (width > 0 && height > 0).then_some(picture)
    }
}
