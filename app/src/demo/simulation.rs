//! A small SimCES run: one day of a house with a solar roof and a battery, in quarters of an hour.

use std::f64::consts::TAU;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use mads_core::amqp::{Declared, Exchange};
use mads_core::simulation::{MANAGEMENT_EXCHANGE, exchange_of};
use mads_core::source::{JoinOptions, Outlet, Source, SourceError};
use mads_core::wire::Encoding;
use mads_core::{Cancel, Value};

const EPOCHS: i64 = 96;
const EPOCH_SECONDS: i64 = 900;
const FORECAST_EPOCHS: i64 = 8;
const NAME: &str = "A sunny day";
/// About how long each component works in an epoch, after the one before it.
const WORK: Duration = Duration::from_millis(100);
/// In this epoch the grid takes long. The manager sends the epoch again halfway through.
const STALL: (i64, Duration) = (30, Duration::from_secs(12));
/// An inspector needs a moment to bind to a run that has just been announced.
const LEAD: Duration = Duration::from_secs(1);
const BATTERY_KWH: f64 = 12.0;
const COMPONENTS: [&str; 4] = ["Roof", "House", "Battery", "Grid"];

pub struct Simulation {
    id: String,
    /// When the simulated day begins, in seconds since the Unix epoch.
    midnight: i64,
    exchange: Exchange,
    outlet: Outlet,
    count: u64,
    _declared: Option<Declared>,
}

impl Simulation {
    /// On the management exchange, announces a run that gets an exchange of its own. Any other
    /// exchange must already exist, and the run is published on it.
    pub fn announce(exchange: &Exchange, options: &JoinOptions) -> Result<Self, SourceError> {
        let id = format!("{:.3}", Timestamp::now());
        let is_managed = exchange.name == MANAGEMENT_EXCHANGE;
        let own = if is_managed {
            exchange.of_run(&exchange_of(&id))
        } else {
            exchange.clone()
        };
        let declared = is_managed
            .then(|| Declared::new(&own, options.timeout))
            .transpose()?;
        let outlet = Outlet::open(&Source::Exchange(own.clone()), options)?;
        if is_managed {
            Declared::new(exchange, options.timeout)?;
            let plan = Value::object([
                ("MaxEpochCount", Value::Integer(EPOCHS.into())),
                (
                    "Components",
                    Value::Array(COMPONENTS.map(Value::from).into()),
                ),
            ]);
            let start = Value::object([
                ("Type", "Start".into()),
                ("Timestamp", id.as_str().into()),
                ("SimulationId", id.as_str().into()),
                ("SimulationSpecificExchange", own.name.as_str().into()),
                ("SimulationName", NAME.into()),
                (
                    "ProcessParameters",
                    Value::object([("SimulationManager", plan)]),
                ),
            ]);
            let mut manager = Outlet::open(&Source::Exchange(exchange.clone()), options)?;
            manager.publish("Start", start, Encoding::Json)?;
            manager.finish()?;
            options.cancel.sleep(LEAD);
        }
        let midnight = (Timestamp::now().as_second() / 86_400 - 30) * 86_400;
        Ok(Self {
            id,
            midnight,
            exchange: own,
            outlet,
            count: 0,
            _declared: declared,
        })
    }

    pub fn exchange(&self) -> &Exchange {
        &self.exchange
    }

    /// Plays the day to its end, until it is cancelled, or for that long.
    pub fn play(mut self, cancel: &Cancel, limit: Duration) -> Result<(), SourceError> {
        let start = Instant::now();
        let work = |time: Duration| cancel.sleep(time.min(limit.saturating_sub(start.elapsed())));
        self.send_state("running")?;
        COMPONENTS
            .iter()
            .try_for_each(|name| self.send_ready(name, 0, None))?;
        let mut charge: f64 = 0.2;
        for epoch in (1..=EPOCHS).take_while(|_| !cancel.is_cancelled() && start.elapsed() < limit)
        {
            self.play_epoch(epoch, &mut charge, &work)?;
        }
        self.send_state("stopped")?;
        self.outlet.finish().map(drop)
    }

    /// `work` lets that much time pass.
    fn play_epoch(
        &mut self,
        epoch: i64,
        charge: &mut f64,
        work: &dyn Fn(Duration) -> bool,
    ) -> Result<(), SourceError> {
        let number = Some(epoch);
        self.send_epoch(epoch)?;

        // Power is positive into the grid. The battery evens it out as far as it can.
        let roof = sunshine(epoch) * (1.0 - 0.25 * fastrand::f64());
        let house: f64 =
            -0.6 - 0.3 * fastrand::f64() - 1.5 * (-((epoch - 76) as f64 / 7.0).powi(2)).exp();
        let per_kilowatt = EPOCH_SECONDS as f64 / 3600.0 / BATTERY_KWH;
        let earlier = std::mem::replace(
            charge,
            (*charge + (roof + house) * per_kilowatt).clamp(0.0, 1.0),
        );
        let battery = (earlier - *charge) / per_kilowatt;
        let work_a_little = || work(WORK.mul_f64(0.7 + 0.6 * fastrand::f64()));

        work_a_little();
        self.send(
            "ResourceState.Generator.Roof",
            "Roof",
            number,
            vec![("RealPower", quantity(roof, "kW"))],
        )?;
        self.send(
            "ResourceForecastState.Generator.Roof",
            "Roof",
            number,
            vec![("Forecast", self.forecast(epoch))],
        )?;
        self.send_ready("Roof", epoch, None)?;

        work_a_little();
        self.send(
            "ResourceState.Load.House",
            "House",
            number,
            vec![("RealPower", quantity(house, "kW"))],
        )?;
        self.send_ready("House", epoch, None)?;

        work_a_little();
        let storage = vec![
            ("RealPower", quantity(battery, "kW")),
            ("StateOfCharge", quantity(100.0 * *charge, "%")),
        ];
        self.send("ResourceState.Storage.Battery", "Battery", number, storage)?;
        let has_run_out = *charge == 0.0 && earlier > 0.0;
        self.send_ready(
            "Battery",
            epoch,
            has_run_out.then_some("warning.input.range"),
        )?;

        work_a_little();
        if epoch == STALL.0 {
            work(STALL.1 / 2);
            self.send_epoch(epoch)?;
            work(STALL.1 / 2);
        }
        for node in 1..=3 {
            let magnitude = quantity(0.229 + 0.001 * (node as f64 + roof + house + battery), "kV");
            self.send(
                "NetworkState.Street.Voltage.House",
                "Grid",
                number,
                vec![("Magnitude", magnitude), ("Node", Value::Integer(node))],
            )?;
        }
        self.send_ready("Grid", epoch, None)
    }

    fn send_state(&mut self, state: &str) -> Result<(), SourceError> {
        self.send(
            "SimState",
            "Manager",
            None,
            vec![("SimulationState", state.into()), ("Name", NAME.into())],
        )
    }

    fn send_epoch(&mut self, epoch: i64) -> Result<(), SourceError> {
        let span = vec![
            ("StartTime", self.start_of(epoch)),
            ("EndTime", self.start_of(epoch + 1)),
        ];
        self.send("Epoch", "Manager", Some(epoch), span)
    }

    fn send_ready(
        &mut self,
        name: &str,
        epoch: i64,
        warning: Option<&str>,
    ) -> Result<(), SourceError> {
        let mut own = vec![("Value", "ready".into())];
        own.extend(warning.map(|text| ("Warnings", Value::Array(vec![text.into()]))));
        self.send("Status.Ready", name, Some(epoch), own)
    }

    fn forecast(&self, epoch: i64) -> Value {
        let ahead = || epoch..epoch + FORECAST_EPOCHS;
        let values = Value::Array(
            ahead()
                .map(|epoch| rounded(0.875 * sunshine(epoch)))
                .collect(),
        );
        let power = Value::object([("UnitOfMeasure", "kW".into()), ("Values", values)]);
        Value::object([
            (
                "TimeIndex",
                Value::Array(ahead().map(|epoch| self.start_of(epoch)).collect()),
            ),
            ("Series", Value::object([("RealPower", power)])),
        ])
    }

    fn start_of(&self, epoch: i64) -> Value {
        let time =
            Timestamp::from_second(self.midnight + (epoch - 1) * EPOCH_SECONDS).unwrap_or_default();
        Value::Text(format!("{time:.3}"))
    }

    fn send(
        &mut self,
        topic: &str,
        sender: &str,
        epoch: Option<i64>,
        own: Vec<(&str, Value)>,
    ) -> Result<(), SourceError> {
        self.count += 1;
        let common = [
            ("Type", topic.split('.').next().unwrap_or_default().into()),
            ("SimulationId", self.id.as_str().into()),
            ("SourceProcessId", sender.into()),
            ("MessageId", Value::Text(format!("{sender}-{}", self.count))),
            ("Timestamp", Value::Text(format!("{:.3}", Timestamp::now()))),
        ];
        let epoch = epoch.map(|number| ("EpochNumber", Value::Integer(number.into())));
        self.outlet.publish(
            topic,
            Value::object(own.into_iter().chain(epoch).chain(common)),
            Encoding::Json,
        )
    }
}

/// The kilowatts from the roof under a clear sky.
fn sunshine(epoch: i64) -> f64 {
    (-5.0 * (TAU * epoch as f64 / EPOCHS as f64).cos()).max(0.0)
}

fn quantity(value: f64, unit: &str) -> Value {
    Value::object([("Value", rounded(value)), ("UnitOfMeasure", unit.into())])
}

fn rounded(value: f64) -> Value {
    Value::Float((value * 1e4).round() / 1e4)
}
