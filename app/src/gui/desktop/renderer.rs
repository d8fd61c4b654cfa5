//! What draws the window, and what to try when that fails.

use std::process::Command;
use std::{env, fmt};

use anyhow::{Context as _, bail};

const VARIABLE: &str = "MADS_STUDIO_RENDERER";
const NOT_STARTED: &str = "cannot start again with another renderer";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Renderer {
    OpenGl,
    /// Needs no graphics driver. On Windows it is Direct3D, which can draw on the processor, and
    /// on Linux it is Mesa's software OpenGL.
    Fallback,
}

impl Renderer {
    pub fn chosen() -> anyhow::Result<Self> {
        let name = env::var_os(VARIABLE).unwrap_or_default();
        match name.to_str() {
            Some("" | "opengl") => Ok(Self::OpenGl),
            Some("fallback") => Ok(Self::Fallback),
            _ => bail!("{VARIABLE} is {name:?}, but must be opengl or fallback"),
        }
    }

    /// macOS needs none: its OpenGL falls back to software by itself.
    pub fn fallback(self) -> Option<Self> {
        (self == Self::OpenGl && !cfg!(target_os = "macos")).then_some(Self::Fallback)
    }

    pub fn of_eframe(self) -> eframe::Renderer {
        #[cfg(windows)]
        if self == Self::Fallback {
            return eframe::Renderer::Wgpu;
        }
        eframe::Renderer::Glow
    }

    /// Runs this program afresh with this renderer. A driver that has failed cannot be unloaded,
    /// and Mesa reads its settings only once.
    pub fn start_again(self) -> anyhow::Result<()> {
        let mut command = Command::new(env::current_exe()?);
        command
            .args(env::args_os().skip(1))
            .env(VARIABLE, self.to_string());
        log::logger().flush();
        hand_over_to(command)
    }
}

#[cfg(unix)]
fn hand_over_to(mut command: Command) -> anyhow::Result<()> {
    use std::os::unix::process::CommandExt as _;
    command
        .env_remove("LIBGL_ALWAYS_INDIRECT")
        .env("LIBGL_ALWAYS_SOFTWARE", "1")
        .env("__GLX_VENDOR_LIBRARY_NAME", "mesa");
    Err(command.exec()).context(NOT_STARTED)
}

#[cfg(windows)]
fn hand_over_to(mut command: Command) -> anyhow::Result<()> {
    if command.status().context(NOT_STARTED)?.success() {
        Ok(())
    } else {
        // The other process has said what failed.
        Err(crate::cli::Exit(1).into())
    }
}

impl fmt::Display for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OpenGl => "opengl",
            Self::Fallback => "fallback",
        })
    }
}
