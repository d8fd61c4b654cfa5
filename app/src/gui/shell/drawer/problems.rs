//! The list of problems, and its count in the toolbar.

use eframe::egui::{Button, CollapsingHeader, Label, RichText, ScrollArea, Ui};
use mads_core::admin::Rights;
use mads_core::broker::Command;
use mads_core::health::{Check, Problem, Remedy, Verdict};
use mads_core::settings::{Edit, Severity};
use mads_core::text::{counted, excerpt};

use super::alarms::open_alarms_ui;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{icons, widgets};
use crate::gui::model::alarms::AlarmsModel;
use crate::gui::model::intent::{
    BrokerIntent, Control, Intent, Pane, ProblemsIntent, SettingsIntent, ShellIntent,
};
use crate::gui::model::problems::ProblemsModel;
use crate::gui::model::session::Session;
use crate::gui::model::sources::OpenSource;
use crate::gui::parts::verdict::verdict_tone;
use crate::units;

/// Each costs the layout of its text in every frame.
const MAX_SHOWN: usize = 100;

fn tone_of(problem: &Problem) -> Tone {
    match problem.severity {
        Severity::Error => Tone::Error,
        Severity::Warning => Tone::Warning,
        Severity::Note => Tone::Info,
    }
}

/// It says nothing while the list is stale.
pub fn problems_button_ui(
    ui: &mut Ui,
    model: &ProblemsModel,
    alarms: &AlarmsModel,
    is_stale: bool,
    intents: &mut Vec<Intent>,
) {
    let (raised, troubles) = (alarms.open().len(), alarms.troubles().len());
    let (count, colours) = (
        model.open().count() + raised + troubles,
        palette(ui.visuals()),
    );
    let tone = (raised > 0)
        .then_some(Tone::Error)
        .or(model.open().next().map(tone_of))
        .unwrap_or(if troubles > 0 {
            Tone::Warning
        } else {
            Tone::Good
        });
    let (text, name, colour) = match count {
        _ if is_stale => (
            format!("{}  Not known", icons::QUESTION),
            "Problems are not known now".to_owned(),
            colours.weak,
        ),
        0 => (
            format!("{}  No problems", tone.icon()),
            "No problems in the network".to_owned(),
            colours.good,
        ),
        _ => (
            format!("{}  {}", tone.icon(), counted(count, "problem")),
            format!("{} in the network", counted(count, "problem")),
            tone.colour(ui.visuals()),
        ),
    };
    let button = Button::new(RichText::new(text).color(colour))
        .fill(colours.tint(colour))
        .corner_radius(12)
        .min_size([112.0, 0.0].into());
    if ui
        .add(button)
        .accessible_name(&name)
        .on_hover_text("Show or hide the problems and the alarms")
        .clicked()
    {
        intents.push(ShellIntent::ToggleDrawer.into());
    }
}

/// `corner_ui` draws at the right of the heading.
pub fn problems_ui(
    ui: &mut Ui,
    session: &Session,
    corner_ui: impl FnOnce(&mut Ui, &mut Vec<Intent>),
    intents: &mut Vec<Intent>,
) {
    let Session {
        alarms,
        broker,
        problems: model,
        ..
    } = session;
    let inputs = session.plots_inputs();
    let open = Vec::from_iter(model.open());
    let (count, has_broker) = (
        open.len() + alarms.open().len() + alarms.troubles().len(),
        inputs.sources.first().is_some_and(OpenSource::is_broker),
    );
    widgets::sides(
        ui,
        |ui| {
            corner_ui(ui, intents);
            let test = widgets::button_if(
                ui,
                !model.is_examining,
                icons::STETHOSCOPE,
                "Test the connection",
            );
            if test
                .on_hover_text(
                    "Connects as an agent would, and checks the ports, the keys and the room. It \
                     changes nothing.",
                )
                .clicked()
            {
                intents.push(ProblemsIntent::Examine.into());
            }
            if model.is_examining {
                ui.spinner();
            }
        },
        |ui| {
            widgets::heading(
                ui,
                &if count == 0 {
                    "No problems".to_owned()
                } else {
                    counted(count, "problem")
                },
            )
        },
    );
    ScrollArea::vertical()
        .auto_shrink(false)
        .follow_focus(ui, |ui| {
            open_alarms_ui(ui, alarms, inputs, intents);
            if let Some(reason) = &model.hidden_queues {
                widgets::statement(ui, Tone::Info, reason);
            }
            if !has_broker {
                if count == 0 {
                    widgets::hint(
                        ui,
                        "A run that fails, is held up or warns appears here, and so does a queue \
                         that falls behind.",
                    );
                }
            } else if !broker.rights.observe {
                widgets::hint(
                    ui,
                    "Only a broker that this window administers reports on its agents, its \
                     traffic and its computer.",
                );
            } else if count == 0 {
                widgets::hint(
                    ui,
                    "The settings, the traffic, the agents and the broker's computer are checked \
                     all the time. What goes wrong appears here.",
                );
            }
            list_ui(ui, &open, false, broker.rights, intents);
            let (silenced, heard): (Vec<&Problem>, Vec<&Problem>) =
                model.all().partition(|it| model.is_silenced(it));
            let notes =
                Vec::from_iter(heard.into_iter().filter(|it| it.severity == Severity::Note));
            for (problems, noun, is_silenced) in
                [(notes, "note", false), (silenced, "silenced problem", true)]
            {
                if !problems.is_empty() {
                    CollapsingHeader::new(counted(problems.len(), noun))
                        .id_salt(noun)
                        .show_unindented(ui, |ui| {
                            list_ui(ui, &problems, is_silenced, broker.rights, intents)
                        });
                }
            }
            if let Some((at, checks)) = &model.checks {
                checks_ui(ui, *at, checks);
            }
        });
}

fn list_ui(
    ui: &mut Ui,
    problems: &[&Problem],
    is_silenced: bool,
    rights: Rights,
    intents: &mut Vec<Intent>,
) {
    for (place, problem) in problems.iter().take(MAX_SHOWN).enumerate() {
        ui.push_id((is_silenced, place, &problem.code), |ui| {
            widgets::card(ui, |ui| {
                problem_ui(ui, problem, is_silenced, rights, intents)
            })
        });
    }
    if problems.len() > MAX_SHOWN {
        widgets::hint(
            ui,
            format!(
                "{} more follow. `mads-inspect status` lists them.",
                problems.len() - MAX_SHOWN
            ),
        );
    }
}

fn problem_ui(
    ui: &mut Ui,
    problem: &Problem,
    is_silenced: bool,
    rights: Rights,
    intents: &mut Vec<Intent>,
) {
    ui.spacing_mut().item_spacing.y = 2.0;
    widgets::statement(ui, tone_of(problem), &excerpt(&problem.message, 600));
    widgets::sides(
        ui,
        |ui| {
            let (icon, verb) = if is_silenced {
                (icons::EYE, "Show again")
            } else {
                (icons::EYE_SLASH, "Silence")
            };
            if widgets::icon_button(ui, icon, &format!("{verb}: {}", problem.code)).clicked() {
                intents.push(ProblemsIntent::Silence(problem.key(), !is_silenced).into());
            }
            if let Some((label, steps)) = problem
                .remedy
                .as_ref()
                .and_then(|it| steps_of(it, problem, rights))
            {
                let button = widgets::button(ui, icons::WRENCH, &excerpt(&label, 44));
                if button.clicked() {
                    intents.extend(steps);
                }
            }
        },
        |ui| {
            ui.add_space(23.0);
            let note = match &problem.remedy {
                Some(Remedy::Edit(fix)) => fix.note().map(|note| {
                    format!(" The fix: {}.", note.to_lowercase().replace("mads", "MADS"))
                }),
                _ => None,
            };
            ui.add(
                Label::new(
                    RichText::new(excerpt(&problem.evidence, 600) + &note.unwrap_or_default())
                        .small()
                        .weak(),
                )
                .wrap(),
            );
        },
    );
}

/// There are none if this window may not take them. An edit is reviewed and saved like any other.
fn steps_of(remedy: &Remedy, problem: &Problem, rights: Rights) -> Option<(String, Vec<Intent>)> {
    let edit = |label: String, edit: Edit| {
        let show = problem
            .agent
            .clone()
            .map_or(ShellIntent::Show(Pane::Settings).into(), |name| {
                SettingsIntent::OpenSection(name).into()
            });
        rights
            .edit
            .then(|| (label, vec![edit.into(), show, SettingsIntent::Save.into()]))
    };
    let command =
        |label: &str, intent: Intent| rights.control.then(|| (label.to_owned(), vec![intent]));
    match remedy {
        Remedy::Edit(fix) => edit(fix.label().to_owned(), Edit::Fix(fix.clone())),
        Remedy::RenameAgent(name, new_name) => edit(
            format!("Rename it to [{new_name}]"),
            Edit::RenameAgent {
                name: name.clone(),
                new_name: new_name.clone(),
            },
        ),
        Remedy::Resume => command("End the pause", Command::Resume.into()),
        Remedy::Relaunch => command("Relaunch to apply", Command::Relaunch.into()),
        Remedy::RestartAgents => command(
            "Restart all agents",
            BrokerIntent::Control(Control::Restart).into(),
        ),
        Remedy::Forget(name) => command(
            "It is meant to be off",
            Command::Forget(name.clone()).into(),
        ),
    }
}

fn checks_ui(ui: &mut Ui, at: f64, checks: &[Check]) {
    let count = |verdict: Verdict| {
        checks
            .iter()
            .filter(|check| check.verdict == verdict)
            .count()
    };
    let warnings = counted(count(Verdict::Warning), "warning");
    widgets::section(
        ui,
        &format!(
            "The test at {}: {} passed, {warnings}, {} failed",
            units::local_time(at, "%H:%M:%S"),
            count(Verdict::Ok),
            count(Verdict::Failed)
        ),
    );
    let mut worst_first = Vec::from_iter(checks);
    worst_first.sort_by_key(|check| std::cmp::Reverse(check.verdict));
    for check in worst_first {
        ui.horizontal_top(|ui| {
            widgets::column(ui, 78.0, |ui| ui.label(RichText::new(check.name).weak()));
            widgets::statement(ui, verdict_tone(check.verdict), &check.message);
        });
    }
}
