//! Answers administrators about the signals and the alarms.

use std::fs::File;
use std::io::{self, Read as _, Seek as _, SeekFrom};
use std::path::Path;

use super::{Running, Supervisor};
use crate::alarm::Order;
use crate::broker::alarms::signals_file::NotSaved;
use crate::broker::{AlarmAnswer, AlarmReport, AlarmRequest, Failure};
use crate::password::to_base64;

const PIECE_BYTES: u64 = 2 << 20;

impl Supervisor {
    pub(in crate::broker::supervisor) fn answer_about_alarms(
        &mut self,
        request: AlarmRequest,
    ) -> Result<AlarmAnswer, Failure> {
        self.reload_signals();
        let Some(running) = &self.alarms.running else {
            return Err(Failure::new(match self.launched {
                Some(_) => {
                    "the broker runs no alarms, since it has no state folder that it can use"
                }
                None => "the broker is not running",
            }));
        };
        let answer = running.answer(request)?;
        self.reload_signals();
        Ok(answer)
    }
}

impl Running {
    fn answer(&self, request: AlarmRequest) -> Result<AlarmAnswer, Failure> {
        match request {
            AlarmRequest::ReadSignals => Ok(AlarmAnswer::Signals {
                network: self.network.clone(),
                text: self.file.contents.shown.clone(),
                fault: self.file.fault.clone(),
            }),
            AlarmRequest::SaveSignals { base, text } => answer_to(self.file.save(base, &text)),
            AlarmRequest::SetWebhook(webhook) => answer_to(self.file.set_webhook(webhook.as_ref())),
            AlarmRequest::Report => Ok(AlarmAnswer::Report(Box::new(AlarmReport {
                alarms: self.service.status().as_ref().clone(),
                occurrences: self.chronicle.occurrences().to_vec(),
            }))),
            AlarmRequest::Acknowledge { alarm, number } => {
                self.carry_out(Order::Acknowledge(alarm, number))
            }
            AlarmRequest::DismissTroubles => self.carry_out(Order::DismissTroubles),
            AlarmRequest::TestWebhook if self.file.contents.webhook.is_none() => {
                Err(Failure::new("the broker has no webhook"))
            }
            AlarmRequest::TestWebhook => {
                self.notifier.test();
                Ok(AlarmAnswer::Done)
            }
            AlarmRequest::ReadRecording { number, offset } => self.read_recording(number, offset),
        }
    }

    fn carry_out(&self, order: Order) -> Result<AlarmAnswer, Failure> {
        self.service.send(order);
        if self.service.settle() {
            Ok(AlarmAnswer::Done)
        } else {
            Err(Failure::new(
                "the alarms are slow to answer. Look again in a moment",
            ))
        }
    }

    /// Only a file that is directly in the folder of recordings is read.
    fn read_recording(&self, number: u64, offset: u64) -> Result<AlarmAnswer, Failure> {
        let status = self.service.status();
        let episode = status.episodes.iter().find(|it| it.number == number);
        let name = episode.and_then(|it| it.recording.as_ref()?.file_name());
        let name = name.ok_or_else(|| Failure::new("that raising has no recording"))?;
        let path = self.recordings.join(name);
        piece_of(&path, offset)
            .map_err(|error| Failure::new(format!("cannot read {}: {error}", path.display())))
    }
}

fn answer_to(saved: Result<(), NotSaved>) -> Result<AlarmAnswer, Failure> {
    match saved {
        Ok(()) => Ok(AlarmAnswer::Done),
        Err(NotSaved::Conflict) => Ok(AlarmAnswer::Conflict),
        Err(NotSaved::Failed(cause)) => Err(Failure::new(cause)),
    }
}

fn piece_of(path: &Path, offset: u64) -> io::Result<AlarmAnswer> {
    let mut file = File::open(path)?;
    let total_bytes = file.metadata()?.len();
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::new();
    file.take(PIECE_BYTES).read_to_end(&mut bytes)?;
    Ok(AlarmAnswer::Piece {
        base64: to_base64(&bytes),
        total_bytes,
    })
}
