//! Reads one collection in order of time, a page at a time.
//!
//! The time has no index, and sorting by it fails on a large collection. So pages follow `_id`,
//! which grows with each second of insertion, and the little disorder that is left is sorted here.
//! Each page is a query of its own, since the server forgets a cursor that waits for ten minutes.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use mongodb::bson::oid::ObjectId;
use mongodb::bson::{Bson, Document, RawBsonRef, RawDocument, RawDocumentBuf, doc};
use mongodb::error::Error;
use mongodb::options::Hint;

use super::client::{Client, Failure};
use super::documents::{Converter, Layout, seconds_of};
use crate::recording::Part;
use crate::wire::Message;

/// Two loggers' documents of one second are not in order of time among each other.
const DISORDER_SECONDS: f64 = 2.0;
/// To sort those, up to this many pages are held.
const MOST_PAGES: usize = 8;
const FIRST_PAGE_DOCUMENTS: usize = 100;

pub(super) struct Collection {
    source: mongodb::Collection<RawDocumentBuf>,
    layout: Layout,
    filter: Document,
    /// The times of its first and last documents.
    pub times: Option<RangeInclusive<f64>>,
    /// The id of its last document when reading began.
    last_id: Bson,
    next: Next,
    /// The first id that is past the part.
    end_id: Option<ObjectId>,
    page_documents: usize,
    page_bytes: usize,
    /// In order of time.
    waiting: VecDeque<Entry>,
    waiting_bytes: usize,
}

pub(super) struct Entry {
    pub message: Message,
    /// When it was inserted, in seconds, if its id tells.
    pub inserted: Option<u32>,
}

/// Where the next page begins.
enum Next {
    At(Bson),
    After(Bson),
    Nowhere,
}

impl Collection {
    /// There is none if it is empty. `inserted` narrows it to the documents of those seconds.
    pub(super) fn open(
        client: &Client,
        name: &str,
        layout: Layout,
        part: &Part,
        inserted: Option<&RangeInclusive<u32>>,
        page_bytes: usize,
    ) -> Result<Option<Self>, Failure> {
        let source = client.collection(name);
        let end = |direction: i32| {
            let query = source.find_one(doc! {}).sort(doc! { "_id": direction });
            client.wait(query.projection(doc! { layout.time_key(): 1 }))
        };
        let Some((first, last)) = end(1)?.zip(end(-1)?) else {
            return Ok(None);
        };
        let first_id = id_of(&first)?;
        let last_id = id_of(&last)?;
        let mut filter = layout.filter(part);
        // What a running logger adds meanwhile is not read. A comparison sees only ids of one type.
        if first_id.element_type() == last_id.element_type() {
            filter.insert("_id", doc! { "$lte": &last_id });
        }
        let time = |it: &RawDocument| it.get_datetime(layout.time_key()).ok().map(seconds_of);
        Ok(Some(Self {
            times: time(&first)
                .zip(time(&last))
                .map(|(first, last)| first..=last),
            source,
            layout,
            filter,
            last_id,
            next: Next::At(inserted.map_or(first_id, |it| first_id_in(*it.start()).into())),
            end_id: inserted
                .and_then(|it| it.end().checked_add(1))
                .map(first_id_in),
            page_documents: FIRST_PAGE_DOCUMENTS,
            page_bytes,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
        }))
    }

    /// The time of its next message, once no earlier one is expected.
    pub(super) fn next_time(
        &mut self,
        client: &Client,
        converter: &mut Converter,
    ) -> Result<Option<f64>, Failure> {
        while self.needs_page() {
            client.wait(self.read_page(converter))?;
            if matches!(self.next, Next::Nowhere) {
                self.check_end(client)?;
            }
        }
        Ok(self.waiting.front().map(|it| it.message.received_at()))
    }

    pub(super) fn pop(&mut self) -> Option<Entry> {
        let entry = self.waiting.pop_front()?;
        self.waiting_bytes -= entry.message.footprint();
        Some(entry)
    }

    /// No message that is still to come was inserted before this second, if the ids tell.
    pub(super) fn least_inserted(&self) -> Option<u32> {
        let unread = match &self.next {
            Next::At(id) | Next::After(id) => second_of(id.as_object_id()?),
            Next::Nowhere => u32::MAX,
        };
        self.waiting
            .iter()
            .try_fold(unread, |least, it| Some(least.min(it.inserted?)))
    }

    fn needs_page(&self) -> bool {
        let ends = self.waiting.front().zip(self.waiting.back());
        let seconds = ends.map_or(0.0, |(a, b)| {
            b.message.received_at() - a.message.received_at()
        });
        let is_short = self.waiting_bytes < self.page_bytes / 2 || seconds < DISORDER_SECONDS;
        let has_room = self.waiting_bytes < MOST_PAGES * self.page_bytes;
        is_short && has_room && !matches!(self.next, Next::Nowhere)
    }

    async fn read_page(&mut self, converter: &mut Converter) -> Result<(), Error> {
        let (start, is_repeated) = match &self.next {
            Next::At(id) => (id.clone(), false),
            Next::After(id) => (id.clone(), true),
            Next::Nowhere => return Ok(()),
        };
        let limit = self.page_documents + 1;
        // Unlike `$gt`, `min` goes on through ids of every type.
        let mut query = (self.source.find(self.filter.clone()))
            .hint(Hint::Keys(doc! { "_id": 1 }))
            .sort(doc! { "_id": 1 })
            .min(doc! { "_id": &start })
            .limit(limit as i64)
            .batch_size(limit as u32);
        if let Some(end) = self.end_id {
            query = query.max(doc! { "_id": end });
        }
        let mut cursor = query.await?;
        let mut count = 0;
        let mut bytes = 0;
        self.next = Next::Nowhere;
        while cursor.advance().await? {
            let document = cursor.current();
            count += 1;
            if count == 1 && is_repeated && id_of(document)? == start {
                continue;
            }
            bytes += document.as_bytes().len();
            if let Some(message) = converter.message(document, self.source.name(), self.layout) {
                self.waiting_bytes += message.footprint();
                let inserted = document.get_object_id("_id").ok().map(second_of);
                self.waiting.push_back(Entry { message, inserted });
            }
            if count == limit || bytes >= MOST_PAGES * self.page_bytes {
                self.next = Next::After(id_of(document)?);
                self.page_documents = (count * self.page_bytes / bytes).max(1);
                break;
            }
        }
        let by_time =
            |a: &Entry, b: &Entry| a.message.received_at().total_cmp(&b.message.received_at());
        self.waiting.make_contiguous().sort_by(by_time);
        Ok(())
    }

    /// A collection that has been dropped gives a short page too.
    fn check_end(&self, client: &Client) -> Result<(), Failure> {
        let query = self
            .source
            .find_one(doc! { "_id": { "$eq": &self.last_id } });
        match client.wait(query.projection(doc! { "_id": 1 }))? {
            Some(_) => Ok(()),
            None => Err(Failure::from(format!(
                "documents of {:?} were deleted while it was read",
                self.source.name()
            ))),
        }
    }
}

fn id_of(document: &RawDocument) -> Result<Bson, Error> {
    Ok(document
        .get("_id")?
        .unwrap_or(RawBsonRef::Null)
        .try_into()?)
}

fn second_of(id: ObjectId) -> u32 {
    let [a, b, c, d, ..] = id.bytes();
    u32::from_be_bytes([a, b, c, d])
}

fn first_id_in(second: u32) -> ObjectId {
    ObjectId::from_parts(second, [0; 5], [0; 3])
}
