//! What to do on this system about each thing that may be missing.

const fn here(linux: &'static str, macos: &'static str, windows: &'static str) -> &'static str {
    if cfg!(windows) {
        windows
    } else if cfg!(target_os = "macos") {
        macos
    } else {
        linux
    }
}

pub const GRAPHICS: &str = here(
    "Install a Vulkan driver. On Debian: apt-get install libvulkan1 mesa-vulkan-drivers\n\
     That serves AMD and Intel, and draws in software if there is no GPU. NVIDIA has its own.",
    "Use a Mac that has Metal.",
    "Install the GPU's driver, with DirectX 12 or Vulkan.",
);

pub const DISPLAY: &str = here(
    "Run it on a desktop, where WAYLAND_DISPLAY or DISPLAY is set. X11 also needs some libraries.\n\
     On Debian: apt-get install libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0",
    "Run it on the desktop, and not over SSH.",
    "Run it on the desktop, and not over SSH.",
);

pub const SOUND: &str = here(
    "Plug in a device, and see that ALSA reaches it.\n\
     On Debian with PipeWire: apt-get install pipewire-alsa. With PulseAudio: libasound2-plugins",
    "Plug in a device, and choose it under Sound in System Settings.",
    "Plug in a device, and choose it under Sound in Settings.",
);

pub const MIDI: &str = here(
    "Load ALSA's sequencer, as root: modprobe snd-seq\nYou must be allowed to open /dev/snd/seq.",
    "Look for the device in Audio MIDI Setup.",
    "Install the device's driver.",
);

pub const FFMPEG: &str = here(
    "Install ffmpeg with libx264. On Debian: apt-get install ffmpeg",
    "Install ffmpeg with libx264. With Homebrew: brew install ffmpeg",
    "Install ffmpeg with libx264: winget install Gyan.FFmpeg",
);
