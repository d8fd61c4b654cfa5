//! `mads-inspect check`.

use std::path::PathBuf;

use mads_core::Severity;
use mads_core::admin::Client;
use mads_core::settings::{self, Finding, Settings};
use serde_json::json;

use super::admin::Administered;
use super::{Common, say};
use crate::cli::{self, Exit};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The settings file
    file: PathBuf,
}

pub fn run(Args { file }: &Args, common: &Common) -> anyhow::Result<()> {
    let text = match Administered::instead_of(file, common)? {
        Some(mut broker) => broker.ask(Client::get)?.1,
        None => settings::read_text(file).map_err(|error| {
            cli::complain(&format!("mads-inspect: {error}"));
            Exit(2)
        })?,
    };
    let findings = settings::check(Settings::parse(text).as_ref());
    if common.json {
        let entry = |finding: &Finding| {
            json!({
                "severity": finding.severity.to_string(), "code": finding.code,
                "section": finding.path.first().map_or("", String::as_str),
                "line": finding.line, "message": finding.message,
            })
        };
        say(serde_json::Value::from_iter(findings.iter().map(entry)))?;
    } else if findings.is_empty() {
        say(format!("{} has no problems.", file.display()))?;
    } else {
        for Finding {
            line,
            severity,
            code,
            message,
            ..
        } in &findings
        {
            say(format!(
                "{}:{line}: {severity} ({code}): {message}",
                file.display()
            ))?;
        }
    }
    if findings
        .iter()
        .any(|finding| finding.severity == Severity::Error)
    {
        return Err(Exit(1).into());
    }
    Ok(())
}
