//! Asks a broker about its alarms.

use std::io::Write as _;
use std::path::Path;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use super::Admin;
use crate::Progress;
use crate::broker::{AlarmAnswer, AlarmReport, AlarmRequest, Command, Failure, Reply};
use crate::file::{self, Access, IfExists, NewFile};

/// Returns once the request has taken effect.
pub fn ask_about_alarms(admin: &dyn Admin, request: AlarmRequest) -> Result<AlarmAnswer, Failure> {
    match admin.command(Command::Alarms(request))? {
        Reply::Alarms(answer) => Ok(answer),
        _ => Err(wrong_answer()),
    }
}

/// What has happened, on this computer's clock.
pub fn report_of(admin: &dyn Admin) -> Result<AlarmReport, Failure> {
    match ask_about_alarms(admin, AlarmRequest::Report)? {
        AlarmAnswer::Report(report) => Ok(*report),
        _ => Err(wrong_answer()),
    }
}

/// Copies the recording of the episode with that number to `path`, whole or not at all.
pub fn fetch_recording(
    admin: &dyn Admin,
    number: u64,
    path: &Path,
    progress: &Progress,
) -> Result<(), Failure> {
    let unwritable = |error| Failure::new(format!("cannot write {}: {error}", path.display()));
    let folder = path.parent().unwrap_or(Path::new("."));
    file::create_private_folder(folder).map_err(unwritable)?;
    let mut copy = NewFile::create(path, IfExists::Replace, Access::Private).map_err(unwritable)?;
    let mut size: Option<u64> = None;
    let mut offset: u64 = 0;
    while progress.goes_on(offset as f64 / size.unwrap_or(1) as f64) {
        let request = AlarmRequest::ReadRecording { number, offset };
        let AlarmAnswer::Piece {
            base64,
            total_bytes,
        } = ask_about_alarms(admin, request)?
        else {
            return Err(wrong_answer());
        };
        if *size.get_or_insert(total_bytes) != total_bytes {
            return Err(Failure::new(
                "it has grown meanwhile. Try again when it is complete",
            ));
        }
        let bytes = BASE64_STANDARD.decode(base64).map_err(|_| wrong_answer())?;
        file::check_room(folder, total_bytes.saturating_sub(offset)).map_err(unwritable)?;
        copy.write_all(&bytes).map_err(unwritable)?;
        offset += bytes.len() as u64;
        if offset >= total_bytes {
            return copy.finish().map_err(unwritable);
        } else if bytes.is_empty() {
            return Err(wrong_answer());
        }
    }
    Err(Failure::new("it was cancelled"))
}

pub(super) fn wrong_answer() -> Failure {
    Failure::new("the broker's answer does not fit the request")
}
