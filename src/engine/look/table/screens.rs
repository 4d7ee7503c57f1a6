//! The parameters of the screen that the picture is shown on, and of stereo.

use super::*;

choices!(ScreenKind {
    Flat = "flat",
    Window = "window",
    Concave = "concave",
    Cylinder = "cylinder",
    Mesh = "mesh",
    Dome = "dome",
    Equirectangular = "equirectangular"
});
choices!(WarpMethod { Auto = "auto", Pixel = "pixel", Vertex = "vertex" });
choices!(TestPattern { Grid = "grid", Surface = "surface", White = "white" });
choices!(Listening { Loopback = "loopback", Network = "network" });
choices!(StereoMode {
    Off = "off",
    SideBySide = "side-by-side",
    TopBottom = "top-bottom",
    Rows = "rows",
    Columns = "columns",
    Anaglyph = "anaglyph",
    FrameSequential = "frame-sequential",
    FramePacking = "frame-packing",
    Windows = "windows"
});

/// A position relative to the screen.
const fn screen_position(default: &'static [f64]) -> ParamKind {
    ParamKind::Numbers(Numbers {
        components: &["x", "y", "z"],
        default,
        low: -1000.0,
        high: 1000.0,
        unit: "screen radii",
        alone_sets: &[],
        example: "",
    })
}

/// The keystone correction of one corner, in fractions of the output's size.
const fn corner_shift() -> ParamKind {
    ParamKind::Numbers(Numbers {
        components: &["right", "up"],
        default: &[0.0; 2],
        low: -0.5,
        high: 0.5,
        unit: "",
        alone_sets: &[],
        example: "",
    })
}

parameters!(Screen in Screen {
    /// The screen's shape, also set by `screen(kind)`. With false, flat, unless `mesh` or a fisheye `warp` is given.
    kind: Option<ScreenKind> = ParamKind::ChoiceOrOff(ScreenKind::WORDS),
    /// Whether a conCave or cylinder screen warps the finished picture or the geometry. In a live run, "auto" picks the faster.
    method: WarpMethod = ParamKind::Choice(WarpMethod::WORDS),
    /// The viewer's position. The screen's open front is at z = 0. With false, the camera's position.
    viewer: Option<DVec3> = screen_position(&[]),
    /// Where the projector's lens is.
    projector: DVec3 = screen_position(&[0.0, 0.0, 2.5]),
    /// The z of the image plane, where the projector's picture is as large as the screen's open front.
    plane: f64 = number(&[0.0], -100.0, 100.0, "screen radii"),
    /// The angle that a dome or a cylinder spans. A cylinder spans at most 180.
    aperture: f32 = number(&[180.0], 10.0, 360.0, "degrees"),
    /// The height of a cylinder.
    height: f32 = number(&[1.0], 0.05, 20.0, "screen radii"),
    /// How far above a dome's front edge the camera's target appears. 90 is the zenith of a 180° dome.
    tilt: f32 = number(&[45.0], -180.0, 180.0, "degrees"),
    /// A model that gives the screen's shape, measured in screen radii and facing +Z.
    mesh: Option<PathBuf> = ParamKind::File,
    /// A Bourke warp mesh or a PFM map, which is applied to the finished picture.
    warp: Option<PathBuf> = ParamKind::File,
    /// Reverses the v coordinate of the `warp` file, for a picture that is upside down.
    flip: bool = ParamKind::Flag(false),
    /// How much the bright parts of a curved screen are dimmed to match the rest.
    evenness: f32 = fraction(&[0.0]),
    /// The vertex method splits edges until they are within this distance of their true curve.
    tolerance: f32 = number(&[0.25], 0.05, 1000.0, "pixels"),
    /// Moves the output's top left corner, by fractions of the output's width and height.
    top_left: [f64; 2] = corner_shift(),
    /// Moves the output's top right corner, in the same way as `top_left`.
    top_right: [f64; 2] = corner_shift(),
    /// Moves the output's bottom left corner, in the same way as `top_left`.
    bottom_left: [f64; 2] = corner_shift(),
    /// Moves the output's bottom right corner, in the same way as `top_left`.
    bottom_right: [f64; 2] = corner_shift(),
    /// Replaces the scene with a test pattern: a grid that looks straight to the viewer, a grid on the screen's surface, or white.
    pattern: Option<TestPattern> = ParamKind::ChoiceOrOff(TestPattern::WORDS),
    /// Shows a 3D simulation of the screen, lit by the projector.
    simulate: bool = ParamKind::Flag(false),
    /// The position that `simulate` looks from. With false, the viewer's position.
    observer: Option<DVec3> = screen_position(&[]),
    /// Whether `viewer` follows the head position that opentrack sends, in a live run.
    track: bool = ParamKind::Flag(false),
    /// The UDP port that opentrack sends to.
    port: f64 = number(&[4242.0], 1.0, 65535.0, ""),
    /// Who may send head tracking to `port`: only this computer, or any computer on the network.
    listen: Listening = ParamKind::Choice(Listening::WORDS),
    /// Multiplies the head's movement along each axis. −1 inverts an axis, and 0 ignores it.
    axes: DVec3 = xyz(&[1.0, 1.0, 1.0], "", &[true, true, true]).example("-1, 1, 1"),
    /// The real length of one screen radius, for head tracking.
    radius: f64 = number(&[72.0], 1.0, 10000.0, "cm"),
    /// The number of the monitor to fill. `:monitors` lists the numbers.
    monitor: Option<f64> = number(&[], 1.0, 64.0, ""),
});

parameters!(Stereo in Stereo {
    /// How the two eyes' pictures are output. Also set by `stereo(mode)`.
    mode: StereoMode = ParamKind::Choice(StereoMode::WORDS),
    /// The distance between the eyes.
    separation: f32 = number(&[0.09], 0.0, 10.0, "screen radii"),
    /// The distance from the viewer at which the two pictures coincide. With false, the distance to the screen's open front.
    convergence: Option<f32> = number(&[], 0.05, 10000.0, "screen radii"),
    /// Whether each eye gets the other's picture.
    swap: bool = ParamKind::Flag(false),
    /// Whether each eye's whole picture is squeezed into half the frame, as 3D televisions expect.
    squeeze: bool = ParamKind::Flag(false),
    /// How far behind the convergence distance the paper appears. A negative value puts the paper in front.
    paper_depth: f32 = number(&[0.0], -100.0, 10000.0, "screen radii"),
    /// Whether the right eye takes its stroke patterns from the left eye, so that both see the same lines.
    fused: bool = ParamKind::Flag(true),
    /// The number of the monitor that the right eye's window fills, in the mode "windows".
    monitor: Option<f64> = number(&[], 1.0, 64.0, ""),
});
