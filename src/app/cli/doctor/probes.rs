//! Each of these opens a part as the program would. It returns some lines about it, or why it cannot be used.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use cpal::traits::{DeviceTrait, HostTrait};
use wgpu::DeviceType;

use super::child;
use crate::export::mp4;
use crate::render::gpu::Gpu;

fn describe_adapter(adapter: &wgpu::AdapterInfo) -> String {
    let kind = match adapter.device_type {
        DeviceType::DiscreteGpu => "discrete GPU",
        DeviceType::IntegratedGpu => "integrated GPU",
        DeviceType::VirtualGpu => "virtual GPU",
        DeviceType::Cpu => "software",
        DeviceType::Other => "unknown kind",
    };
    let driver = format!("{} {}", adapter.driver, adapter.driver_info);
    let parts = [
        &adapter.name,
        kind,
        &format!("{:?}", adapter.backend),
        driver.trim(),
    ];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn graphics() -> anyhow::Result<String> {
    let instance = Gpu::instance();
    let all = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let limit = std::env::var("WGPU_BACKEND").map(|value| format!(" with WGPU_BACKEND={value}"));
    ensure!(
        !all.is_empty(),
        "no adapter was found{}",
        limit.unwrap_or_default()
    );
    let gpu = Gpu::open(&instance, None)?;
    let chosen = gpu.device.adapter_info();
    let others = all
        .iter()
        .map(wgpu::Adapter::get_info)
        .filter(|other| *other != chosen);
    let mut lines = vec![describe_adapter(&chosen)];
    lines.extend(others.map(|other| format!("also: {}", describe_adapter(&other))));
    lines.extend(
        gpu.is_software()
            .then(|| "Software is slow. If there is a GPU, install its driver.".into()),
    );
    Ok(lines.join("\n"))
}

/// ALSA always has a default device. Only asking for its format shows whether anything is behind it.
fn describe_sound(
    device: Option<cpal::Device>,
    usual_format: fn(&cpal::Device) -> Result<cpal::SupportedStreamConfig, cpal::Error>,
) -> anyhow::Result<String> {
    let device = device.context("the system has none")?;
    let format = usual_format(&device).context("the default device cannot be opened")?;
    Ok(format!(
        "{device}, {} Hz, channels: {}",
        format.sample_rate(),
        format.channels()
    ))
}

pub fn sound_in() -> anyhow::Result<String> {
    let host = cpal::default_host();
    let usual = host.default_input_device();
    let described = describe_sound(usual.clone(), DeviceTrait::default_input_config);
    // A script can choose any of these by its name, even if the default is broken.
    let others = host
        .input_devices()
        .into_iter()
        .flatten()
        .filter(|other| Some(other) != usual.as_ref());
    let others: String = others.map(|other| format!("\nalso: {other}")).collect();
    described
        .map(|usual| format!("{usual}{others}"))
        .map_err(|error| anyhow!("{error:#}{others}"))
}

pub fn sound_out() -> anyhow::Result<String> {
    describe_sound(
        cpal::default_host().default_output_device(),
        DeviceTrait::default_output_config,
    )
}

pub fn midi() -> anyhow::Result<String> {
    let client = midir::MidiInput::new("inkloop doctor")?;
    let ports: Vec<String> = client
        .ports()
        .iter()
        .filter_map(|port| client.port_name(port).ok())
        .collect();
    Ok(if ports.is_empty() {
        "no ports yet; one that is plugged in will be found".into()
    } else {
        ports.join("\n")
    })
}

pub fn ffmpeg(timeout: Duration) -> anyhow::Result<String> {
    let said = child::output(Command::new("ffmpeg").arg("-version"), timeout)?;
    let version = said
        .strip_prefix("ffmpeg version ")
        .and_then(|rest| rest.split_whitespace().next());
    let mut lines = vec![format!("version {}", version.unwrap_or("unknown"))];
    let listing = child::output(Command::new("ffmpeg").arg("-encoders"), timeout)?;
    let encoders: Vec<&str> = mp4::listed_encoders(&listing)
        .map(|encoder| encoder.name)
        .collect();
    ensure!(!encoders.is_empty(), "it has no encoder for MP4");
    lines.push(format!(
        "An MP4 gets the first of these encoders that works: {}",
        encoders.join(", ")
    ));
    Ok(lines.join("\n"))
}
