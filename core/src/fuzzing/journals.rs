//! A journal's parts and their directories, and the pages in which it is read from elsewhere.

use super::Target;
use crate::journal::{self, Catalog, Page, PageRequest, Query};
use crate::wire::Message;

const PART: &str = "0000000001-0000000001.bag.zst";

pub(super) const JOURNALS: Target = Target {
    name: "journals",
    check,
    seeds: || {
        let folder = tempfile::tempdir().unwrap();
        let message = |time| Message::new(time, &["oven", r#"{"c":60}"#]);
        journal::import(folder.path(), [1.0, 2.0].map(message)).unwrap();
        vec![
            std::fs::read(folder.path().join(PART)).unwrap(),
            journal::directory_seed(),
            serde_json::to_vec(&everything()).unwrap(),
        ]
    },
};

fn everything() -> PageRequest {
    PageRequest::first(Query::new(&[], None, None))
}

/// The input is taken for each of those in turn. Whatever a part holds, its pages are sound.
fn check(input: &[u8]) {
    journal::check_directory(input);
    let _ = Page::unpack(input);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(PART), input).unwrap();
    let Ok(catalog) = Catalog::snapshot(folder.path()) else {
        return;
    };
    if let Ok(request) = serde_json::from_slice::<PageRequest>(input) {
        let _ = request.answer(&catalog);
    }
    let mut next = Some(everything());
    while let Some(request) = next {
        let (page, blocks) = request.answer(&catalog).unwrap();
        Page::unpack(&blocks).unwrap();
        next = request.following(&page);
    }
}
