//! The flags of `run` that only a window has.

use std::path::PathBuf;

use cartwheel_runtime::session::Reload;
use clap::{Args, ValueEnum, value_parser};

use super::config::MAX_SCALE;

#[derive(Args, Clone)]
#[command(next_help_heading = "Window")]
pub struct WindowArgs {
    /// What saving the cart, a module or an art file does
    #[arg(long, value_name = "MODE", value_enum, default_value_t, conflicts_with = "headless")]
    pub reload: OnSave,
    /// Write your play to a tape, which is also a test; F2 marks a frame to compare
    #[arg(long, value_name = "TAPE", conflicts_with = "headless")]
    pub record: Option<PathBuf>,
    /// Run the --input tape to this frame at full speed, and pause there
    #[arg(long, value_name = "FRAME", value_parser = value_parser!(u64).range(1..))]
    #[arg(conflicts_with = "headless")]
    pub stop_at: Option<u64>,
    /// The memory that rewinding may use
    #[arg(long, value_name = "MB", default_value_t = 256, conflicts_with = "headless")]
    pub history: u32,
    /// The size of a pixel [default: 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=i64::from(MAX_SCALE)))]
    #[arg(conflicts_with = "headless")]
    pub scale: Option<u8>,
    /// Fill the monitor
    #[arg(long, conflicts_with = "headless")]
    pub fullscreen: bool,
    /// From 0 to 100 [default: 100]
    #[arg(long, value_name = "PERCENT", value_parser = value_parser!(u8).range(..=100))]
    #[arg(conflicts_with = "headless")]
    pub volume: Option<u8>,
    /// What draws the picture
    #[arg(long, value_enum, default_value_t, conflicts_with = "headless")]
    pub renderer: Renderer,
    /// Take settings and key bindings from this file, in place of the usual one
    #[arg(long, value_name = "FILE", conflicts_with = "headless")]
    pub config: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum OnSave {
    /// The game goes on from where it is, with the edit applied
    #[default]
    Keep,
    /// The new cart is fed all input so far, and carries on from the same frame
    Replay,
    /// The new cart starts from frame 1
    Restart,
    /// Nothing
    Off,
}

impl OnSave {
    pub fn mode(self) -> Option<Reload> {
        match self {
            Self::Keep => Some(Reload::Keep),
            Self::Replay => Some(Reload::Replay),
            Self::Restart => Some(Reload::Restart),
            Self::Off => None,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Renderer {
    /// The GPU if there is one, and else software
    #[default]
    Auto,
    /// Vulkan, Metal, DirectX or OpenGL, even if the driver only emulates a GPU
    Gpu,
    /// No graphics driver
    Software,
}
