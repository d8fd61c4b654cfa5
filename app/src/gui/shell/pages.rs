//! Holds the pages, and draws one of them or two side by side.

use eframe::egui::{CursorIcon, Rect, Sense, Ui, UiBuilder};

use super::arrangement::Arrangement;
use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets;
use crate::gui::model::intent::{Intent, Page};
use crate::gui::model::session::Session;
use crate::gui::pages::agents::AgentsPage;
use crate::gui::pages::broker::BrokerPage;
use crate::gui::pages::plots::PlotsPage;
use crate::gui::pages::settings::SettingsPage;
use crate::gui::pages::tester::TesterPage;
use crate::gui::parts::page::{PageInputs, PageView};

const GAP: f32 = 6.0;

/// In the order of `Page::ALL`.
pub struct Pages([Box<dyn PageView>; Page::ALL.len()]);

/// A page that has something to show for the session.
#[derive(Clone, Copy)]
pub struct Offered {
    pub page: Page,
    pub icon: &'static str,
    pub title: &'static str,
}

impl Default for Pages {
    fn default() -> Self {
        Self(Page::ALL.map(|page| -> Box<dyn PageView> {
            match page {
                Page::Plots => Box::new(PlotsPage::default()),
                Page::Settings => Box::new(SettingsPage::default()),
                Page::Tester => Box::new(TesterPage::default()),
                Page::Agents => Box::new(AgentsPage::default()),
                Page::Broker => Box::new(BrokerPage::default()),
            }
        }))
    }
}

impl Pages {
    pub fn get_mut(&mut self, page: Page) -> &mut dyn PageView {
        &mut *self.0[page as usize]
    }

    pub fn offered(&self, session: &Session) -> Vec<Offered> {
        let labelled = |(page, view): (Page, &dyn PageView)| {
            let (icon, title) = view.label(session)?;
            Some(Offered { page, icon, title })
        };
        let views = self.0.iter().map(|view| &**view);
        Page::ALL
            .into_iter()
            .zip(views)
            .filter_map(labelled)
            .collect()
    }

    /// `shown` has one page or two.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        shown: &[Page],
        arrangement: &mut Arrangement,
        inputs: PageInputs<'_>,
        intents: &mut Vec<Intent>,
    ) {
        let whole = ui.available_rect_before_wrap();
        let mut places = vec![whole];
        if shown.len() > 1 {
            let (left, right) = whole.split_left_right_at_fraction(arrangement.share);
            places = vec![
                left.with_max_x(left.right() - GAP / 2.0),
                right.with_min_x(right.left() + GAP / 2.0),
            ];
            let gap = Rect::from_x_y_ranges(places[0].right()..=places[1].left(), whole.y_range());
            let divider = ui.interact(gap, ui.scope_id().with("divider"), Sense::DRAG);
            let divider = widgets::spoken_as(divider, "Divider between the pages");
            if let Some(pointer) = divider
                .on_hover_cursor(CursorIcon::ResizeHorizontal)
                .interact_pointer_pos()
            {
                arrangement.set_share((pointer.x - whole.left()) / whole.width());
            }
        }
        for (&page, place) in shown.iter().zip(places) {
            ui.painter()
                .rect_filled(place, 8, palette(ui.visuals()).pane);
            let scope = UiBuilder::new()
                .max_rect(place)
                .scope_id(ui.scope_id().with(page));
            let mut ui = ui.new_child(scope);
            ui.shrink_clip_rect(place);
            self.get_mut(page).ui(&mut ui, inputs, intents);
        }
    }
}

/// The arrangement's pages, as far as the session has them.
pub fn shown_pages(arrangement: &Arrangement, offered: &[Offered]) -> Vec<Page> {
    let mut shown = Vec::from_iter([arrangement.page].into_iter().chain(arrangement.beside));
    shown.retain(|page| offered.iter().any(|it| it.page == *page));
    if shown.is_empty() {
        shown.push(Page::Plots);
    }
    shown
}
