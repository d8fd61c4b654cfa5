//! The state folder's `signals.toml`. The webhook's address goes into it, and never comes out.

use std::path::PathBuf;

use crate::file;
use crate::settings::Tag;
use crate::signal::file::{MAX_FILE_BYTES, new_text, text_if_any, with_webhook};
use crate::signal::{Signals, Webhook};

pub(in crate::broker) struct SignalsFile {
    path: PathBuf,
    /// As it was last read.
    on_disk: Result<Option<String>, String>,
    /// The last good contents.
    pub contents: Contents,
    /// Why those are not what the file has now.
    pub fault: Option<String>,
}

#[derive(Default)]
pub(in crate::broker) struct Contents {
    pub signals: Signals,
    pub webhook: Option<Webhook>,
    /// Without the webhook's address. There is none without a file.
    pub shown: Option<String>,
}

pub(in crate::broker) enum NotSaved {
    Conflict,
    Failed(String),
}

impl SignalsFile {
    pub(in crate::broker) fn open(path: PathBuf) -> Self {
        let mut file = Self {
            path,
            on_disk: Ok(None),
            contents: Contents::default(),
            fault: None,
        };
        file.reload();
        file
    }

    /// If the file has changed, it gives the signals of before.
    pub(in crate::broker) fn reload(&mut self) -> Option<Signals> {
        let on_disk = text_if_any(&self.path);
        if on_disk == self.on_disk {
            return None;
        }
        let earlier = self.contents.signals.clone();
        self.on_disk = on_disk.clone();
        self.fault = None;
        match on_disk.and_then(|text| Contents::of(text.as_deref())) {
            Ok(contents) => self.contents = contents,
            Err(cause) => self.fault = Some(format!("{}: {cause}", self.path.display())),
        }
        Some(earlier)
    }

    /// `base` is the tag of the text that was shown.
    pub(in crate::broker) fn save(&self, base: Tag, text: &str) -> Result<(), NotSaved> {
        if text.len() as u64 > MAX_FILE_BYTES {
            return Err(format!("it is over {} MiB", MAX_FILE_BYTES >> 20).into());
        }
        let (_, webhook) = Signals::parse_with_webhook(text)?;
        self.replace(|present| {
            if Tag::of(present.shown.as_deref().unwrap_or_default()) != base {
                return Err(NotSaved::Conflict);
            }
            Ok(with_webhook(
                text,
                webhook.as_ref().or(present.webhook.as_ref()),
            )?)
        })
    }

    pub(in crate::broker) fn set_webhook(&self, webhook: Option<&Webhook>) -> Result<(), NotSaved> {
        self.replace(|present| {
            let text = present.shown.unwrap_or_else(new_text);
            Ok(with_webhook(&text, webhook)?)
        })
    }

    /// A file that has an error is not touched.
    fn replace(
        &self,
        change: impl Fn(Contents) -> Result<String, NotSaved>,
    ) -> Result<(), NotSaved> {
        let named = |cause: String| NotSaved::from(format!("{}: {cause}", self.path.display()));
        let written = file::update(&self.path, || {
            let present = text_if_any(&self.path).and_then(|text| Contents::of(text.as_deref()));
            change(present.map_err(named)?).map(String::into_bytes)
        });
        written.map_err(|error| named(error.to_string()))??;
        // The folder is private already, and some file systems have no permissions.
        let _ = file::make_private(&self.path);
        Ok(())
    }
}

impl Contents {
    fn of(text: Option<&str>) -> Result<Self, String> {
        let Some(text) = text else {
            return Ok(Self::default());
        };
        let (signals, webhook) = Signals::parse_with_webhook(text)?;
        Ok(Self {
            signals,
            webhook,
            shown: Some(with_webhook(text, None)?),
        })
    }
}

impl From<String> for NotSaved {
    fn from(cause: String) -> Self {
        Self::Failed(cause)
    }
}
