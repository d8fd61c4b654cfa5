//! The journal of a broker elsewhere, read a page at a time over connections of its own.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{AdminError, Client};
use crate::Cancel;
use crate::journal::{Page, PageRequest};
use crate::recording::{Part, Reader, Recording, RecordingError, Span};
use crate::wire::Message;

/// This many connections stay for the next reading.
const MAX_IDLE_CLIENTS: usize = 2;

type IdleClients = Arc<Mutex<Vec<Client>>>;

struct RemoteJournal {
    name: String,
    /// It never connects: its twins do.
    model: Mutex<Client>,
    idle: IdleClients,
}

struct PageReader {
    /// There is none after a failure.
    client: Option<Client>,
    idle: IdleClients,
    name: String,
    span: Span,
    next: Option<PageRequest>,
    blocks: std::vec::IntoIter<Vec<u8>>,
    progress: f64,
    warnings: Vec<String>,
}

impl Client {
    /// The broker's journal, which is read with this client's keys and password. It does no I/O.
    pub fn journal(&self) -> Arc<dyn Recording> {
        Arc::new(RemoteJournal {
            name: format!("the journal of {}", self.address),
            model: Mutex::new(self.twin()),
            idle: IdleClients::default(),
        })
    }
}

impl Recording for RemoteJournal {
    fn read(&self, part: &Part, cancel: &Cancel) -> Result<Box<dyn Reader>, RecordingError> {
        let idle = self.idle.lock().pop();
        let mut client = idle.unwrap_or_else(|| self.model.lock().twin());
        client.options.cancel = cancel.clone();
        let mut reader = PageReader {
            client: Some(client),
            idle: self.idle.clone(),
            name: self.name.clone(),
            span: part.span,
            next: Some(PageRequest::first(part.journal_query())),
            blocks: Default::default(),
            progress: 0.0,
            warnings: Vec::new(),
        };
        reader.fetch()?;
        Ok(Box::new(reader))
    }
}

impl fmt::Debug for RemoteJournal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl PageReader {
    /// Returns whether there was another page.
    fn fetch(&mut self) -> Result<bool, RecordingError> {
        let Some(request) = self.next.clone() else {
            return Ok(false);
        };
        let failure = |cause: &dyn fmt::Display| RecordingError::reading(&self.name, cause);
        let mut client = self
            .client
            .take()
            .ok_or_else(|| failure(&"the link has failed"))?;
        let (page, blocks) = match client.journal_page(&request) {
            Err(AdminError::OnlyEdits) => return Err(failure(&"that broker cannot keep one")),
            answer => answer.map_err(|cause| failure(&cause))?,
        };
        self.blocks = Page::unpack(&blocks)
            .map_err(|cause| failure(&cause))?
            .into_iter();
        self.client = Some(client);
        self.next = request.following(&page);
        self.progress = page.progress;
        self.warnings.extend(page.warnings);
        Ok(true)
    }
}

impl Reader for PageReader {
    fn next_batch(&mut self) -> Result<Option<Vec<Message>>, RecordingError> {
        if self.blocks.len() == 0 && !self.fetch()? {
            return Ok(None);
        }
        let records = self.blocks.next().unwrap_or_default();
        Ok(Some(self.span.messages_among(&records)))
    }

    fn progress(&self) -> f64 {
        self.progress
    }

    fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }
}

impl Drop for PageReader {
    fn drop(&mut self) {
        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE_CLIENTS {
            idle.extend(self.client.take());
        }
    }
}
