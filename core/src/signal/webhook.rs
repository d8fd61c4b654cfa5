//! The address in `[notify]`. Whoever knows it can post there, so no message ever quotes it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use toml::de::DeValue;

const MAX_BYTES: usize = 2000;
pub(super) const HOW_TO_WRITE: &str = r#"expected url = "https://…", with plain quotes"#;

/// Where problems are posted.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Webhook(String);

impl Webhook {
    pub(crate) fn url(&self) -> &str {
        &self.0
    }

    /// An empty `url` is none.
    pub(super) fn of_section(section: &DeValue<'_>) -> Result<Option<Self>, &'static str> {
        let mut webhook = None;
        for (key, value) in section.as_table().ok_or(HOW_TO_WRITE)? {
            match value.get_ref().as_str() {
                Some("") if key.get_ref() == "url" => {}
                Some(url) if key.get_ref() == "url" => {
                    webhook = Some(url.parse().map_err(|_| HOW_TO_WRITE)?);
                }
                _ => return Err(HOW_TO_WRITE),
            }
        }
        Ok(webhook)
    }
}

impl FromStr for Webhook {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match url::Url::parse(text.trim()) {
            _ if text.len() > MAX_BYTES => Err("an address has at most 2,000 characters"),
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(url.into())),
            _ => Err("an address begins with https:// or http://, and a host"),
        }
    }
}

impl TryFrom<String> for Webhook {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Debug for Webhook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Webhook")
    }
}
