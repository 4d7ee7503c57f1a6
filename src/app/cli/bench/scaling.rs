//! `inkloop bench --scaling`: how the time and memory of lines grow with triangles and with
//! objects.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use glam::{DVec2, dvec2};
use indicatif::ProgressBar;
use serde_json::{Value, json};

use super::{BenchArgs, rocks};
use crate::app::cli::experiments::chart::{self, ChartCurve, LogLogChart};
use crate::app::cli::experiments::table::ResultTable;
use crate::app::cli::{CliError, print};
use crate::assets::output_paths;
use crate::export::{self, OutputKind, PictureFormat};

/// The look that is timed. It is a script rather than `-e` code, so that the user's own scripts
/// can add to it.
const STYLE: &str = r#"blank(); all().silhouette("ink").crease("ink").border("ink");"#;
const DEFAULT_MAX_TRIANGLES: u32 = 10_000_000;
const DEFAULT_MAX_OBJECTS: u32 = 1000;

/// A number in the JSON report of one run.
#[derive(Clone, Copy)]
struct ReportMetric {
    heading: &'static str,
    json_pointer: &'static str,
}

impl ReportMetric {
    const fn new(heading: &'static str, json_pointer: &'static str) -> Self {
        Self {
            heading,
            json_pointer,
        }
    }

    fn value_in(self, report: &Value) -> Option<f64> {
        report.pointer(self.json_pointer)?.as_f64()
    }
}

const MEDIAN_MS: ReportMetric = ReportMetric::new("Median ms", "/stages/lines/median_ms");
const P99_MS: ReportMetric = ReportMetric::new("99th ms", "/stages/lines/p99_ms");
const PEAK_MB: ReportMetric = ReportMetric::new("Peak MB", "/peak_mb");
const LOAD_MS: ReportMetric = ReportMetric::new("Load ms", "/load_ms");
const BRUSH_PATHS: ReportMetric = ReportMetric::new("Brush paths", "/brush_paths");
const TABLE_COLUMNS: [ReportMetric; 5] = [MEDIAN_MS, P99_MS, PEAK_MB, LOAD_MS, BRUSH_PATHS];

/// The runs in which one count grows.
struct ScalingSeries {
    /// The flag that sets the count. A report has the count in the field of the same name.
    flag: &'static str,
    heading: &'static str,
    title: &'static str,
    reports: Vec<Value>,
}

/// The counts to time: 1, 3, 10, 30 and so on times `first`, and then `last`.
fn steps(first: u32, last: u32) -> impl Iterator<Item = u32> {
    let decades = std::iter::successors(Some(first), |count| Some(10 * count));
    decades
        .flat_map(|count| [count, 3 * count])
        .take_while(move |&count| count < last)
        .chain([last])
}

/// The slope of the least-squares line. `None` unless the points have two different x.
fn least_squares_slope(points: &[DVec2]) -> Option<f64> {
    let mean = points.iter().sum::<DVec2>() / points.len() as f64;
    // The sums of dx·dx and of dx·dy.
    let moments: DVec2 = points
        .iter()
        .map(|point| (point.x - mean.x) * (point - mean))
        .sum();
    let slope = moments.y / moments.x;
    slope.is_finite().then_some(slope)
}

impl ScalingSeries {
    fn count_in(&self, report: &Value) -> f64 {
        report[self.flag].as_f64().unwrap_or_default()
    }

    /// A point (count, metric) for each run that reports the metric.
    fn points(&self, metric: ReportMetric) -> Vec<DVec2> {
        let point = |report: &Value| Some(dvec2(self.count_in(report), metric.value_in(report)?));
        self.reports.iter().filter_map(point).collect()
    }

    /// The exponent k of the power law that fits best: median time ∝ countᵏ.
    fn exponent(&self) -> Option<f64> {
        let points = self.points(MEDIAN_MS);
        let logarithms: Vec<DVec2> = points.iter().map(|point| point.map(f64::ln)).collect();
        least_squares_slope(&logarithms)
    }

    fn text(&self) -> String {
        let mut headings = vec![self.heading];
        headings.extend(TABLE_COLUMNS.map(|metric| metric.heading));
        let title = format!("The lines of {}", self.title);
        let machine = format!("{} cores", self.reports[0]["cores"]);
        let mut table = ResultTable::new(&title, &machine, &headings);
        for report in &self.reports {
            let values = TABLE_COLUMNS.map(|metric| metric.value_in(report).unwrap_or(f64::NAN));
            table.add_row(self.count_in(report) as u32, &values);
        }
        let mut text = table.text();
        if let Some(exponent) = self.exponent() {
            let flag = self.flag;
            text += &format!("\nThe median grows as the {flag} to the power {exponent:.2}.\n");
        }
        text
    }

    /// A chart of the time, and one of the memory.
    fn charts(&self) -> [LogLogChart; 2] {
        let curve = |name: &'static str, metric: ReportMetric| ChartCurve {
            name,
            points: self.points(metric),
        };
        let chart = |quantity: &str, curves: Vec<ChartCurve>| LogLogChart {
            title: format!("{quantity} of {}", self.title),
            x_label: self.heading,
            x_base: 10.0,
            curves,
        };
        let times = vec![curve("99th", P99_MS), curve("Median", MEDIAN_MS)];
        [
            chart("Milliseconds for the lines", times),
            chart("Megabytes for the lines", vec![curve("Peak", PEAK_MB)]),
        ]
    }
}

impl BenchArgs {
    /// Times both series, prints their tables, and draws their charts in the SVG file `plot`.
    pub(super) fn run_scaling(&self, plot: &Path) -> Result<(), CliError> {
        self.sources.checked_inputs()?;
        export::check_replaceable(plot, OutputKind::Picture(PictureFormat::Svg))?;
        output_paths::make_folder_for(plot)?;
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let style = folder.path().join("lines.rhai");
        std::fs::write(&style, STYLE).with_context(|| output_paths::cannot_write(&style))?;

        let max_triangles = self.triangles.unwrap_or(DEFAULT_MAX_TRIANGLES);
        let triangle_counts = steps(rocks::DEFAULT_TRIANGLES, max_triangles);
        let object_counts = steps(1, self.objects.unwrap_or(DEFAULT_MAX_OBJECTS));
        let all_series = [
            ScalingSeries {
                flag: "triangles",
                heading: "Triangles",
                title: "one rock",
                reports: self.time_each(&style, "triangles", triangle_counts)?,
            },
            ScalingSeries {
                flag: "objects",
                heading: "Objects",
                title: "rocks of 10,000 triangles",
                reports: self.time_each(&style, "objects", object_counts)?,
            },
        ];

        // The numbers come first, so that a plot that cannot be written does not lose them.
        if self.json {
            let mut json = json!({});
            for series in &all_series {
                json[series.flag] = json!({"cases": series.reports, "exponent": series.exponent()});
            }
            print(&json.to_string())?;
        } else {
            let tables = all_series.each_ref().map(ScalingSeries::text);
            print(tables.join("\n").trim_end())?;
        }
        let charts = all_series.each_ref().map(ScalingSeries::charts);
        let svg = chart::svg(charts.as_flattened());
        Ok(export::save_svg(&svg, plot, None)?)
    }

    fn time_each(
        &self,
        style: &Path,
        flag: &str,
        counts: impl Iterator<Item = u32>,
    ) -> anyhow::Result<Vec<Value>> {
        counts
            .map(|count| self.time_in_child(style, flag, count))
            .collect()
    }

    /// Runs `bench --flag=count`, and returns its report. A child process keeps each run's peak
    /// memory apart.
    fn time_in_child(&self, style: &Path, flag: &str, count: u32) -> anyhow::Result<Value> {
        let spinner = ProgressBar::new_spinner().with_message(format!("timing {count} {flag}"));
        spinner.tick();
        let [width, height] = self.size();
        let program = std::env::current_exe().context("cannot find this program")?;
        let output = Command::new(program)
            .args(["bench", "--json", "--until=lines"])
            .arg(format!("--{flag}={count}"))
            .arg(format!("--size={width}x{height}"))
            .arg(format!("--frames={}", self.frames))
            .args(self.sources.code.iter().flat_map(|code| ["-e", code]))
            .arg("--")
            .arg(style)
            .args(&self.sources.files)
            .stdin(Stdio::null())
            .output()
            .context("cannot start this program again")?;
        spinner.finish_and_clear();
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        ensure!(
            output.status.success(),
            "the run with --{flag} {count} failed, with {}",
            output.status
        );
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_series_ends_at_its_last_count_and_its_exponent_is_that_of_a_power_law() {
        assert_eq!(
            Vec::from_iter(steps(1, 1000)),
            [1, 3, 10, 30, 100, 300, 1000]
        );
        assert_eq!(Vec::from_iter(steps(10_000, 500)), [500]);
        let report = |count: u32| json!({"objects": count, "stages": {"lines": {"median_ms": 3.0 * f64::from(count).sqrt()}}});
        let up_to = |last: u32| ScalingSeries {
            flag: "objects",
            heading: "",
            title: "",
            reports: steps(1, last).map(report).collect(),
        };
        assert!((up_to(50).exponent().unwrap() - 0.5).abs() < 1e-9);
        assert_eq!(up_to(1).exponent(), None);
    }
}
