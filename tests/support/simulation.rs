//! The messages of a SimCES run, each as its topic and its JSON.

pub type Said = (String, String);

pub fn said(topic: &str, sender: &str, rest: &str) -> Said {
    (
        topic.to_owned(),
        format!(r#"{{"SimulationId":"id","SourceProcessId":"{sender}",{rest}}}"#),
    )
}

pub fn start(name: &str, exchange: &str, epochs: u32) -> Said {
    let plan = serde_json::json!({"SimulationManager": {"MaxEpochCount": epochs}});
    let start = serde_json::json!({"SimulationName": name, "SimulationSpecificExchange": exchange, "ProcessParameters": plan});
    ("Start".to_owned(), start.to_string())
}

pub fn state(state: &str) -> Said {
    said(
        "SimState",
        "Manager",
        &format!(r#""SimulationState":"{state}""#),
    )
}

/// Each lasts for an hour, from 2025-01-15 on.
pub fn epoch(number: i64) -> Said {
    let time = |hours: i64| jiff::Timestamp::from_second(1_736_899_200 + 3600 * hours).unwrap();
    let start = time(number - 1);
    let end = time(number);
    said(
        "Epoch",
        "Manager",
        &format!(r#""EpochNumber":{number},"StartTime":"{start}","EndTime":"{end}""#),
    )
}

pub fn power(sender: &str, epoch: i64, kilowatts: i64) -> Said {
    said(
        "Result",
        sender,
        &format!(r#""EpochNumber":{epoch},"P":{{"Value":{kilowatts},"UnitOfMeasure":"kW"}}"#),
    )
}

pub fn ready(sender: &str, epoch: i64) -> Said {
    said("Status.Ready", sender, &format!(r#""EpochNumber":{epoch}"#))
}

/// An epoch in which `Load` gives `base + number` kW, and `Roof` the opposite.
pub fn whole_epoch(number: i64, base: i64) -> [Said; 5] {
    let value = base + number;
    [
        epoch(number),
        power("Load", number, value),
        ready("Load", number),
        power("Roof", number, -value),
        ready("Roof", number),
    ]
}
