//! The mathematical functions and the colours of scripts.

use super::project;

#[test]
fn a_function_gives_one_value_for_numbers_for_signals_and_in_closures() {
    // T stands for 2.
    let cases = [
        ("pow(T, 3)", 8.0),
        ("hypot(1.5 * T, 4)", 5.0),
        ("hypot(T, 3, 6)", 7.0),
        ("atan2(T, -2)", 0.75 * std::f32::consts::PI),
        ("asin(T / 2) + acos(T - 2)", std::f32::consts::PI),
        ("3 + sign(-T) + sign(T - 2)", 2.0),
        ("smoothstep(1, 5, T)", 0.15625),
        ("step(2, T) + step(3, T)", 1.0),
        ("remap(T, 0, 4, 10, 30)", 20.0),
    ];
    for (formula, expected) in cases {
        let of_time = formula.replace('T', "time");
        for code in [formula.replace('T', "2"), format!("|| {of_time}"), of_time] {
            let project = project(&format!("brush(\"ink\").width({code})"));
            let width = project.brush_at("ink", 2.0, 1.0).0.width;
            assert!((width - expected).abs() < 1e-5, "{code}: {width}");
        }
    }
}

#[test]
fn spatial_noise_is_smooth_and_stays_in_its_range() {
    for noise in ["noise(time, 0.3, time / 3)", "fbm(time, 0.3)"] {
        let project = project(&format!("brush(\"ink\").width(5 + {noise})"));
        let at = |step: u32| {
            project
                .brush_at("ink", f64::from(step) / 100.0, 1.0)
                .0
                .width
                - 5.0
        };
        let values: Vec<f32> = (0..6000).map(at).collect();
        let largest = values.iter().fold(0.0, |most: f32, it| most.max(it.abs()));
        assert!((0.3..=1.0).contains(&largest), "{noise}: {largest}");
        assert!(values.array_windows().all(|[a, b]| (a - b).abs() < 0.1));
    }
}

#[test]
fn a_colour_follows_its_signals() {
    let color = |code: &str| {
        let project = project(&format!("brush(\"ink\").color({code})"));
        project.brush_at("ink", 2.0, 1.0).0.color
    };
    assert_eq!(color("hsl(60 * time, 1, 0.5)"), color("\"lime\""));
    assert_eq!(color("rgb(time / 2, 0, time - 1)"), color("\"magenta\""));
    assert_eq!(color("mix(\"red\", \"blue\", time / 2)"), color("\"blue\""));
    assert_eq!(color("|| rgb(0, time / 2, 0)"), color("\"lime\""));
}
