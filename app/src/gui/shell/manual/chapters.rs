//! The chapters of the manual, which are compiled into the program.

/// A file of `docs`, by the name that links give it.
pub struct Chapter {
    pub file: &'static str,
    pub text: &'static str,
}

macro_rules! chapters {
    ($($file:literal),* $(,)?) => {
        [$(Chapter { file: $file, text: include_str!(concat!("../../../../../docs/", $file)) }),*]
    };
}

pub const CHAPTERS: &[Chapter] = &chapters![
    "window.md",
    "settings.md",
    "plots.md",
    "3d.md",
    "dashboards.md",
    "signals.md",
    "cycles.md",
    "journal.md",
    "alarms.md",
    "recording.md",
    "databases.md",
    "formats.md",
    "agents.md",
    "plans.md",
    "broker.md",
    "administration.md",
    "security.md",
    "rabbitmq.md",
    "inspect.md",
    "install.md",
    "performance.md",
];

impl Chapter {
    pub fn title(&self) -> &'static str {
        let first_line = self.text.lines().next().unwrap_or_default();
        first_line.trim_start_matches("# ")
    }
}

/// The place in [`CHAPTERS`] that a link such as `plots.md#time` leads to.
pub fn chapter_of(link: &str) -> Option<usize> {
    let file = link.split('#').next()?;
    CHAPTERS.iter().position(|chapter| chapter.file == file)
}
