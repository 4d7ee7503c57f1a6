//! The probes of `inkloop doctor`. Each opens one subsystem as the program would, and returns a
//! description of it or the reason why it cannot be used.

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
    let backend = format!("{:?}", adapter.backend);
    let mut parts = vec![adapter.name.as_str(), kind, &backend, driver.trim()];
    parts.retain(|part| !part.is_empty());
    parts.join(", ")
}

pub fn graphics() -> anyhow::Result<String> {
    let instance = Gpu::instance();
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let restriction = match std::env::var("WGPU_BACKEND") {
        Ok(value) => format!(" with WGPU_BACKEND={value}"),
        Err(_) => String::new(),
    };
    ensure!(!adapters.is_empty(), "no adapter was found{restriction}");
    let gpu = Gpu::open(&instance, None)?;
    let chosen = gpu.device.adapter_info();
    let mut lines = vec![describe_adapter(&chosen)];
    for adapter in &adapters {
        let info = adapter.get_info();
        if info != chosen {
            lines.push(format!("also: {}", describe_adapter(&info)));
        }
    }
    if gpu.is_software() {
        lines.push("Software rendering is slow. If there is a GPU, install its driver.".into());
    }
    Ok(lines.join("\n"))
}

/// Describes a default sound device. ALSA always has one, and only asking for its format shows
/// whether any hardware is behind it.
fn describe_sound(
    device: Option<cpal::Device>,
    default_format: fn(&cpal::Device) -> Result<cpal::SupportedStreamConfig, cpal::Error>,
) -> anyhow::Result<String> {
    let device = device.context("the system has none set as its default sound device")?;
    let format = default_format(&device).context("the default device cannot be opened")?;
    Ok(format!(
        "{device}, {} Hz, channels: {}",
        format.sample_rate(),
        format.channels()
    ))
}

pub fn sound_in() -> anyhow::Result<String> {
    let host = cpal::default_host();
    let default_device = host.default_input_device();
    let description = describe_sound(default_device.clone(), DeviceTrait::default_input_config);
    // A script can choose any of the others by its name, even if the default is broken.
    let mut others = String::new();
    for device in host.input_devices().into_iter().flatten() {
        if Some(&device) != default_device.as_ref() {
            others += &format!("\nalso: {device}");
        }
    }
    match description {
        Ok(description) => Ok(format!("{description}{others}")),
        Err(error) => Err(anyhow!("{error:#}{others}")),
    }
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
    if ports.is_empty() {
        return Ok("no ports yet; a device that you plug in later will be found".into());
    }
    Ok(ports.join("\n"))
}

pub fn ffmpeg(timeout: Duration) -> anyhow::Result<String> {
    let banner = child::output_within(Command::new("ffmpeg").arg("-version"), timeout)?;
    let version = banner
        .strip_prefix("ffmpeg version ")
        .and_then(|rest| rest.split_whitespace().next());
    let mut lines = vec![format!("version {}", version.unwrap_or("unknown"))];
    let listing = child::output_within(Command::new("ffmpeg").arg("-encoders"), timeout)?;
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
