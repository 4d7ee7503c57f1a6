//! The figures of one run, as text and as JSON.

use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::export::trace::milliseconds;

/// The stages of one frame. Every frame of a run has the same, in the same order.
pub type Lap = Vec<(&'static str, Duration)>;

#[derive(Serialize)]
pub struct Report {
    pub objects: usize,
    /// Of all objects together.
    pub triangles: usize,
    pub marks: usize,
    /// In the last frame.
    pub brush_paths: usize,
    pub frames: u64,
    pub size: [u32; 2],
    pub cores: usize,
    pub threads: usize,
    pub adapter: Option<Adapter>,
    pub load_ms: f64,
    pub peak_mb: Option<f64>,
    #[serde(serialize_with = "by_name")]
    pub stages: Vec<(&'static str, Spread)>,
}

#[derive(Serialize)]
pub struct Adapter {
    name: String,
    backend: &'static str,
    driver: String,
    software: bool,
    timestamps: bool,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Spread {
    median_ms: f64,
    p99_ms: f64,
}

fn by_name<S: Serializer>(stages: &[(&str, Spread)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(stages.iter().map(|(name, spread)| (name, spread)))
}

impl Adapter {
    pub fn of(device: &wgpu::Device) -> Self {
        let info = device.adapter_info();
        Self {
            name: info.name,
            backend: info.backend.to_str(),
            driver: format!("{} {}", info.driver, info.driver_info)
                .trim()
                .into(),
            software: info.device_type == wgpu::DeviceType::Cpu,
            timestamps: device.features().contains(wgpu::Features::TIMESTAMP_QUERY),
        }
    }
}

/// By nearest rank, so each figure is the time of some frame. There must be a lap.
pub fn summary(laps: &[Lap]) -> Vec<(&'static str, Spread)> {
    let stage = |(index, &(name, _)): (usize, &(&'static str, Duration))| {
        let mut times: Vec<Duration> = laps.iter().map(|lap| lap[index].1).collect();
        times.sort();
        let percentile =
            |percent: usize| milliseconds(times[(times.len() * percent).div_ceil(100) - 1]);
        (
            name,
            Spread {
                median_ms: percentile(50),
                p99_ms: percentile(99),
            },
        )
    };
    laps[0].iter().enumerate().map(stage).collect()
}

impl fmt::Display for Adapter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            name,
            backend,
            driver,
            timestamps,
            ..
        } = self;
        write!(
            out,
            "{name}, {backend}, {driver}{}",
            if *timestamps {
                ""
            } else {
                ", with no timestamps"
            }
        )
    }
}

impl fmt::Display for Report {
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
        writeln!(
            out,
            "adapter: {}",
            self.adapter
                .as_ref()
                .map_or("none".into(), Adapter::to_string)
        )?;
        writeln!(
            out,
            "memory:  {}",
            self.peak_mb
                .map_or("unknown".into(), |it| format!("{it:.0} MB at the peak"))
        )?;
        write!(
            out,
            "\n{:<12} {:>10} {:>10}",
            "stage", "median ms", "99th ms"
        )?;
        self.stages
            .iter()
            .try_for_each(|(name, Spread { median_ms, p99_ms })| {
                write!(out, "\n{name:<12} {median_ms:>10.2} {p99_ms:>10.2}")
            })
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
            let laps: Vec<Lap> = (1..=count)
                .rev()
                .map(|ms| vec![("a", Duration::from_millis(ms))])
                .collect();
            assert_eq!(summary(&laps), [("a", Spread { median_ms, p99_ms })]);
        }
    }
}
