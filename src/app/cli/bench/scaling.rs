//! `inkloop bench --scaling`: how the time and memory of lines grow with triangles, and with objects.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use glam::{DVec2, dvec2};
use indicatif::ProgressBar;
use serde_json::{Value, json};

use super::{Bench, rocks};
use crate::app::cli::experiments::chart::{self, Chart};
use crate::app::cli::experiments::table::Table;
use crate::app::cli::{Failure, print};
use crate::assets::output_paths;
use crate::export;

/// A script rather than `-e` code, so that the user's own scripts can add to it.
const STYLE: &str = r#"blank(); all().silhouette("ink").crease("ink").border("ink");"#;
/// The headings of the figures of each case, and where its report has them.
const FIGURES: [(&str, &str); 5] = [
    ("Median ms", "/stages/lines/median_ms"),
    ("99th ms", "/stages/lines/p99_ms"),
    ("Peak MB", "/peak_mb"),
    ("Load ms", "/load_ms"),
    ("Brush paths", "/brush_paths"),
];

struct Series {
    /// The flag that grows, which is also its count's field in a report.
    flag: &'static str,
    heading: &'static str,
    title: &'static str,
    reports: Vec<Value>,
}

/// Two to a decade, and the last.
fn steps(first: u32, last: u32) -> impl Iterator<Item = u32> {
    let decades = std::iter::successors(Some(first), |count| Some(10 * count));
    decades
        .flat_map(|count| [count, 3 * count])
        .take_while(move |&count| count < last)
        .chain([last])
}

/// The slope of the line that fits best, if there are two places to lay it through.
fn slope(points: &[DVec2]) -> Option<f64> {
    let mean = points.iter().sum::<DVec2>() / points.len() as f64;
    let moments: DVec2 = points
        .iter()
        .map(|point| (point.x - mean.x) * (point - mean))
        .sum();
    Some(moments.y / moments.x).filter(|slope| slope.is_finite())
}

impl Series {
    fn count(&self, report: &Value) -> f64 {
        report[self.flag].as_f64().unwrap_or_default()
    }

    /// Of the figure at this index in [`FIGURES`], by the count.
    fn curve(&self, figure: usize) -> Vec<DVec2> {
        let point = |it: &Value| {
            Some(dvec2(
                self.count(it),
                it.pointer(FIGURES[figure].1)?.as_f64()?,
            ))
        };
        self.reports.iter().filter_map(point).collect()
    }

    /// The power of the count that the median time is proportional to.
    fn exponent(&self) -> Option<f64> {
        slope(
            &self
                .curve(0)
                .iter()
                .map(|point| point.map(f64::ln))
                .collect::<Vec<_>>(),
        )
    }

    fn text(&self) -> String {
        let headings = [&[self.heading], &FIGURES.map(|(heading, _)| heading)[..]].concat();
        let cores = format!("{} cores", self.reports[0]["cores"]);
        let mut table = Table::new(&format!("The lines of {}", self.title), &cores, &headings);
        for report in &self.reports {
            let figure = |pointer: &str| {
                report
                    .pointer(pointer)
                    .and_then(Value::as_f64)
                    .unwrap_or(f64::NAN)
            };
            table.rows.push((
                self.count(report) as u32,
                FIGURES.map(|(_, pointer)| figure(pointer)).into(),
            ));
        }
        let growth = |power: f64| {
            format!(
                "\nThe median grows as the {} to the power {power:.2}.\n",
                self.flag
            )
        };
        table.text() + self.exponent().map(growth).unwrap_or_default().as_str()
    }

    fn charts(&self) -> [Chart; 2] {
        let chart = |what: &str, curves: &[(&'static str, usize)]| Chart {
            title: format!("{what} of {}", self.title),
            across: self.heading,
            base: 10.0,
            curves: curves
                .iter()
                .map(|&(name, figure)| (name, self.curve(figure)))
                .collect(),
        };
        [
            chart("Milliseconds for the lines", &[("99th", 1), ("Median", 0)]),
            chart("Megabytes for the lines", &[("Peak", 2)]),
        ]
    }
}

impl Bench {
    pub(super) fn scale(&self, plot: &Path) -> Result<(), Failure> {
        self.sources.inputs()?;
        export::check_replaceable(
            plot,
            export::OutputKind::Picture(export::PictureFormat::Svg),
        )?;
        output_paths::make_folder_for(plot)?;
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let style = folder.path().join("lines.rhai");
        std::fs::write(&style, STYLE).with_context(|| output_paths::cannot_write(&style))?;
        let series = |flag: &'static str, heading, title, [first, last]: [u32; 2]| {
            let reports = steps(first, last).map(|count| self.case(&style, flag, count));
            reports.collect::<Result<_, _>>().map(|reports| Series {
                flag,
                heading,
                title,
                reports,
            })
        };
        let (finest, most) = (
            self.triangles.unwrap_or(10_000_000),
            self.objects.unwrap_or(1000),
        );
        let both = [
            series(
                "triangles",
                "Triangles",
                "one rock",
                [rocks::USUAL_TRIANGLES, finest],
            )?,
            series("objects", "Objects", "rocks of 10,000 triangles", [1, most])?,
        ];
        // The figures come first, so that a plot that cannot be written does not lose them.
        if self.json {
            let entry = |it: &Series| {
                (
                    it.flag,
                    json!({"cases": it.reports, "exponent": it.exponent()}),
                )
            };
            print(&Value::from_iter(both.iter().map(entry)).to_string())?;
        } else {
            print(both.each_ref().map(Series::text).join("\n").trim_end())?;
        }
        let charts = chart::svg(both.each_ref().map(Series::charts).as_flattened());
        Ok(export::save_svg(&charts, plot, None)?)
    }

    /// In a process of its own, so that its peak of memory is its own.
    fn case(&self, style: &Path, flag: &str, count: u32) -> anyhow::Result<Value> {
        let bar = ProgressBar::new_spinner().with_message(format!("timing {count} {flag}"));
        bar.tick();
        let [width, height] = self.size();
        let output = Command::new(std::env::current_exe().context("cannot find this program")?)
            .args([
                "bench",
                "--json",
                "--until=lines",
                &format!("--{flag}={count}"),
            ])
            .args([
                format!("--size={width}x{height}"),
                format!("--frames={}", self.frames),
            ])
            .args(self.sources.code.iter().flat_map(|code| ["-e", code]))
            .arg("--")
            .arg(style)
            .args(&self.sources.files)
            .stdin(Stdio::null())
            .output()
            .context("cannot start this program again")?;
        bar.finish_and_clear();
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
        let up_to = |last: u32| Series {
            flag: "objects",
            heading: "",
            title: "",
            reports: steps(1, last).map(report).collect(),
        };
        assert!((up_to(50).exponent().unwrap() - 0.5).abs() < 1e-9);
        assert_eq!(up_to(1).exponent(), None);
    }
}
