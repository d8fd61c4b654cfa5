//! The manual, in the window.

mod blocks;
mod chapters;
mod text;

use blocks::{Block, anchor};
use chapters::{CHAPTERS, chapter_of};
use eframe::egui::style::ScrollAnimation;
use eframe::egui::{Align, Atom, Button, Layout, ScrollArea, Ui, vec2};

use crate::gui::model::intent::{Page, Pane};
use crate::gui::model::session::Session;

const CONTENTS_WIDTH: f32 = 200.0;
/// For the dialog's margins and its buttons.
const AROUND: f32 = 150.0;

#[derive(Default)]
pub struct ManualView {
    chapter: usize,
    blocks: Vec<Block>,
    /// The heading to scroll to. An empty one is the top.
    target: Option<String>,
}

impl ManualView {
    /// It opens at the topic of that page, or at the first steps.
    pub fn about(page: Option<Page>, session: Option<&Session>) -> Self {
        let has_broker = session.is_some_and(|it| it.has_pane(Pane::Broker));
        let mut manual = Self::default();
        manual.follow(topic(page, has_broker));
        manual
    }

    pub fn ui(&mut self, ui: &mut Ui) {
        let height = (ui.ctx().content_rect().height() - AROUND).min(760.0);
        let mut followed = None;
        ui.horizontal_top(|ui| {
            let column = Layout::top_down(Align::Min);
            ui.allocate_ui_with_layout(vec2(CONTENTS_WIDTH, height), column, |ui| {
                ui.heading("Manual");
                ui.spacing_mut().item_spacing.y = 0.0;
                for (index, chapter) in CHAPTERS.iter().enumerate() {
                    let button =
                        Button::selectable(index == self.chapter, (chapter.title(), Atom::grow()))
                            .min_size(vec2(CONTENTS_WIDTH, 0.0));
                    if ui
                        .add(button)
                        .accessible_name(format!("Chapter {}", chapter.title()))
                        .clicked()
                    {
                        followed = Some(chapter.file.to_owned());
                    }
                }
            });
            ui.add_space(8.0);
            ui.allocate_ui_with_layout(vec2(ui.available_width(), height), column, |ui| {
                ScrollArea::vertical()
                    .auto_shrink(false)
                    .min_scrolled_height(height)
                    .show(ui, |ui| self.chapter_ui(ui, &mut followed));
            });
        });
        if let Some(link) = followed {
            self.follow(&link);
            ui.ctx().request_repaint();
        }
    }

    fn chapter_ui(&mut self, ui: &mut Ui, followed: &mut Option<String>) {
        ui.set_max_width(ui.available_width() - 12.0);
        ui.spacing_mut().item_spacing.y = 8.0;
        for block in &self.blocks {
            // The first frame of a dialog only measures it, and cannot scroll.
            if let Block::Heading { text, .. } = block
                && !ui.is_sizing_pass()
                && self
                    .target
                    .take_if(|it| it.is_empty() || *it == anchor(text))
                    .is_some()
            {
                ui.scroll_to_cursor_animation(Some(Align::Min), ScrollAnimation::none());
            }
            text::block_ui(ui, block, followed);
        }
    }

    /// A link with no file stays in this chapter.
    fn follow(&mut self, link: &str) {
        self.chapter = chapter_of(link).unwrap_or(self.chapter);
        self.blocks = blocks::parse(CHAPTERS[self.chapter].text);
        let heading = link.split_once('#').map_or("", |(_, heading)| heading);
        self.target = Some(heading.to_owned());
    }
}

fn topic(page: Option<Page>, has_broker: bool) -> &'static str {
    match page {
        None => "window.md",
        Some(Page::Plots) => "plots.md",
        Some(Page::Settings) if has_broker => "settings.md",
        Some(Page::Settings) => "rabbitmq.md#queues",
        Some(Page::Tester) => "settings.md#the-tester",
        Some(Page::Agents) if has_broker => "agents.md",
        Some(Page::Agents) => "rabbitmq.md#simulations",
        Some(Page::Broker) => "broker.md",
    }
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    #[track_caller]
    fn assert_leads_somewhere(from: usize, link: &str) {
        assert!(
            link.starts_with('#') || chapter_of(link).is_some(),
            "{link}"
        );
        let mut manual = ManualView {
            chapter: from,
            ..ManualView::default()
        };
        manual.follow(link);
        let target = manual.target.unwrap();
        let is_target =
            |block: &Block| matches!(block, Block::Heading { text, .. } if anchor(text) == target);
        let file = CHAPTERS[from].file;
        assert!(
            target.is_empty() || manual.blocks.iter().any(is_target),
            "{link} in {file}"
        );
    }

    #[test]
    fn each_page_has_a_topic() {
        for page in Page::ALL.map(Some).into_iter().chain([None]) {
            assert_leads_somewhere(0, topic(page, true));
            assert_leads_somewhere(0, topic(page, false));
        }
    }

    #[test]
    fn each_link_between_chapters_leads_to_a_heading() {
        for (index, chapter) in CHAPTERS.iter().enumerate() {
            for event in Parser::new_ext(chapter.text, Options::ENABLE_TABLES) {
                if let Event::Start(Tag::Link { dest_url, .. }) = event
                    && !dest_url.contains('/')
                    && !dest_url.starts_with("ARCHITECTURE")
                {
                    assert_leads_somewhere(index, &dest_url);
                }
            }
        }
    }
}
