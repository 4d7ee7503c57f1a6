//! Real pictures in the terminal, by kitty's graphics protocol or as sixels.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use icy_sixel::{EncodeOptions, SixelImage};
use image::{RgbaImage, imageops};
use ratatui::crossterm::{cursor, queue, terminal};
use ratatui::layout::Rect;

use crate::app::protocol::terminal_picture::TerminalPicture;
use crate::base::platform;
use crate::export::picture::encode_png;

/// Asks whether kitty's protocol is known, how large a cell is, and what the terminal can do. Every terminal
/// answers the last question, which therefore ends the wait.
const QUERIES: &str = "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\\x1b[16t\x1b[c";
const ANSWER_TIME: Duration = Duration::from_millis(500);
/// Kitty's protocol takes at most this many bytes of base64 in one command.
const KITTY_CHUNK_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
enum GraphicsProtocol {
    Kitty,
    Sixel,
}

/// A terminal that can show pictures.
pub struct TerminalGraphics {
    protocol: GraphicsProtocol,
    pub cell_pixels: [u32; 2],
    /// The picture that is on the screen, and the cells that it was given.
    shown: Option<(Arc<TerminalPicture>, Rect)>,
}

/// The numbers of the answer that starts with `start` and ends with the letter `end`.
fn numbers_in(answers: &str, start: &str, end: char) -> Option<Vec<u32>> {
    let (_, rest) = answers.split_once(start)?;
    let (numbers, _) = rest.split_once(end)?;
    Some(
        numbers
            .split(';')
            .filter_map(|number| number.parse().ok())
            .collect(),
    )
}

impl TerminalGraphics {
    /// Asks the terminal. Also returns what the user has typed meanwhile.
    ///
    /// A multiplexer is not asked: it may claim sixels that the terminal around it cannot show.
    pub fn detect() -> (Option<Self>, String) {
        let is_multiplexed = ["TMUX", "STY", "ZELLIJ"]
            .iter()
            .any(|name| std::env::var_os(name).is_some());
        let mut out = io::stdout();
        if cfg!(windows)
            || is_multiplexed
            || out
                .write_all(QUERIES.as_bytes())
                .and_then(|()| out.flush())
                .is_err()
        {
            return (None, String::new());
        }
        let deadline = Instant::now() + ANSWER_TIME;
        let mut bytes = Vec::new();
        while numbers_in(&String::from_utf8_lossy(&bytes), "\x1b[?", 'c').is_none()
            && let Some(more) =
                platform::read_terminal(deadline.saturating_duration_since(Instant::now()))
        {
            bytes.extend(more);
        }
        let answers = String::from_utf8_lossy(&bytes);
        let typed = answers.split('\x1b').next().unwrap_or_default();
        let window = terminal::window_size()
            .ok()
            .filter(|it| it.columns > 0 && it.rows > 0);
        let by_window =
            window.map(|it| [it.width / it.columns, it.height / it.rows].map(u32::from));
        (Self::from_answers(&answers, by_window), typed.into())
    }

    /// `cell_pixels` is what the system says of a cell, in case the terminal does not.
    fn from_answers(answers: &str, cell_pixels: Option<[u32; 2]>) -> Option<Self> {
        const SIXEL_ATTRIBUTE: u32 = 4;
        let protocol = if answers.contains("\x1b_Gi=31;OK") {
            GraphicsProtocol::Kitty
        } else if numbers_in(answers, "\x1b[?", 'c')?
            .get(1..)?
            .contains(&SIXEL_ATTRIBUTE)
        {
            GraphicsProtocol::Sixel
        } else {
            return None;
        };
        let cell_pixels = match numbers_in(answers, "\x1b[6;", 't').as_deref() {
            Some(&[height, width]) => [width, height],
            _ => cell_pixels?,
        };
        let is_plausible = cell_pixels.iter().all(|side| (2..200).contains(side));
        is_plausible.then_some(Self {
            protocol,
            cell_pixels,
            shown: None,
        })
    }

    /// Whether the screen must be cleared before `picture` is drawn into `area`. Neither blank cells nor a smaller
    /// picture erase the last one.
    pub fn needs_clearing(&self, picture: Option<&TerminalPicture>, area: Option<Rect>) -> bool {
        let size = |picture: &TerminalPicture| picture.pixels.as_ref().map(RgbaImage::dimensions);
        self.shown.as_ref().is_some_and(|(shown, shown_area)| {
            Some(*shown_area) != area || size(shown) != picture.and_then(size)
        })
    }

    /// Call this after the screen has been cleared.
    pub fn forget(&mut self) {
        self.shown = None;
    }

    /// Draws `picture` into the cells of `area`, unless it is there already. What does not fit is cut off.
    pub fn draw(
        &mut self,
        picture: &Arc<TerminalPicture>,
        area: Rect,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let is_shown = self
            .shown
            .as_ref()
            .is_some_and(|(shown, _)| Arc::ptr_eq(shown, picture));
        let Some(pixels) = picture
            .pixels
            .as_ref()
            .filter(|_| !is_shown && !area.is_empty())
        else {
            return Ok(());
        };
        self.shown = Some((picture.clone(), area));
        let [cell_width, cell_height] = self.cell_pixels;
        let width = cell_width * u32::from(area.width);
        let height = cell_height * u32::from(area.height);
        let cropped = imageops::crop_imm(pixels, 0, 0, width, height).to_image();
        let margin = (width - cropped.width()) / cell_width / 2;
        let sequence = match self.protocol {
            GraphicsProtocol::Kitty => kitty_sequence(&cropped),
            GraphicsProtocol::Sixel => sixel_sequence(cropped),
        };
        queue!(
            out,
            cursor::SavePosition,
            cursor::MoveTo(area.x + margin as u16, area.y)
        )?;
        out.write_all(sequence.map_err(io::Error::other)?.as_bytes())?;
        queue!(out, cursor::RestorePosition)?;
        out.flush()
    }
}

/// Sends a PNG as image 1 and shows it, in place of the last. The terminal gives no answer and keeps its cursor.
fn kitty_sequence(picture: &RgbaImage) -> anyhow::Result<String> {
    let encoded = BASE64_STANDARD.encode(encode_png(picture)?);
    let mut sequence = String::new();
    for start in (0..encoded.len()).step_by(KITTY_CHUNK_BYTES) {
        let end = encoded.len().min(start + KITTY_CHUNK_BYTES);
        let keys = if start == 0 {
            "a=T,f=100,i=1,p=1,C=1,"
        } else {
            ""
        };
        let has_more = u8::from(end < encoded.len());
        sequence += &format!(
            "\x1b_G{keys}q=2,m={has_more};{}\x1b\\",
            &encoded[start..end]
        );
    }
    Ok(sequence)
}

fn sixel_sequence(picture: RgbaImage) -> anyhow::Result<String> {
    /// Sixels are drawn in bands of this many rows, and a band that is begun is filled.
    const BAND_ROWS: usize = 6;
    let width = picture.width() as usize;
    let height = (picture.height() as usize / BAND_ROWS * BAND_ROWS).max(1);
    let mut bytes = picture.into_raw();
    bytes.truncate(4 * width * height);
    // Dithering would make every frame shimmer.
    let options = EncodeOptions {
        max_colors: 128,
        diffusion: 0.0,
        ..EncodeOptions::default()
    };
    Ok(SixelImage::try_from_rgba(bytes, width, height)?.encode_with(&options)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_protocol_and_the_cell_are_read_from_the_answers() {
        let read = |answers: &str| {
            TerminalGraphics::from_answers(answers, Some([8, 16]))
                .map(|it| (it.protocol, it.cell_pixels))
        };
        assert_eq!(
            read("\x1b_Gi=31;OK\x1b\\\x1b[6;20;9t\x1b[?62;c"),
            Some((GraphicsProtocol::Kitty, [9, 20]))
        );
        assert_eq!(
            read("\x1b[?63;1;2;4;6c"),
            Some((GraphicsProtocol::Sixel, [8, 16]))
        );
        assert_eq!(read("\x1b[?64;1;2;6;42c"), None);
        assert_eq!(read(""), None);
    }
}
