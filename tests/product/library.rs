//! The library, through its public items alone, against the command line.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use image::RgbaImage;
use inkloop::wgpu::TextureFormat::{Bgra8Unorm, Rgba8Unorm, Rgba8UnormSrgb, Rgba16Float};
use inkloop::wgpu::{self, TextureUsages as Usage};
use inkloop::{BrushPath, Error, Frame, Picture, Player, Renderer, Sources, View};
use serde_json::{Value, json};

use crate::seeing::{self, BARE};
use crate::{inkloop, read_trace};

#[expect(dead_code, reason = "its window is not opened")]
#[path = "../../examples/embed.rs"]
mod embed;
#[expect(dead_code, reason = "its `main` is not run")]
#[path = "../../examples/headless.rs"]
mod headless;
#[expect(dead_code, reason = "its `main` is not run")]
#[path = "../../examples/paths.rs"]
mod paths;
#[expect(dead_code, reason = "its `main` is not run")]
#[path = "../../examples/strokes.rs"]
mod strokes;

/// A row of it is a multiple of 256 bytes, so it is read back without padding.
const SIZE: [u32; 2] = [128, 72];
const TORUS: &str = r#"add("torus").spin(40, 0, 0); all().silhouette("ink");"#;
/// A square of two groups, above a floor.
const TILES: &str = "v -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\ng one\nusemtl one\nf 1 3 2\ng two\nusemtl two\nf 1 4 3\n";

fn open(code: &str) -> Player {
    Sources::new().code(BARE).code(code).open().unwrap()
}

/// A device with nothing but wgpu's defaults, and what has reached its handler of errors.
struct Host {
    device: wgpu::Device,
    queue: wgpu::Queue,
    errors: Arc<Mutex<Vec<String>>>,
}

impl Host {
    fn new(required_limits: wgpu::Limits) -> Self {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options)).unwrap();
        let descriptor = wgpu::DeviceDescriptor {
            required_limits,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        let errors = Arc::<Mutex<Vec<String>>>::default();
        let log = errors.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            log.lock().unwrap().push(error.to_string())
        }));
        Self {
            device,
            queue,
            errors,
        }
    }

    fn renderer(&self, format: wgpu::TextureFormat) -> Result<Renderer, Error> {
        Renderer::new(&self.device, &self.queue, format)
    }

    fn texture(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        usage: Usage,
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width,
                height,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            view_formats: &[format.remove_srgb_suffix()],
            texture_binding_view_dimension: None,
            usage: usage | Usage::COPY_SRC,
            format,
        })
    }

    /// A view of a new texture that is not sRGB, even if the texture is.
    fn target(&self, format: wgpu::TextureFormat) -> wgpu::TextureView {
        let plain = wgpu::TextureViewDescriptor {
            format: Some(format.remove_srgb_suffix()),
            ..Default::default()
        };
        self.texture(SIZE, format, Usage::RENDER_ATTACHMENT)
            .create_view(&plain)
    }

    fn read(&self, view: &wgpu::TextureView) -> RgbaImage {
        let (texture, [width, height]) = (view.texture(), SIZE);
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (4 * width * height).into(),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(4 * width),
            ..Default::default()
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let destination = wgpu::TexelCopyBufferInfo {
            buffer: &buffer,
            layout,
        };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .unwrap();
        let mut picture =
            RgbaImage::from_raw(width, height, buffer.get_mapped_range(..).unwrap().to_vec())
                .unwrap();
        if texture.format() == Bgra8Unorm {
            picture.pixels_mut().for_each(|pixel| pixel.0.swap(0, 2));
        }
        picture
    }
}

/// By way of text, where an `f32` has fewer digits.
fn as_in_trace(view: &View) -> Value {
    let path = |path: BrushPath| {
        let screen: Value =
            serde_json::from_str(&serde_json::to_string(&path.screen).unwrap()).unwrap();
        json!({"id": path.id, "object": path.object, "kind": path.kind, "hidden": path.hidden,
               "period": path.period, "screen": screen, "world": path.world, "t": path.t})
    };
    let camera = json!({"eye": view.eye(), "view_projection": view.view_projection()});
    json!({"size": view.size(), "camera": camera, "paths": view.paths().into_iter().map(path).collect::<Value>()})
}

#[test]
fn the_paths_are_those_of_the_trace_for_each_eye() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("tiles.obj");
    fs::write(&model, TILES).unwrap();
    let code = r#"add("torus").scale(0.4).position(0, 0.6, 0).spin(40, 0, 0).hidden("pencil");
        all().patch_border("ink").shadow_outline("ink"); brush().period(|| 50 + time * 100);
        camera().orbit(time * 30, 30); stereo("side-by-side");"#;
    let flags = [
        "--size",
        "640x180",
        "--fps",
        "24",
        "--frames",
        "4",
        "--trace",
        "trace.jsonl",
    ];
    inkloop(
        folder.path(),
        &[&["render", "tiles.obj", "-e", code], &flags[..]].concat(),
    )
    .ok();
    let mut player = Sources::new().files([model]).code(code).open().unwrap();
    let frames = (0..4).map(|number| player.frame(f64::from(number) / 24.0, [640, 180]).unwrap());
    let ours: Vec<Value> = frames
        .flat_map(|it| Vec::from_iter(it.views().iter().map(as_in_trace)))
        .collect();
    let trace = read_trace(&folder.path().join("trace.jsonl"));
    assert_eq!((ours.len(), trace.len()), (8, 8));
    for (ours, theirs) in ours.iter().zip(&trace) {
        ["size", "camera", "paths"]
            .into_iter()
            .for_each(|field| assert!(ours[field] == theirs[field], "{field}"));
    }
    for kind in ["silhouette", "border", "patch", "shadow"] {
        assert!(
            ours[7]["paths"]
                .as_array()
                .unwrap()
                .iter()
                .any(|path| path["kind"] == kind),
            "no {kind}"
        );
    }
}

#[test]
fn the_pictures_and_the_svg_are_those_of_render() {
    let folder = tempfile::tempdir().unwrap();
    let code = format!(
        r#"{TORUS} paper("rough"); all().basecoat("toon"); effects().trail(0.5); inspect().knots(true);"#
    );
    let flags = ["-e", BARE, "-e", &code, "--size", "128x72"];
    let theirs = seeing::render(folder.path(), &[&flags[..], &["--frames", "3"]].concat());
    inkloop(
        folder.path(),
        &[
            &["render", "--frames", "2..3", "--out", "last.svg"],
            &flags[..],
        ]
        .concat(),
    )
    .ok();
    let (mut player, mut renderer) = (open(&code), Renderer::headless().unwrap());
    let frames = [0.0, 1.0, 2.0].map(|number| player.frame(number / 60.0, SIZE).unwrap());
    for (frame, (expected, _)) in frames.iter().zip(&theirs) {
        let picture = renderer.picture(frame).unwrap();
        assert!(picture.size() == SIZE && picture.rgba() == expected.as_raw());
    }
    assert!(theirs[0].0 != theirs[2].0, "it moves");
    assert!(
        frames[2].to_svg().unwrap() == fs::read_to_string(folder.path().join("last.svg")).unwrap()
    );
}

#[test]
fn a_picture_in_the_callers_texture_is_the_headless_one() {
    let (host, mut headless) = (Host::new(Default::default()), Renderer::headless().unwrap());
    let mut player = open(&format!(
        r##"{TORUS} background("#fc8"); paper("rough"); all().basecoat("toon");"##
    ));
    let flat = player.frame(0.0, SIZE).unwrap();
    player
        .evaluate(r#"screen("dome"); stereo("rows"); effects().vignette(0.5);"#)
        .unwrap();
    let frames = [flat, player.frame(0.1, SIZE).unwrap()];
    let expected = frames
        .each_ref()
        .map(|frame| headless.picture(frame).unwrap());
    assert_ne!(expected[0], expected[1]);
    for format in [Bgra8Unorm, Rgba8UnormSrgb] {
        let (mut renderer, target) = (
            host.renderer(format.remove_srgb_suffix()).unwrap(),
            host.target(format),
        );
        for (frame, expected) in frames.iter().zip(&expected) {
            renderer.draw(frame, &target).unwrap();
            let pairs = host
                .read(&target)
                .into_raw()
                .into_iter()
                .zip(expected.rgba());
            assert_eq!(
                pairs.map(|(ours, &theirs)| ours.abs_diff(theirs)).max(),
                Some(0),
                "{format:?}"
            );
        }
    }
    assert_eq!(*host.errors.lock().unwrap(), [""; 0]);
}

#[test]
fn hundreds_of_changes_leave_nothing_behind_on_the_gpu() {
    let host = Host::new(Default::default());
    let (mut renderer, target, mut player) = (
        host.renderer(Rgba8Unorm).unwrap(),
        host.target(Rgba8Unorm),
        open(""),
    );
    let mut allocations = |changes: std::ops::Range<u32>| {
        for change in changes {
            let (shape, paper) = (
                ["gear", "cube", "cone"][change as usize % 3],
                ["grid", "canvas"][change as usize % 2],
            );
            let code = format!(
                "all().remove(); add(\"s{change}\", {shape:?}).crease(\"pencil\").crease_angle(20 + {change} / 20.0).twist(time); \
                 paper({paper:?}); effects().trail({})",
                change % 2
            );
            player.evaluate(&code).unwrap();
            renderer
                .draw(
                    &player.frame(f64::from(change) / 60.0, SIZE).unwrap(),
                    &target,
                )
                .unwrap();
            host.read(&target);
        }
        host.device
            .generate_allocator_report()
            .map(|report| (report.allocations.len(), report.total_allocated_bytes))
    };
    // Metal keeps no such account.
    let (Some(warm), Some(last)) = (allocations(0..120), allocations(120..360)) else {
        return;
    };
    println!(
        "buffers and textures, and their bytes: {warm:?} after 120 changes, and {last:?} after 360"
    );
    assert!(warm.0 > 0 && last.0 <= warm.0 && last.1 <= warm.1);
}

#[test]
fn a_clear_page_replaces_what_the_target_held_and_is_premultiplied() {
    let host = Host::new(Default::default());
    let (mut renderer, target, mut player) = (
        host.renderer(Rgba8Unorm).unwrap(),
        host.target(Rgba8Unorm),
        open(TORUS),
    );
    for (background, corner) in [
        ("red", [255, 0, 0, 255]),
        ("#00ff0033", [0, 51, 0, 51]),
        ("transparent", [0; 4]),
    ] {
        player
            .evaluate(&format!("background({background:?})"))
            .unwrap();
        renderer
            .draw(&player.frame(0.0, SIZE).unwrap(), &target)
            .unwrap();
        assert_eq!(host.read(&target)[(0, 0)].0, corner);
    }
}

#[test]
fn a_wrong_target_or_a_weak_device_is_an_error_that_never_reaches_the_callers_handler() {
    let (host, frame) = (
        Host::new(Default::default()),
        open(TORUS).frame(0.0, SIZE).unwrap(),
    );
    for format in [Rgba8UnormSrgb, Rgba16Float] {
        assert!(
            host.renderer(format)
                .unwrap_err()
                .message()
                .contains("must be Rgba8Unorm or Bgra8Unorm")
        );
    }
    let mut renderer = host.renderer(Rgba8Unorm).unwrap();
    for (size, format, usage, expected) in [
        (
            [64, 72],
            Rgba8Unorm,
            Usage::RENDER_ATTACHMENT,
            "the frame is 128x72, but the target is 64x72",
        ),
        (
            SIZE,
            Bgra8Unorm,
            Usage::RENDER_ATTACHMENT,
            "but the target is Bgra8Unorm",
        ),
        (
            SIZE,
            Rgba8Unorm,
            Usage::TEXTURE_BINDING,
            "needs the usage RENDER_ATTACHMENT",
        ),
        (
            SIZE,
            Rgba8UnormSrgb,
            Usage::RENDER_ATTACHMENT,
            "Rgba8UnormSrgb",
        ),
    ] {
        let target = host
            .texture(size, format, usage)
            .create_view(&Default::default());
        let message = renderer.draw(&frame, &target).unwrap_err().message();
        assert!(message.contains(expected), "{message}");
    }
    let target = host.target(Rgba8Unorm);
    renderer.draw(&frame, &target).unwrap();
    assert!(
        host.read(&target).into_raw()
            == Renderer::headless()
                .unwrap()
                .picture(&frame)
                .unwrap()
                .rgba()
    );
    let weak = Host::new(wgpu::Limits {
        max_bind_groups: 2,
        ..Default::default()
    });
    let message = weak.renderer(Rgba8Unorm).unwrap_err().message();
    assert!(message.contains("max_bind_groups limit"), "{message}");
    assert!(host.errors.lock().unwrap().is_empty() && weak.errors.lock().unwrap().is_empty());
    host.texture([0, 0], Rgba8Unorm, Usage::empty());
    assert_eq!(
        host.errors.lock().unwrap().len(),
        1,
        "the handler is still the caller's"
    );
}

#[test]
fn errors_name_their_file_place_and_cause() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text, place, cause) in [
        (
            "style.rhai",
            Some("blank();\nbrush().widht(2);"),
            Some((2, 9)),
            "did you mean `width`",
        ),
        (
            "model.obj",
            Some("v 0 0 0\nv 1 x 0\n"),
            Some((2, 5)),
            "not a number",
        ),
        ("missing.glb", None, None, "cannot read it"),
        ("notes.txt", Some(""), None, "extension"),
    ] {
        let path = folder.path().join(name);
        text.into_iter()
            .for_each(|text| fs::write(&path, text).unwrap());
        let error = Sources::new().files([&path]).open().unwrap_err();
        assert_eq!(
            (error.file(), error.line().zip(error.column())),
            (path.to_str(), place),
            "{error}"
        );
        assert!(error.message().contains(cause), "{error}");
        assert_eq!(
            format!("{error}\n"),
            inkloop(folder.path(), &["check", path.to_str().unwrap()]).err
        );
    }
    let (mut player, blocked) = (
        open(r#"stereo("rows")"#),
        folder.path().join("notes.txt/out.png"),
    );
    let frame = player.frame(0.0, SIZE).unwrap();
    let unsaved = Renderer::headless()
        .unwrap()
        .picture(&frame)
        .unwrap()
        .save_png(&blocked)
        .unwrap_err();
    assert_eq!(unsaved.file(), blocked.to_str());
    for (error, cause) in [
        (unsaved, "cannot write it"),
        (frame.to_svg().unwrap_err(), "or stereo"),
        (
            player.frame(f64::NAN, SIZE).unwrap_err(),
            "the time must be 0 to 1e9 seconds, not NaN",
        ),
        (
            player.frame(0.0, [0, 9]).unwrap_err(),
            "0x9 is not allowed: each side must be 1 to 8192",
        ),
        (
            player.feed("turn", &[1.0]).unwrap_err(),
            "must start with /",
        ),
        (
            player.feed("/turn", &[f64::INFINITY]).unwrap_err(),
            "all finite",
        ),
    ] {
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn a_player_is_steered_and_restyled_and_a_failure_changes_nothing() {
    let code =
        format!(r#"{TORUS} camera().position(osc("/eye"), osc("/eye", 1), 5); print("ready");"#);
    let [mut player, mut untroubled] = [(); 2].map(|()| open(&code));
    assert_eq!(
        (player.take_messages(), player.take_messages()),
        (vec!["ready".into()], vec![])
    );
    for player in [&mut player, &mut untroubled] {
        player.feed("/eye", &[1.0, 2.0]).unwrap();
        player
            .evaluate("brush().period(|| if time > 9 { throw \"late\" } else { 150 })")
            .unwrap();
        let frame = player.frame(0.0, SIZE).unwrap();
        let view = &frame.views()[0];
        assert!(
            glam::DVec3::from(view.eye()).distance([1.0, 2.0, 5.0].into()) < 1e-4,
            "{:?}",
            view.eye()
        );
        assert!(
            (view.paths()[0].period - 10.0).abs() < 1e-3,
            "{}",
            view.paths()[0].period
        );
    }
    assert!(
        player
            .evaluate(r#"brush().period(9); all().crease("nothing")"#)
            .is_err()
    );
    assert!(
        player
            .frame(10.0, SIZE)
            .unwrap_err()
            .message()
            .contains("late")
    );
    let [ours, theirs] =
        [player, untroubled].map(|mut it| it.frame(0.02, SIZE).unwrap().views()[0].paths());
    assert!(!ours.is_empty() && ours == theirs);
}

#[test]
fn time_may_stand_still_jump_and_run_backwards() {
    let mut player = open(TORUS);
    let mut paths = |time: f64| player.frame(time, SIZE).unwrap().views()[0].paths();
    let ids = |paths: Vec<BrushPath>| Vec::from_iter(paths.iter().map(|path| path.id));
    assert_eq!(ids(paths(1.0)), ids(paths(1.0)));
    for time in [0.9, 9e8, 0.0, 0.0] {
        let paths = paths(time);
        assert!(
            !paths.is_empty() && paths.iter().flat_map(|path| &path.t).all(|t| t.is_finite()),
            "at {time}"
        );
    }
}

#[test]
fn scripts_and_their_closures_need_none_of_the_callers_stack() {
    fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Player, Frame, Renderer, Picture, Error)>();
    // Rhai allows 64 calls, each within an expression of its own.
    let nested = (0..20).fold("down(n - 1)".to_owned(), |inner, _| {
        format!("(0 + {inner})")
    });
    let code = format!(
        "fn down(n) {{ if n == 0 {{ 2 }} else {{ {nested} }} }} {TORUS} brush().width(|| down(55));"
    );
    let play = move || {
        open(&code).frame(0.0, SIZE).unwrap().views()[0]
            .paths()
            .len()
    };
    assert!(
        std::thread::Builder::new()
            .stack_size(96 << 10)
            .spawn(play)
            .unwrap()
            .join()
            .unwrap()
            > 0
    );
}

#[test]
fn the_examples_run() {
    let folder = tempfile::tempdir().unwrap();
    let [script, out] =
        ["torus.rhai", "out.png"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&script, format!(r#"{BARE} {TORUS} brush().width(30);"#)).unwrap();
    let files = [script];
    headless::render(&files, &out, SIZE).unwrap();
    assert!(seeing::total_ink(&image::open(out).unwrap().into_rgba8()) > 50.0);
    assert_eq!(
        Vec::from_iter(strokes::count_strokes(2).unwrap().into_keys()),
        ["ink", "pencil"]
    );
    paths::film(&files, folder.path(), 2).unwrap();
    let svg = fs::read_to_string(folder.path().join("01.svg")).unwrap();
    assert!(
        roxmltree::Document::parse(&svg)
            .unwrap()
            .descendants()
            .filter(|it| it.has_tag_name("circle"))
            .count()
            > 50
    );
    let host = Host::new(Default::default());
    let (mut flag, target) = (
        embed::Flag::new(&files, &host.device, Rgba8Unorm).unwrap(),
        host.target(Rgba8Unorm),
    );
    flag.draw(&host.device, &target, 0.0, 30.0).unwrap();
    let shown = host.read(&target);
    let greys = || {
        shown
            .pixels()
            .filter(|pixel| pixel[0].abs_diff(pixel[2]) < 40)
            .map(|pixel| pixel[0])
    };
    assert!(shown[(0, 0)][2] > 2 * shown[(0, 0)][0], "the sky");
    assert!(
        greys().min() < Some(80) && greys().max() > Some(200),
        "ink on the cloth"
    );
}

#[test]
fn every_snippet_of_the_page_is_part_of_an_example() {
    let read =
        |name: &str| fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap();
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let examples = ["headless", "paths", "strokes", "embed"]
        .map(|name| words(&read(&format!("examples/{name}.rs"))));
    let page = read("docs/library.md");
    let snippets: Vec<&str> = page
        .split("```")
        .filter_map(|block| block.strip_prefix("rust\n"))
        .collect();
    assert!(snippets.len() >= examples.len());
    for snippet in snippets {
        assert!(
            examples
                .iter()
                .any(|example| example.contains(&words(snippet))),
            "{snippet}"
        );
    }
}
