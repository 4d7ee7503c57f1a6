//! `inkloop bench`. These tests look at what is counted and how figures relate, never at how large a time is.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::inkloop;
use crate::seeing::BARE;

const LINE_STAGES: [&str; 6] = ["settings", "paths", "coherence", "lines", "frame", "cpu"];
const STROKE_STAGES: [&str; 4] = ["simplify", "hatching", "sketches", "strokes"];
const GPU_STAGES: [&str; 6] = [
    "upload",
    "wait",
    "gpu_scene",
    "gpu_effects",
    "gpu_screen",
    "gpu",
];

/// Of one frame, so that the medians are that frame's times.
fn report(folder: &Path, arguments: &[&str]) -> Value {
    let common = ["bench", "--json", "--frames", "1", "--size", "160x90"];
    serde_json::from_str(&inkloop(folder, &[&common, arguments].concat()).ok()).unwrap()
}

fn median(report: &Value, stage: &str) -> f64 {
    report["stages"][stage]["median_ms"]
        .as_f64()
        .unwrap_or_else(|| panic!("no {stage} in {report}"))
}

fn has_just(report: &Value, stages: &[&str]) -> bool {
    let found = report["stages"].as_object().unwrap();
    found.len() == stages.len() && stages.iter().all(|&stage| found.contains_key(stage))
}

#[test]
fn the_table_has_every_stage_and_the_machine() {
    let folder = tempfile::tempdir().unwrap();
    let table = inkloop(
        folder.path(),
        &["bench", "--frames", "2", "--size", "160x90"],
    )
    .ok();
    let row = |name: &str| {
        let rest = table
            .lines()
            .find_map(|row| row.strip_prefix(name)?.strip_prefix(' '));
        rest.unwrap_or_else(|| panic!("no {name} in {table}"))
            .trim()
    };
    for stage in [&LINE_STAGES[..], &STROKE_STAGES, &GPU_STAGES].concat() {
        let times: Vec<f64> = row(stage)
            .split_whitespace()
            .map(|time| time.parse().unwrap())
            .collect();
        assert!(
            matches!(times[..], [median, worst] if median <= worst),
            "{table}"
        );
    }
    assert!(row("cores:").starts_with(&format!(
        "{},",
        std::thread::available_parallelism().unwrap()
    )));
    assert!(
        row("memory:").contains(" MB") && row("adapter:") != "none",
        "{table}"
    );
}

#[test]
fn timestamps_go_to_the_passes_that_ran() {
    let folder = tempfile::tempdir().unwrap();
    let with = |code: &str| {
        report(
            folder.path(),
            &["-e", BARE, "-e", r#"add("torus")"#, "-e", code],
        )
    };
    let (plain, rich) = (
        with(""),
        with(r#"screen("concave"); effects().vignette(0.5)"#),
    );
    assert_eq!(plain["adapter"]["timestamps"], true);
    let parts = |report: &Value| {
        ["gpu_scene", "gpu_effects", "gpu_screen"].map(|stage| median(report, stage))
    };
    assert_eq!(
        parts(&plain).map(|ms| ms > 0.0),
        [true, false, false],
        "{plain}"
    );
    assert_eq!(parts(&rich).map(|ms| ms > 0.0), [true; 3], "{rich}");
    assert!(
        (parts(&rich).iter().sum::<f64>() - median(&rich, "gpu")).abs() < 0.005,
        "{rich}"
    );
}

#[test]
fn the_gpu_deforms_a_large_rock_if_it_is_asked_to_and_there_is_one() {
    let folder = tempfile::tempdir().unwrap();
    let wavy = |place| {
        [
            "--triangles",
            "60k",
            "--until",
            "lines",
            "-e",
            "all().wave(0.1, 1, time)",
            "--deform",
            place,
        ]
    };
    let [cpu, gpu] = ["cpu", "gpu"].map(|place| {
        report(folder.path(), &wavy(place))["brush_paths"]
            .as_u64()
            .unwrap()
    });
    assert!(cpu > 0 && cpu.abs_diff(gpu) <= 1, "{cpu} and {gpu}");
    let mut command = std::process::Command::new(crate::INKLOOP);
    let refused = crate::run(
        command
            .arg("bench")
            .args(wavy("gpu"))
            .env("WGPU_BACKEND", "none"),
    );
    assert!(
        refused.status == 1
            && refused
                .err
                .contains("the GPU cannot deform meshes: no graphics adapter"),
        "{}",
        refused.err
    );
}

#[test]
fn rocks_join_the_users_files_and_the_early_stages_need_no_gpu() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("own.obj"),
        "v 0 0 0\nv 2 0 0\nv 2 3 0\nf 1 2 3\n",
    )
    .unwrap();
    let lines = report(
        folder.path(),
        &[
            "own.obj",
            "--triangles",
            "1.2k",
            "--objects",
            "5",
            "--until",
            "lines",
        ],
    );
    assert_eq!(
        [&lines["objects"], &lines["triangles"], &lines["adapter"]],
        [&json!(6), &json!(6001), &json!(null)]
    );
    assert!(
        has_just(&lines, &LINE_STAGES) && lines["brush_paths"].as_u64() > Some(5),
        "{lines}"
    );
    assert!(
        (median(&lines, "paths") + median(&lines, "coherence") - median(&lines, "lines")).abs()
            < 0.005
    );
    let strokes = report(folder.path(), &["own.obj", "--until", "strokes"]);
    assert!(
        has_just(&strokes, &[&LINE_STAGES[..], &STROKE_STAGES].concat())
            && strokes["adapter"].is_null()
    );
    assert_eq!(
        fs::read_dir(folder.path()).unwrap().count(),
        1,
        "nothing is left behind"
    );
}

#[test]
fn a_town_is_seen_from_above_or_from_its_street() {
    let folder = tempfile::tempdir().unwrap();
    let town = ["--town", "30", "--until", "lines"];
    let orbit = report(folder.path(), &town);
    let street = report(folder.path(), &[&town[..], &["--street"]].concat());
    for view in [&orbit, &street] {
        assert_eq!(view["objects"], 30);
        assert!(view["brush_paths"].as_u64() > Some(0), "{view}");
    }
    assert_eq!(orbit["triangles"], street["triangles"]);
    assert_ne!(orbit["brush_paths"], street["brush_paths"]);
}

#[test]
fn scaling_runs_both_series_and_plots_them() {
    let folder = tempfile::tempdir().unwrap();
    let both = report(
        folder.path(),
        &[
            "--scaling",
            "out/plot.svg",
            "--triangles",
            "43200",
            "--objects",
            "2",
        ],
    );
    let column = |series: &str, field: &str| -> Vec<f64> {
        both[series]["cases"]
            .as_array()
            .unwrap()
            .iter()
            .map(|case| case[field].as_f64().unwrap())
            .collect()
    };
    assert_eq!(
        column("triangles", "triangles"),
        [10_092.0, 30_000.0, 43_200.0]
    );
    assert_eq!(column("objects", "objects"), [1.0, 2.0]);
    assert!(
        column("objects", "peak_mb").iter().all(|&mb| mb > 1.0)
            && both["triangles"]["exponent"].is_f64()
    );
    let plot = fs::read_to_string(folder.path().join("out/plot.svg")).unwrap();
    let plot = roxmltree::Document::parse(&plot).unwrap();
    assert_eq!(
        plot.descendants()
            .filter(|it| it.has_tag_name("circle"))
            .count(),
        3 * (3 + 2)
    );
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let late = "brush().width(|| if time > 0 { throw \"late\" } else { 1 })";
    for (arguments, status, cause) in [
        (
            &["--triangles", "many"][..],
            2,
            "write a number of triangles, such as 50000, 50k or 1.1M",
        ),
        (&["--triangles", "13M"], 2, "it must be 12 to 12000000"),
        (&["--objects", "0"], 2, "1..=4096"),
        (&["--town", "10001"], 2, "1..=10000"),
        (&["--street"], 2, "--town <N>"),
        (&["--town", "9", "--objects", "2"], 2, "cannot be used"),
        (&["--street", "--scaling", "plot.svg"], 2, "cannot be used"),
        (&["--experiment", "--deform", "gpu"], 2, "cannot be used"),
        (&["--scaling", "plot.png"], 2, "it must be an .svg file"),
        (
            &["--scaling", "plot.svg", "-e", "brush().widht(2)"],
            1,
            "did you mean `width`",
        ),
        (
            &["--until", "lines", "--triangles", "12", "-e", late],
            1,
            "late",
        ),
    ] {
        let ran = inkloop(folder.path(), &[&["bench"], arguments].concat());
        assert!(
            ran.status == status && ran.err.contains(cause),
            "{arguments:?}: {}",
            ran.err
        );
    }
}
