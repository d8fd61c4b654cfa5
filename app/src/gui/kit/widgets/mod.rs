//! Small pieces that several views use.

mod form;
mod panels;
mod prose;
mod table;
mod toolbar;

use eframe::egui::style::HandleShape;
use eframe::egui::{
    Align, Atom, Button, Color32, Frame, Key, Label, Layout, Margin, Modifiers, Popup,
    PopupCloseBehavior, Response, RichText, Role, Sense, Shape, Slider, SliderClamping, Stroke,
    TextEdit, Ui, Vec2, WidgetInfo, WidgetText, pos2, vec2,
};
pub use form::{
    dialog_buttons, form_row, listed, mark_as_wrong, number, numbers, optional_number, typed_path,
    typed_value,
};
pub use panels::{NARROW_PAGE, bottom_panel, centre_panel, left_panel, right_panel};
pub use prose::{error_text, prose};
pub use table::{sort_title, table, table_builder};
pub use toolbar::{lock, settings_uri, state_pill};

use super::icons;
use super::theme::{self, Tone, palette};

/// The height of a row in a table or a tree.
pub const ROW_HEIGHT: f32 = 24.0;

pub fn button(ui: &mut Ui, icon: &str, label: &str) -> Response {
    button_if(ui, true, icon, label)
}

/// The icon is left out of the name that screen readers speak.
pub fn button_if(ui: &mut Ui, is_enabled: bool, icon: &str, label: &str) -> Response {
    ui.add_enabled(is_enabled, Button::new(with_icon(icon, label)))
        .accessible_name(label)
}

/// The button that most users want next.
pub fn primary_button(ui: &mut Ui, is_enabled: bool, icon: &str, label: &str) -> Response {
    if !is_enabled {
        return button_if(ui, false, icon, label);
    }
    let colours = palette(ui.visuals());
    let text = RichText::new(with_icon(icon, label)).color(colours.well);
    ui.add(
        Button::new(text)
            .fill(colours.accent)
            .stroke(Stroke::new(1.0, colours.accent)),
    )
    .accessible_name(label)
}

/// A button with no text. Its name is its tooltip.
pub fn icon_button(ui: &mut Ui, icon: &str, name: &str) -> Response {
    let button = Button::new(RichText::new(icon).size(14.0))
        .frame_when_inactive(false)
        .min_size(Vec2::splat(22.0));
    let tight = |ui: &mut Ui| {
        ui.spacing_mut().button_padding = vec2(4.0, 2.0);
        ui.add(button)
    };
    ui.scope(tight)
        .inner
        .accessible_name(name)
        .on_hover_text(name)
}

pub fn copy_button(ui: &mut Ui, text: &str, name: &str) {
    let id = ui.next_auto_id().with("copied");
    let now = ui.input(|input| input.time);
    let is_fresh: bool = ui
        .data(|data| data.get_temp(id))
        .is_some_and(|at: f64| now - at < 1.2);
    if is_fresh {
        ui.ctx().request_repaint_after_secs(0.3);
    }
    if icon_button(
        ui,
        if is_fresh {
            icons::CHECK_CIRCLE
        } else {
            icons::COPY
        },
        name,
    )
    .clicked()
    {
        ui.ctx().copy_text(text.to_owned());
        ui.data_mut(|data| data.insert_temp(id, now));
    }
}

pub fn with_icon(icon: &str, label: &str) -> String {
    if icon.is_empty() {
        label.to_owned()
    } else {
        format!("{icon}  {label}")
    }
}

/// One line of text, in the app's proportions. The caller gives it a name.
pub fn text_edit<'a>(text: &'a mut String, hint: &str, width: f32) -> TextEdit<'a> {
    TextEdit::singleline(text)
        .hint_text(hint.to_owned())
        .desired_width(width)
        .margin(Margin::symmetric(7, 4))
}

pub fn text_field(ui: &mut Ui, text: &mut String, name: &str, hint: &str, width: f32) -> Response {
    ui.add(text_edit(text, hint, width).id_salt(name))
        .accessible_name(name)
}

/// Whether the user has just left a text field by pressing Enter.
pub fn entered(response: &Response) -> bool {
    response.lost_focus() && response.ctx.input(|input| input.key_pressed(Key::Enter))
}

/// Buttons side by side, of which one is chosen.
pub fn choice<T: Copy + PartialEq>(ui: &mut Ui, chosen: &mut T, options: &[(T, &str)]) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        let mut ordered = options.to_vec();
        if ui.layout().prefer_right_to_left() {
            ordered.reverse();
        }
        for (value, label) in ordered {
            ui.selectable_value(chosen, value, label);
        }
    });
}

/// A [`choice`] between the parts of a page.
pub fn tabs<T: Copy + PartialEq>(ui: &mut Ui, chosen: &mut T, options: &[(T, &str)]) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for &(value, label) in options {
            ui.selectable_value(chosen, value, label)
                .accessible_name(format!("{label} tab"));
        }
    });
}

/// One line of a drop-down list. egui would close that for a click, but not for Enter.
pub fn option(ui: &mut Ui, is_chosen: bool, label: impl Into<WidgetText>) -> bool {
    let was_picked = ui.selectable_label(is_chosen, label.into()).clicked();
    if was_picked {
        ui.close();
    }
    was_picked
}

pub fn heading(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).font(theme::bold(13.5)));
}

/// A heading with room above it.
pub fn section(ui: &mut Ui, text: &str) {
    ui.add_space(12.0);
    heading(ui, text);
}

/// Quiet text that wraps.
pub fn hint(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(Label::new(prose(ui, &text.into(), RichText::weak)).wrap())
}

/// Text on one line, cut to fit, with the whole of it as a tooltip.
pub fn cell(ui: &mut Ui, text: impl Into<WidgetText>) -> Response {
    ui.add(Label::new(text).truncate())
}

pub fn right_aligned<R>(ui: &mut Ui, add: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), add)
        .inner
}

/// A row whose controls are at the right, and whose text takes the room that is left.
pub fn sides<R, L>(
    ui: &mut Ui,
    right: impl FnOnce(&mut Ui) -> R,
    left: impl FnOnce(&mut Ui) -> L,
) -> (R, L) {
    let both = |ui: &mut Ui| {
        (
            right(ui),
            ui.with_layout(Layout::left_to_right(Align::Center), left)
                .inner,
        )
    };
    ui.horizontal(|ui| right_aligned(ui, both)).inner
}

pub fn tone_icon(ui: &mut Ui, tone: Tone) -> Response {
    ui.label(
        RichText::new(tone.icon())
            .size(15.0)
            .color(tone.colour(ui.visuals())),
    )
}

/// A small word on a coloured ground.
pub fn badge(ui: &mut Ui, tone: Tone, text: &str) -> Response {
    let colour = tone.colour(ui.visuals());
    let ground = palette(ui.visuals()).tint(colour);
    let text = RichText::new(text).small().color(colour);
    let badge = Button::new(text)
        .small()
        .fill(ground)
        .stroke(Stroke::NONE)
        .sense(Sense::hover());
    ui.add(badge.wrap_mode(eframe::egui::TextWrapMode::Extend))
}

/// News on a coloured ground, with buttons at its right.
pub fn notice(ui: &mut Ui, tone: Tone, text: &str, buttons: impl FnOnce(&mut Ui)) {
    let ground = palette(ui.visuals()).tint(tone.colour(ui.visuals()));
    let frame = Frame::new()
        .fill(ground)
        .corner_radius(6)
        .inner_margin(Margin::symmetric(10, 5));
    frame.show(ui, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            buttons(ui);
            ui.with_layout(Layout::left_to_right(Align::Min), |ui| {
                statement(ui, tone, text)
            });
        });
    });
}

/// The buttons of a [`notice`], in reading order. Returns what the clicked ones stand for.
pub fn notice_buttons<T>(ui: &mut Ui, buttons: Vec<(&str, T)>) -> Vec<T> {
    // A notice is laid out from the right.
    buttons
        .into_iter()
        .rev()
        .filter_map(|(label, meaning)| ui.button(label).clicked().then_some(meaning))
        .collect()
}

/// An icon and a text that wraps beside it.
pub fn statement(ui: &mut Ui, tone: Tone, text: &str) {
    ui.horizontal_top(|ui| {
        let padded = |top: i8| {
            Frame::new().inner_margin(Margin {
                top,
                bottom: top,
                ..Margin::ZERO
            })
        };
        padded(3).show(ui, |ui| tone_icon(ui, tone));
        let text = prose(ui, text, |part| part);
        padded(4).show(ui, |ui| ui.add(Label::new(text).wrap().selectable(true)));
    });
}

/// A group of things on a slightly raised ground, as wide as there is room.
pub fn card<R>(ui: &mut Ui, add: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = Frame::new()
        .fill(palette(ui.visuals()).stripe)
        .corner_radius(8)
        .inner_margin(10);
    let wide = |ui: &mut Ui| {
        ui.set_width(ui.available_width());
        ui.with_layout(Layout::top_down(Align::Min), add).inner
    };
    frame.show(ui, wide).inner
}

/// What an empty pane says: what to do next.
pub fn empty(ui: &mut Ui, icon: &str, sentence: &str) {
    ui.vertical_centered(|ui| {
        ui.set_max_width(ui.available_width().min(380.0));
        ui.add_space((ui.available_height() / 2.0 - 60.0).clamp(8.0, 220.0));
        ui.label(RichText::new(icon).size(30.0).weak());
        hint(ui, sentence);
    });
}

/// A small line of values from zero up.
pub fn sparkline(ui: &mut Ui, size: Vec2, values: &[f64], colour: Color32) -> Response {
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    let top = values.iter().copied().fold(f64::MIN_POSITIVE, f64::max) * 1.15;
    let step = rect.width() / (values.len().max(2) - 1) as f32;
    let point = |(index, value): (usize, &f64)| {
        pos2(
            rect.left() + index as f32 * step,
            rect.bottom() - (value / top) as f32 * rect.height(),
        )
    };
    let points: Vec<_> = values.iter().enumerate().map(point).collect();
    let mut area = eframe::egui::Mesh::default();
    for (index, point) in (0..).step_by(2).zip(&points) {
        area.colored_vertex(*point, colour.gamma_multiply(0.18));
        area.colored_vertex(pos2(point.x, rect.bottom()), colour.gamma_multiply(0.06));
        if index > 0 {
            area.add_triangle(index - 2, index - 1, index);
            area.add_triangle(index - 1, index, index + 1);
        }
    }
    ui.painter().add(area);
    ui.painter()
        .add(Shape::line(points, Stroke::new(1.2, colour)));
    response
}

/// A cell of a fixed width, for lining things up outside a table.
pub fn column<R>(ui: &mut Ui, width: f32, add: impl FnOnce(&mut Ui) -> R) -> R {
    let size = vec2(width, ROW_HEIGHT);
    let filled = |ui: &mut Ui| {
        ui.set_min_size(size);
        add(ui)
    };
    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), filled)
        .inner
}

/// Gives a text other words for screen readers, where its place or colour says part of its meaning.
pub fn spoken_as(text: Response, words: impl ToString) -> Response {
    text.widget_info(|| WidgetInfo::labeled(Role::Label, true, words.to_string()));
    text
}

/// A word in a rounded box, such as a topic.
pub fn chip(text: &str) -> Button<'static> {
    Button::new(RichText::new(text).monospace()).corner_radius(12)
}

/// A button with no text, which may be disabled.
pub fn icon_button_if(ui: &mut Ui, is_enabled: bool, icon: &str, name: &str) -> Response {
    ui.add_enabled_ui(is_enabled, |ui| icon_button(ui, icon, name))
        .inner
}

/// A small form under a button, which stays open while it is filled in.
pub fn form_popup(button: &Response) -> Popup<'static> {
    let frame = Frame::popup(&button.ctx.global_style()).inner_margin(12);
    Popup::from_toggle_button_response(button)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
        .frame(frame)
}

/// One line of a list to choose from.
pub fn list_item(ui: &mut Ui, text: impl Into<WidgetText>) -> Response {
    ui.add(
        Button::selectable(false, (text.into(), Atom::grow()))
            .min_size(vec2(ui.available_width(), 0.0)),
    )
}

/// The caret of something that can be folded, with a text after it.
pub fn fold_button(
    ui: &mut Ui,
    is_open: bool,
    text: impl Into<WidgetText>,
    name: &str,
) -> Response {
    let (caret, verb) = if is_open {
        (icons::CARET_DOWN, "Fold")
    } else {
        (icons::CARET_RIGHT, "Unfold")
    };
    let button = Button::new((RichText::new(caret).size(11.0).weak(), text.into()))
        .gap(3.0)
        .frame(false);
    ui.add(button).accessible_name(format!("{verb} {name}"))
}

/// A slider with a slim rail and a small handle.
pub fn slider(ui: &mut Ui, slider: Slider<'_>) -> Response {
    let slim = |ui: &mut Ui| {
        ui.spacing_mut().interact_size.y = 16.0;
        ui.spacing_mut().slider_rail_height = 4.0;
        let colours = palette(ui.visuals());
        ui.visuals_mut().widgets.inactive.bg_fill = colours.line;
        ui.visuals_mut().selection.bg_fill = colours.accent;
        ui.add(
            slider
                .handle_shape(HandleShape::Circle)
                .clamping(SliderClamping::Edits),
        )
    };
    ui.scope(slim).inner
}

/// Only its handle, for a slider that lies over a picture.
pub fn slider_with_no_rail(ui: &mut Ui, slider: Slider<'_>) -> Response {
    let bare = |ui: &mut Ui| {
        ui.spacing_mut().slider_rail_height = 0.0;
        ui.add(
            slider
                .handle_shape(HandleShape::Rect { aspect_ratio: 0.35 })
                .clamping(SliderClamping::Edits),
        )
    };
    ui.scope(bare).inner
}

/// Takes a key press, unless that is meant for a control or a dialog.
pub fn is_free_key_pressed(ui: &Ui, modifiers: Modifiers, key: Key) -> bool {
    let is_free =
        ui.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none());
    is_free && ui.is_enabled() && ui.input_mut(|input| input.consume_key(modifiers, key))
}

/// How long ago something was. All ages are redrawn together, on the beat of the clock.
pub fn age(ui: &mut Ui, then: f64, now: f64) -> Response {
    let (text, period) = super::format::age(now - then);
    ui.ctx()
        .request_repaint_after_secs((period - now % period) as f32);
    ui.weak(text)
}
