//! The list of problems, and its count in the toolbar.

use eframe::egui::{Button, CollapsingHeader, Label, RichText, ScrollArea, Ui};
use mads_core::admin::Rights;
use mads_core::broker::Command;
use mads_core::health::{Check, Instruction, Problem, Remedy};
use mads_core::settings::Edit;
use mads_core::text::{counted, excerpt};

use super::alarms::open_alarm_buttons_ui;
use super::recap::recap_ui;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{
    AlarmsIntent, Intent, Pane, ProblemsIntent, SettingsIntent, ShellIntent,
};
use crate::gui::model::problems::ProblemsModel;
use crate::gui::model::session::Session;
use crate::gui::model::sources::OpenSource;
use crate::units;

/// Each costs the layout of its text in every frame.
const MAX_SHOWN: usize = 100;

/// It says nothing while the list is stale.
pub fn problems_button_ui(
    ui: &mut Ui,
    model: &ProblemsModel,
    is_unknown: bool,
    sees_agents: bool,
    intents: &mut Vec<Intent>,
) {
    let count = model.open.len();
    let colours = palette(ui.visuals());
    let tone = Tone::from(model.open.first().map(|worst| worst.severity));
    let (text, name, colour) = match count {
        _ if is_unknown => (
            format!("{}  Not known", icons::QUESTION),
            "Problems are not known now".to_owned(),
            colours.weak,
        ),
        // Green would say that the agents are working.
        0 if !sees_agents => (
            format!("{}  None seen", icons::QUESTION),
            "No problems seen, but agents are not checked".to_owned(),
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
        broker,
        problems: model,
        sources,
        ..
    } = session;
    let count = model.open.len();
    let has_broker = sources.first().is_some_and(OpenSource::is_broker);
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
            if session.alarms.knows_the_past() {
                let past = widgets::button(ui, icons::CLOCK_COUNTER_CLOCKWISE, "Last 7 days");
                if past
                    .on_hover_text("Lists what the broker has seen happen")
                    .clicked()
                {
                    intents.push(AlarmsIntent::ShowRecap.into());
                }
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
            if let Some(recap) = session.alarms.recap() {
                recap_ui(ui, recap, session, intents);
            }
            if let Some(reason) = model.hidden_queues() {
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
                    "Only a broker that this window administers reports on its alarms, its \
                     agents, its traffic and its computer.",
                );
            } else if count == 0 {
                widgets::hint(
                    ui,
                    "The settings, the traffic, the agents and the broker's computer are checked \
                     all the time. What goes wrong appears here.",
                );
            }
            list_ui(ui, &model.open, false, session, intents);
            if !model.notes.is_empty() {
                CollapsingHeader::new(counted(model.notes.len(), "note"))
                    .id_salt("notes")
                    .show_unindented(ui, |ui| list_ui(ui, &model.notes, false, session, intents));
            }
            let silenced = &model.silenced_problems;
            if !silenced.is_empty() {
                CollapsingHeader::new(counted(silenced.len(), "silenced problem"))
                    .id_salt("silenced")
                    .show_unindented(ui, |ui| list_ui(ui, silenced, true, session, intents));
            }
            if let Some((at, checks)) = &model.checks {
                checks_ui(ui, *at, checks);
            }
        });
}

fn list_ui(
    ui: &mut Ui,
    problems: &[Problem],
    is_silenced: bool,
    session: &Session,
    intents: &mut Vec<Intent>,
) {
    for (place, problem) in problems.iter().take(MAX_SHOWN).enumerate() {
        ui.push_id((is_silenced, place, &problem.code), |ui| {
            widgets::card(ui, |ui| {
                problem_ui(ui, problem, is_silenced, session, intents)
            })
        });
    }
    if problems.len() > MAX_SHOWN {
        widgets::hint(
            ui,
            format!(
                "{} more follow, and appear as these are put right.",
                problems.len() - MAX_SHOWN
            ),
        );
    }
}

fn problem_ui(
    ui: &mut Ui,
    problem: &Problem,
    is_silenced: bool,
    session: &Session,
    intents: &mut Vec<Intent>,
) {
    ui.spacing_mut().item_spacing.y = 2.0;
    widgets::statement(ui, problem.severity.into(), &excerpt(&problem.message, 600));
    let mut evidence = excerpt(&problem.evidence, 600);
    if let Some(since) = problem.since
        && !problem.is_in_file()
    {
        let time = units::dated_time(since, session.sources.now);
        evidence = format!("Since {time}  ·  {evidence}");
    }
    if let Some(Remedy::Edit(fix)) = &problem.remedy
        && let Some(note) = fix.note()
    {
        evidence += &format!(
            " {}: {}.",
            fix.label(),
            note.to_lowercase().replace("mads", "MADS")
        );
    }
    widgets::sides(
        ui,
        |ui| buttons_ui(ui, problem, is_silenced, session, intents),
        |ui| {
            ui.add_space(23.0);
            let evidence = widgets::prose(ui, &evidence, |part| part.small().weak());
            ui.add(Label::new(evidence).wrap());
        },
    );
    if let Some(Remedy::Edit(fix)) = &problem.remedy {
        for other in fix.choices().skip(1) {
            let remedy = Remedy::Edit(other.clone());
            if let Some(steps) = steps_of(&remedy, problem, session.broker.rights) {
                ui.horizontal(|ui| {
                    widgets::right_aligned(ui, |ui| remedy_button_ui(ui, steps, intents))
                });
            }
        }
    }
}

fn remedy_button_ui(ui: &mut Ui, (label, steps): (String, Vec<Intent>), intents: &mut Vec<Intent>) {
    if widgets::button(ui, icons::WRENCH, &excerpt(&label, 44)).clicked() {
        intents.extend(steps);
    }
}

fn buttons_ui(
    ui: &mut Ui,
    problem: &Problem,
    is_silenced: bool,
    session: &Session,
    intents: &mut Vec<Intent>,
) {
    // What an alarm says is acknowledged, and never hidden for good.
    if !problem.code.starts_with("alarm") {
        let (icon, verb) = if is_silenced {
            (icons::EYE, "Show again")
        } else {
            (icons::EYE_SLASH, "Silence")
        };
        if widgets::icon_button(ui, icon, &format!("{verb}: {}", problem.code)).clicked() {
            intents.push(ProblemsIntent::Silence(problem.key(), !is_silenced).into());
        }
    }
    let rights = session.broker.rights;
    match &problem.remedy {
        Some(Remedy::Acknowledge(_, number)) => {
            open_alarm_buttons_ui(ui, *number, session, intents);
        }
        Some(Remedy::ForgetSenders(alarm)) => {
            let name = "Acknowledge, and forget the sender that has gone";
            if widgets::icon_button(ui, icons::CHECK, name).clicked() {
                intents.push(AlarmsIntent::Acknowledge(Some(alarm.clone()), 0).into());
            }
        }
        Some(Remedy::DismissMissed) => {
            let dismiss = widgets::icon_button(ui, icons::X, "Dismiss what the alarms have missed");
            if dismiss.clicked() {
                intents.push(AlarmsIntent::DismissTroubles.into());
            }
        }
        Some(remedy) => {
            if let Some(steps) = steps_of(remedy, problem, rights) {
                remedy_button_ui(ui, steps, intents);
            }
            // An error that did no harm needs no restart.
            if let Remedy::Restart(targets) = remedy
                && let [target] = &targets[..]
                && problem.code == "agent-error"
                && rights.control
                && widgets::icon_button(ui, icons::CHECK, "Dismiss the error").clicked()
            {
                intents.push(Command::Forget(target.clone()).into());
            }
        }
        None => {}
    }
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
            .then(|| (label, vec![show, SettingsIntent::Propose(edit).into()]))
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
        Remedy::Restart(targets) => command(
            if targets.len() == 1 {
                "Restart it"
            } else {
                "Restart them"
            },
            Command::Tell(Instruction::Restart, targets.clone()).into(),
        ),
        Remedy::Forget(target) => {
            let label = match problem.concerned.len() {
                _ if problem.code == "agent-error" => "Dismiss the error",
                0 | 1 => "I stopped it",
                _ => "I stopped them",
            };
            command(label, Command::Forget(target.clone()).into())
        }
        Remedy::Acknowledge(..) | Remedy::ForgetSenders(_) | Remedy::DismissMissed => None,
    }
}

fn checks_ui(ui: &mut Ui, at: f64, checks: &[Check]) {
    let count = |status: &str| checks.iter().filter(|it| it.status() == status).count();
    let warnings = counted(count("warning"), "warning");
    widgets::section(
        ui,
        &format!(
            "The test at {}: {} passed, {warnings}, {} failed",
            units::local_time(at, "%H:%M:%S"),
            count("ok"),
            count("failed")
        ),
    );
    let mut worst_first = Vec::from_iter(checks);
    worst_first.sort_by_key(|check| check.rank());
    for check in worst_first {
        ui.horizontal_top(|ui| {
            widgets::column(ui, 78.0, |ui| ui.label(RichText::new(check.name).weak()));
            widgets::statement(ui, check.severity.into(), &check.message);
        });
    }
}
