//! A list that grows at its end, shrinks at its start, and is cheap to copy.

use std::collections::VecDeque;
use std::sync::Arc;

const PAGE_ITEMS: usize = 64;

/// An item keeps its index when those before it go. A copy shares its pages.
#[derive(Clone, Debug)]
pub(super) struct Pages<T> {
    pages: VecDeque<Arc<Vec<Option<T>>>>,
    first_page: usize,
}

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self {
            pages: VecDeque::new(),
            first_page: 0,
        }
    }
}

impl<T: Clone> Pages<T> {
    pub(super) fn get(&self, index: usize) -> Option<&T> {
        let page = self
            .pages
            .get((index / PAGE_ITEMS).checked_sub(self.first_page)?)?;
        page.get(index % PAGE_ITEMS)?.as_ref()
    }

    /// The place of an item. It must not be before the pages that are kept.
    pub(crate) fn slot(&mut self, index: usize) -> &mut Option<T> {
        if self.pages.is_empty() {
            self.first_page = index / PAGE_ITEMS;
        }
        let number = index / PAGE_ITEMS - self.first_page;
        if number >= self.pages.len() {
            self.pages.resize_with(number + 1, Arc::default);
        }
        let page = Arc::make_mut(&mut self.pages[number]);
        if index % PAGE_ITEMS >= page.len() {
            page.resize(index % PAGE_ITEMS + 1, None);
        }
        &mut page[index % PAGE_ITEMS]
    }

    /// Frees the pages that end before `index`.
    pub(crate) fn drop_before(&mut self, index: usize) {
        let count = (index / PAGE_ITEMS)
            .saturating_sub(self.first_page)
            .min(self.pages.len());
        self.pages.drain(..count);
        self.first_page += count;
    }
}
