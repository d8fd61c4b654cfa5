//! What stands between the window's signals and the broker's.

use mads_core::text::counted;

use crate::gui::kit::theme::Tone;
use crate::gui::model::alarms::AlarmsModel;
use crate::gui::model::intent::{AlarmsIntent, Banner};

pub(super) fn sharing_banner(alarms: &AlarmsModel) -> Option<Banner> {
    if let Some(cause) = alarms.sharing_fault() {
        let text = format!("Changes to signals and alarms do not reach the broker. {cause}.");
        return Some(Banner::new(Tone::Warning, text, []));
    }
    let (offer, false) = alarms.offer()? else {
        return None;
    };
    let what = match (offer.signals.len(), offer.alarms.len()) {
        (signals, 0) => counted(signals, "signal"),
        (0, alarms) => counted(alarms, "alarm"),
        (signals, alarms) => format!(
            "{} and {}",
            counted(signals, "signal"),
            counted(alarms, "alarm")
        ),
    };
    let text = format!(
        "Only this window has {what} of this network. In the broker, every desk sees them, and \
         alarms run with no window."
    );
    let buttons = [
        ("Move to the broker", AlarmsIntent::Share(true).into()),
        ("Keep here", AlarmsIntent::Share(false).into()),
    ];
    Some(Banner::new(Tone::Warning, text, buttons))
}
