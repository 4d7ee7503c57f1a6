//! The results of one benchmark run, as text and as JSON.

use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::export::trace::milliseconds;

/// The name and the time of each stage of one frame. All the frames of a run have the same stages,
/// in the same order.
pub type StageTimes = Vec<(&'static str, Duration)>;

/// The results of one run. The field names are those of `bench --json`.
#[derive(Serialize)]
pub struct BenchReport {
    pub objects: usize,
    /// The triangles of all the objects together.
    pub triangles: usize,
    pub marks: usize,
    /// The brush paths in the last frame.
    pub brush_paths: usize,
    pub frames: u64,
    pub size: [u32; 2],
    pub cores: usize,
    pub threads: usize,
    pub adapter: Option<AdapterSummary>,
    pub load_ms: f64,
    pub peak_mb: Option<f64>,
    #[serde(serialize_with = "serialize_as_map")]
    pub stages: Vec<(&'static str, StagePercentiles)>,
}

/// The graphics adapter that a run used.
#[derive(Serialize)]
pub struct AdapterSummary {
    name: String,
    backend: &'static str,
    driver: String,
    software: bool,
    /// Whether the adapter can time its own passes.
    timestamps: bool,
}

/// The median and the 99th percentile of one stage's time.
#[derive(Debug, PartialEq, Serialize)]
pub struct StagePercentiles {
    median_ms: f64,
    p99_ms: f64,
}

fn serialize_as_map<S: Serializer>(
    stages: &[(&str, StagePercentiles)],
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_map(stages.iter().map(|(name, times)| (name, times)))
}

impl AdapterSummary {
    pub fn of(device: &wgpu::Device) -> Self {
        let info = device.adapter_info();
        let driver = format!("{} {}", info.driver, info.driver_info);
        Self {
            name: info.name,
            backend: info.backend.to_str(),
            driver: driver.trim().into(),
            software: info.device_type == wgpu::DeviceType::Cpu,
            timestamps: device.features().contains(wgpu::Features::TIMESTAMP_QUERY),
        }
    }
}

/// The percentiles of each stage over at least one frame. They go by nearest rank, so each is the
/// time of some frame.
pub fn percentiles_by_stage(frames: &[StageTimes]) -> Vec<(&'static str, StagePercentiles)> {
    let mut stages = Vec::new();
    for (stage, &(name, _)) in frames[0].iter().enumerate() {
        let mut times: Vec<Duration> = frames.iter().map(|frame| frame[stage].1).collect();
        times.sort();
        let percentile_ms = |percent: usize| {
            let rank = (times.len() * percent).div_ceil(100);
            milliseconds(times[rank - 1])
        };
        let percentiles = StagePercentiles {
            median_ms: percentile_ms(50),
            p99_ms: percentile_ms(99),
        };
        stages.push((name, percentiles));
    }
    stages
}

impl fmt::Display for AdapterSummary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}, {}, {}", self.name, self.backend, self.driver)?;
        if !self.timestamps {
            write!(out, ", with no timestamps")?;
        }
        Ok(())
    }
}

impl fmt::Display for BenchReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            objects,
            triangles,
            marks,
            brush_paths,
            frames,
            cores,
            threads,
            load_ms,
            ..
        } = self;
        let [width, height] = self.size;
        writeln!(
            out,
            "scene:   objects {objects}, triangles {triangles}, marks {marks}, brush paths {brush_paths}"
        )?;
        writeln!(
            out,
            "run:     {frames} frames at {width}x{height}, loaded in {load_ms:.0} ms"
        )?;
        writeln!(out, "cores:   {cores}, threads {threads}")?;
        match &self.adapter {
            Some(adapter) => writeln!(out, "adapter: {adapter}")?,
            None => writeln!(out, "adapter: none")?,
        }
        match self.peak_mb {
            Some(peak_mb) => writeln!(out, "memory:  {peak_mb:.0} MB at the peak")?,
            None => writeln!(out, "memory:  unknown")?,
        }
        write!(
            out,
            "\n{:<12} {:>10} {:>10}",
            "stage", "median ms", "99th ms"
        )?;
        for (name, StagePercentiles { median_ms, p99_ms }) in &self.stages {
            write!(out, "\n{name:<12} {median_ms:>10.2} {p99_ms:>10.2}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        for (count, median_ms, p99_ms) in [
            (1, 1.0, 1.0),
            (3, 2.0, 3.0),
            (100, 50.0, 99.0),
            (120, 60.0, 119.0),
        ] {
            let frames: Vec<StageTimes> = (1..=count)
                .rev()
                .map(|ms| vec![("a", Duration::from_millis(ms))])
                .collect();
            assert_eq!(
                percentiles_by_stage(&frames),
                [("a", StagePercentiles { median_ms, p99_ms })]
            );
        }
    }
}
