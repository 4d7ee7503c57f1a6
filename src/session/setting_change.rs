//! The changes of settings that keys and the pointer make.

use glam::Vec2;

use crate::engine::display::CORNERS;

/// A setting and its new value, from a key or the pointer.
pub enum SettingChange {
    /// Turns the inspection overlay of this name on or off.
    Overlay {
        name: &'static str,
        is_on: bool,
    },
    /// Magnifies the picture about `centre`, which is in fractions of the picture.
    ZoomIn {
        factor: f32,
        centre: Vec2,
    },
    ZoomOut,
    /// Moves a keystone corner, given by its index in [`CORNERS`]. The `offset` from its home is in
    /// fractions of the output, with y up.
    Corner {
        index: usize,
        offset: Vec2,
    },
    /// Sets the beats a minute at once, whatever transition the stage has.
    Tempo(f64),
}

impl SettingChange {
    /// The console input that makes this change.
    ///
    /// Undo, `:save`, journals and takes all store inputs as lines of script. The session runs the
    /// line too, so that the live picture has the same rounded numbers as its replay.
    pub fn to_input(&self) -> String {
        match self {
            Self::Overlay { name, is_on } => format!("inspect().{name}({is_on})"),
            Self::ZoomIn { factor, centre } => {
                format!("inspect().zoom({factor}, {:.3}, {:.3})", centre.x, centre.y)
            }
            Self::ZoomOut => "inspect().zoom(1)".into(),
            Self::Corner { index, offset } => {
                let (name, _) = CORNERS[*index];
                // Adding 0 turns -0 into 0.
                let Vec2 { x, y } = *offset + 0.0;
                format!("screen().{name}({x:.5}, {y:.5})")
            }
            Self::Tempo(tempo) => format!("wait(\"now\"); dissolve(0); tempo({tempo})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::vec2;

    use super::*;

    #[test]
    fn each_change_is_stored_as_a_line_that_runs() {
        let zoom = SettingChange::ZoomIn {
            factor: 5.0,
            centre: vec2(0.25, 2.0 / 3.0),
        };
        let corner = SettingChange::Corner {
            index: 0,
            offset: vec2(0.125, -0.0),
        };
        let tempo = SettingChange::Tempo(97.5);
        for (change, line) in [
            (zoom, "inspect().zoom(5, 0.250, 0.667)"),
            (SettingChange::ZoomOut, "inspect().zoom(1)"),
            (corner, "screen().top_left(0.12500, 0.00000)"),
            (tempo, r#"wait("now"); dissolve(0); tempo(97.5)"#),
        ] {
            assert_eq!(change.to_input(), line);
            crate::testing::show(line);
        }
    }
}
