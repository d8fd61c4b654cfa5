//! The dashboards of a network or a recording, which are remembered together.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use mads_core::recording::Survey;
use mads_core::signal::Signals;
use mads_core::store::SourceId;

use super::dashboard::{Dashboard, Merge};
use super::origin::{self, Origin};
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{SignalsIntent, TabsIntent};
use crate::gui::model::layout::{
    Change, Dashboards, MAX_DASHBOARDS, NamedLayout, PlotId, PlotLayout, TimeView, Timeline,
    free_name, tab_label,
};
use crate::gui::model::network::home_in_layout;
use crate::gui::model::signals::SignalsModel;
use crate::gui::model::sources::Sources;

/// The layouts are stored once they have stayed the same for this long.
const SETTLING_SECONDS: f64 = 1.0;

const MAX_RECORDED: usize = 500;

/// It stands for the dashboard on show.
pub struct Tabs {
    /// There is one at least.
    all: Vec<Dashboard>,
    shown: usize,
    /// The name under which they are remembered, if they are.
    key: Option<String>,
    /// For a network's dashboards, the source that reaches the network now.
    home: Option<SourceId>,
}

impl Default for Tabs {
    fn default() -> Self {
        Self {
            all: vec![Dashboard::default()],
            shown: 0,
            key: None,
            home: None,
        }
    }
}

impl Deref for Tabs {
    type Target = Dashboard;

    fn deref(&self) -> &Dashboard {
        &self.all[self.shown]
    }
}

impl DerefMut for Tabs {
    fn deref_mut(&mut self) -> &mut Dashboard {
        &mut self.all[self.shown]
    }
}

impl Tabs {
    /// Those that are kept under a network's key. `home` is the source that reaches it now.
    pub fn of_network(key: String, home: &SourceId, effects: &mut Effects) -> Self {
        let stored = effects.preferences().plots.get(&key);
        let merge = if stored.is_some_and(Dashboards::names_its_signals) {
            Merge::Fill
        } else {
            Merge::Import
        };
        let Ok(dashboards) = stored_dashboards(&key, effects) else {
            return Self::default();
        };
        let mut dashboards = dashboards.unwrap_or_default();
        dashboards.rename_source(&home_in_layout(&key), home);
        Self {
            home: Some(home.clone()),
            ..Self::new(dashboards, key, merge, effects)
        }
    }

    /// One that has no plots of its own gets those of its network. `network` is the key of the
    /// session's signals, and `beside` has the session's plots.
    pub fn of_recording(
        id: &SourceId,
        recording: &Survey,
        network: Option<&str>,
        beside: Option<Dashboards>,
        effects: &mut Effects,
    ) -> Self {
        let key = id.to_string();
        let Ok(stored) = stored_dashboards(&key, effects) else {
            return Self::default();
        };
        let preferences = effects.preferences();
        let origin = Origin::of(recording, preferences);
        let foreign = origin
            .as_ref()
            .filter(|it| network.is_some_and(|own| it.is_surely_not(own, preferences)));
        let dashboards = stored.unwrap_or_else(|| {
            let of_session = beside.and_then(|it| origin::fitted(it, recording));
            let of_origin = origin
                .as_ref()
                .and_then(|it| origin::stored_for(recording, it.key(), preferences));
            let inherited = match foreign {
                _ if recording.simulations().run().is_some() => None,
                Some(_) => of_origin.or(of_session),
                None => of_session.or(of_origin),
            };
            let mut dashboards = inherited.unwrap_or_default();
            let timeline = Timeline::Recording(id.clone());
            for layout in dashboards.layouts_mut() {
                layout.move_to(id);
                layout.time = TimeView::default();
                layout.time.set_whole(&timeline, true);
            }
            dashboards
        });
        let merge = match foreign {
            Some(origin) => {
                origin::read_signals_of(origin.key().clone(), id.clone(), effects);
                Merge::AwaitOrigin
            }
            None => Merge::Follow,
        };
        if let Some(network) = network
            && !matches!(origin, Some(Origin::Known(_)))
        {
            origin::note_guess(id, network, effects);
        }
        Self::new(dashboards, key, merge, effects)
    }

    fn new(dashboards: Dashboards, key: String, merge: Merge, effects: &Effects) -> Self {
        let all = dashboards.all.into_iter();
        Self {
            all: all.map(|it| Dashboard::new(it, merge, effects)).collect(),
            shown: dashboards.shown,
            key: Some(key),
            home: None,
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Dashboard> {
        self.all.iter()
    }

    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, Dashboard> {
        self.all.iter_mut()
    }

    pub fn are_several(&self) -> bool {
        self.all.len() > 1
    }

    pub fn has_plots(&self) -> bool {
        self.all.iter().any(|it| !it.layout.plots.is_empty())
    }

    /// As they are stored.
    pub fn dashboards(&self) -> Dashboards {
        let lasting = self.all.iter().filter(|it| !it.is_temporary);
        let all = Vec::from_iter(lasting.map(|it| NamedLayout {
            name: it.name.clone(),
            layout: it.layout.clone(),
        }));
        if all.is_empty() {
            return Dashboards::default();
        }
        let shown = all.iter().position(|it| it.name == self.name).unwrap_or(0);
        Dashboards { shown, all }
    }

    pub fn update(&mut self, intent: TabsIntent, effects: &mut Effects) {
        match intent {
            TabsIntent::Show(name) => self.show(self.index_of(&name).unwrap_or(self.shown)),
            TabsIntent::New => {
                let name = format!("Dashboard {}", self.all.len() + 1);
                self.push(name, PlotLayout::default(), effects);
            }
            TabsIntent::Duplicate => {
                let mut layout = self.layout.clone();
                layout.enlarged = None;
                for plot in &mut layout.plots {
                    plot.id = PlotId::default();
                }
                let is_temporary = self.is_temporary;
                if self.push(self.name.clone(), layout, effects) {
                    self.is_temporary = is_temporary;
                }
            }
            TabsIntent::Rename(name) => {
                let mut others = self.names();
                others.remove(self.shown);
                self.name = free_name(&name, &others);
            }
            TabsIntent::MoveLeft => {
                let left = self.shown.saturating_sub(1);
                self.all.swap(left, self.shown);
                self.shown = left;
            }
            TabsIntent::Close(name) => self.close(&name),
            TabsIntent::MovePlot(plot, name) => self.move_plot(plot, &name, effects),
        }
        self.touch(effects);
    }

    /// Shows a new dashboard, unless one of that name has the same plots already.
    pub fn add(&mut self, name: String, layout: PlotLayout, effects: &mut Effects) {
        let twin = self
            .index_of(&name)
            .filter(|&index| self.all[index].layout.has_the_plots_of(&layout));
        if let Some(index) = twin {
            self.show(index);
        } else if self.is_blank() {
            self.name = free_name(&name, &[]);
            self.replace(layout, effects);
        } else {
            self.push(name, layout, effects);
        }
        self.touch(effects);
    }

    /// Shows a dashboard that is not stored, in place of any earlier such.
    pub fn add_temporary(&mut self, name: String, layout: PlotLayout, effects: &mut Effects) {
        while let Some(earlier) = self.all.iter().find(|it| it.is_temporary) {
            self.close(&earlier.name.clone());
        }
        if self.push(name, layout, effects) {
            self.is_temporary = true;
            self.layout.time = TimeView::default();
        }
    }

    /// A file's only dashboard replaces the one on show, unless it has a name. Any other replaces
    /// the one of its name, or gets a tab of its own.
    pub fn open(&mut self, opened: Dashboards, effects: &mut Effects) {
        let is_alone = opened.all.len() == 1;
        let wanted = opened.all.get(opened.shown).map(|it| it.name.clone());
        let mut is_blank = self.is_blank();
        for NamedLayout { name, layout } in opened.all {
            if is_alone && name.is_empty() {
                return self.replace(layout, effects);
            }
            if std::mem::take(&mut is_blank) {
                self.name.clone_from(&name);
            }
            match self.index_of(&name) {
                Some(index) => self.all[index].replace(layout, effects),
                None => _ = self.push(name, layout, effects),
            }
        }
        self.shown = wanted
            .and_then(|name| self.index_of(&name))
            .unwrap_or(self.shown);
        self.touch(effects);
    }

    pub fn include_run(&mut self, id: &SourceId, sources: &Sources, effects: &Effects) {
        if !self.has_plots() {
            self.inherit_from_platform(id, sources, effects);
        }
        for dashboard in &mut self.all {
            if dashboard.layout.include_run(id, sources) {
                dashboard.touch(effects);
            }
        }
    }

    pub fn note_recording(&self, path: PathBuf, effects: &mut Effects) {
        if let Some((key, path)) = self.key.clone().zip(std::path::absolute(path).ok()) {
            effects.remember(move |preferences| {
                preferences.recorded.retain(|(known, _)| *known != path);
                preferences.recorded.insert(0, (path.clone(), key.clone()));
                preferences.recorded.truncate(MAX_RECORDED);
            });
        }
    }

    pub fn refresh(&mut self, model: &SignalsModel, effects: &mut Effects) {
        if let Some(revision) = model.revision() {
            self.follow_signals(model.signals(), revision, effects);
        }
        let changes = self.all.iter().filter_map(|it| it.changed_at);
        match changes.reduce(f64::max) {
            Some(at) if effects.uptime - at >= SETTLING_SECONDS => self.store(effects),
            Some(_) => effects
                .context
                .request_repaint_after_secs(SETTLING_SECONDS as f32),
            None => {}
        }
    }

    /// Stores the layouts if they have changed.
    pub fn store(&mut self, effects: &mut Effects) {
        let mut has_changed = false;
        for dashboard in &mut self.all {
            has_changed |= dashboard.changed_at.take().is_some();
        }
        if !has_changed {
            return;
        }
        let Some(key) = self.key.clone() else {
            return;
        };
        let mut dashboards = self.dashboards();
        if let Some(home) = &self.home {
            dashboards.rename_source(home, &home_in_layout(&key));
        }
        let stored = dashboards.stored();
        if effects.preferences().plots.get(&key) != Some(&stored) {
            effects.remember(move |preferences| {
                preferences.plots.insert(key.clone(), stored.clone());
            });
        }
    }

    /// Each dashboard sees the signals that those before it have brought.
    fn follow_signals(&mut self, known: &Signals, revision: u64, effects: &mut Effects) {
        if !self.all.iter().any(|it| it.is_behind(revision)) {
            return;
        }
        let mut signals = known.clone();
        for dashboard in self.all.iter_mut().filter(|it| it.is_behind(revision)) {
            dashboard.catch_up(&mut signals, revision);
        }
        if signals != *known {
            effects.request(SignalsIntent::Edit(known.edits_to(&signals)));
            self.changed_at = Some(effects.uptime);
        }
    }

    fn names(&self) -> Vec<&str> {
        self.all.iter().map(|it| it.name.as_str()).collect()
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        let mut labels = self.all.iter().map(Dashboard::label);
        labels.position(|label| label == tab_label(name))
    }

    fn is_blank(&self) -> bool {
        !self.are_several() && !self.has_plots()
    }

    /// The freeze and the cursors go along, so that all tabs show the same moment.
    fn show(&mut self, index: usize) {
        let earlier = self.layout.time.clone();
        self.shown = index;
        self.layout.time.take_moment_of(&earlier);
    }

    /// Returns whether there was room.
    fn push(&mut self, name: String, layout: PlotLayout, effects: &mut Effects) -> bool {
        if self.all.len() == MAX_DASHBOARDS {
            let text = format!("There is room for {MAX_DASHBOARDS} dashboards. Close one first.");
            effects.notify(Tone::Warning, text);
            return false;
        }
        let name = free_name(&name, &self.names());
        let added = Dashboard::new(NamedLayout { name, layout }, Merge::Import, effects);
        self.all.push(added);
        self.show(self.all.len() - 1);
        true
    }

    fn close(&mut self, name: &str) {
        let Some(index) = self.index_of(name) else {
            return;
        };
        if !self.are_several() {
            self.all.push(Dashboard::default());
        }
        if index == self.shown {
            self.show(index.checked_sub(1).unwrap_or(1));
        }
        self.all.remove(index);
        if self.shown > index {
            self.shown -= 1;
        }
    }

    fn move_plot(&mut self, id: PlotId, name: &str, effects: &mut Effects) {
        let (Some(plot), Some(index)) = (self.layout.plot(id), self.index_of(name)) else {
            return;
        };
        // An undo here brings the plot back, and no two plots may then have one id.
        let mut plot = plot.clone();
        plot.id = PlotId::default();
        if self.all[index].change(Change::Append(Box::new(plot)), effects) {
            self.change(Change::Remove(id), effects);
        }
    }
}

/// It fails, and says why, if there are some that cannot be read.
fn stored_dashboards(key: &str, effects: &mut Effects) -> Result<Option<Dashboards>, String> {
    let stored = effects.preferences().plots.get(key);
    let restored = stored.map(Dashboards::restore).transpose();
    restored.inspect_err(|reason| {
        effects.notify(
            Tone::Warning,
            format!("The stored plots are left as they are, and not shown: {reason}."),
        )
    })
}
