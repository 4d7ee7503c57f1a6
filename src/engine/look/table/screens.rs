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
    /// Its shape, which `screen(kind)` sets too. With false it is flat, unless `mesh` or a fisheye `warp` is given.
    kind: Option<ScreenKind> = ParamKind::ChoiceOrOff(ScreenKind::WORDS),
    /// Whether the conCave and the cylinder warp the finished picture, or the geometry. "auto" times both, live.
    method: WarpMethod = ParamKind::Choice(WarpMethod::WORDS),
    /// Where the picture is seen from. The opening is at z = 0. With false, where the camera is.
    viewer: Option<DVec3> = screen_position(&[]),
    /// Where the projector's lens is.
    projector: DVec3 = screen_position(&[0.0, 0.0, 2.5]),
    /// The z of the image plane, in which the projector's picture is as large as the opening.
    plane: f64 = number(&[0.0], -100.0, 100.0, "screen radii"),
    /// The angle that a dome spans. A cylinder spans it too, up to 180.
    aperture: f32 = number(&[180.0], 10.0, 360.0, "degrees"),
    /// The height of a cylinder.
    height: f32 = number(&[1.0], 0.05, 20.0, "screen radii"),
    /// How far above a dome's front edge the camera's target appears. 90 is the zenith of a 180° dome.
    tilt: f32 = number(&[45.0], -180.0, 180.0, "degrees"),
    /// A model that is the screen, in screen radii, and facing +Z.
    mesh: Option<PathBuf> = ParamKind::File,
    /// A Bourke warp mesh or a PFM map, which is applied to the finished picture.
    warp: Option<PathBuf> = ParamKind::File,
    /// Whether the v of `warp` runs the other way.
    flip: bool = ParamKind::Flag(false),
    /// How much the bright parts of a curved screen are dimmed to match the rest.
    evenness: f32 = fraction(&[0.0]),
    /// The vertex method splits an edge that would be further than this from its true curve.
    tolerance: f32 = number(&[0.25], 0.05, 1000.0, "pixels"),
    /// Moves this corner of the output, by shares of its width and height.
    top_left: [f64; 2] = corner_shift(),
    /// The same for this corner.
    top_right: [f64; 2] = corner_shift(),
    /// The same for this corner.
    bottom_left: [f64; 2] = corner_shift(),
    /// The same for this corner.
    bottom_right: [f64; 2] = corner_shift(),
    /// In place of the scene: a grid that is straight for the viewer, one that lies on the screen, or white.
    pattern: Option<TestPattern> = ParamKind::ChoiceOrOff(TestPattern::WORDS),
    /// Shows the screen itself, lit by the projector.
    simulate: bool = ParamKind::Flag(false),
    /// Where the simulator looks from. With false, from the viewer's place.
    observer: Option<DVec3> = screen_position(&[]),
    /// Whether the viewer follows a head that opentrack reports, live.
    track: bool = ParamKind::Flag(false),
    /// The UDP port that opentrack sends to.
    port: f64 = number(&[4242.0], 1.0, 65535.0, ""),
    /// Whether only this computer may send there, or any on the network.
    listen: Listening = ParamKind::Choice(Listening::WORDS),
    /// What the head's moves are multiplied by. −1 inverts an axis, and 0 ignores it.
    axes: DVec3 = xyz(&[1.0, 1.0, 1.0], "", &[true, true, true]).example("-1, 1, 1"),
    /// The true length of a screen radius, for tracking.
    radius: f64 = number(&[72.0], 1.0, 10000.0, "cm"),
    /// Fills this monitor, as `:monitors` numbers them.
    monitor: Option<f64> = number(&[], 1.0, 64.0, ""),
});

parameters!(Stereo in Stereo {
    /// How the two pictures are delivered, which `stereo(mode)` sets too.
    mode: StereoMode = ParamKind::Choice(StereoMode::WORDS),
    /// The distance between the eyes.
    separation: f32 = number(&[0.09], 0.0, 10.0, "screen radii"),
    /// The distance from the viewer at which both pictures agree. With false, that of the opening.
    convergence: Option<f32> = number(&[], 0.05, 10000.0, "screen radii"),
    /// Whether each eye gets the other's picture.
    swap: bool = ParamKind::Flag(false),
    /// Whether each half is a whole picture squeezed, as 3D televisions expect.
    squeeze: bool = ParamKind::Flag(false),
    /// How far behind the convergence distance the paper lies. Negative is before it.
    paper_depth: f32 = number(&[0.0], -100.0, 10000.0, "screen radii"),
    /// Whether the right eye takes its patterns from the left one.
    fused: bool = ParamKind::Flag(true),
    /// In the mode "windows", the right eye's window fills this monitor.
    monitor: Option<f64> = number(&[], 1.0, 64.0, ""),
});
