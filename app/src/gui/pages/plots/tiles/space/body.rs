//! One sender's point, frame or skeleton, as it is in this frame.

use std::borrow::Cow;

use eframe::egui::{Align2, Color32, TextStyle, Ui, vec2};
use glam::{DMat3, DQuat, DVec3};
use mads_core::Cancel;
use mads_core::pose::{Flaw, Format, Orientation, Pose, Skeleton, Trail};
use mads_core::text::counted;

use super::canvas::{AXIS_NAMES, Canvas, axis_colours};
use crate::gui::kit::format;
use crate::gui::kit::theme::palette;
use crate::gui::model::intent::Medium;
use crate::gui::pages::plots::scene::{PlotLine, TileInputs};

/// Up to this many poses that have come since the trail was worked out are drawn at once.
const MOST_RECENT_POSES: usize = 512;

/// How much of its colour a pose keeps once its sender has gone silent.
const STALE_OPACITY: f32 = 0.4;

pub struct Body<'a> {
    pub line: &'a PlotLine<'a>,
    /// The one that a job has worked out, and what has come since.
    pub trails: Vec<Cow<'a, Trail>>,
    /// At the moment on show.
    pose: Option<Result<Pose, Flaw>>,
    /// Such as `12 s ago`, if the pose is older than its sender's usual step.
    staleness: Option<String>,
    joint_bounds: Option<[DVec3; 2]>,
    unit: &'a str,
    format: &'a Format,
}

impl<'a> Body<'a> {
    /// With no `cursor`, its pose is that at the end of the span.
    pub fn of(
        ui: &Ui,
        tile: TileInputs<'a>,
        line: &'a PlotLine<'a>,
        format: &'a Format,
        trail: Option<&'a Trail>,
        cursor: Option<f64>,
    ) -> Self {
        let trace = tile.trace_of(line);
        let scene = tile.scene;
        let mut body = Self {
            line,
            trails: Vec::from_iter(trail.map(Cow::Borrowed)),
            pose: None,
            staleness: line.stale_remark(ui),
            joint_bounds: None,
            unit: tile.unit_of(line),
            format,
        };
        let Some((track, lead)) = tile.plotted.track(trace, line.sender).zip(line.data) else {
            return body;
        };
        let end = (!scene.is_live(tile.plotted, trace)).then_some(*scene.span.end());
        let moment = cursor.or(end).map(|it| it - line.shift);
        let found = track.at(moment);
        if cursor.is_some() {
            let age = found
                .as_ref()
                .zip(moment)
                .map_or(0.0, |((time, _), now)| now - time);
            let is_stale = age > lead.pace().silence();
            body.staleness = is_stale.then(|| format!("{} earlier", format::age(age).0));
        }
        body.pose = found.map(|(_, pose)| pose);

        let span = tile
            .plotted
            .layout
            .time
            .measured(&scene.timeline, scene.edge);
        let span = span.start() - line.shift..=span.end() - line.shift;
        if *track.format == Format::Skeleton {
            body.joint_bounds = track.joint_bounds(&span);
        } else if let Some(read_until) = trail.and_then(|it| it.end).filter(|it| span.contains(it))
        {
            let rest = read_until..=*span.end();
            if track
                .lines
                .iter()
                .all(|it| it.count(&rest) <= MOST_RECENT_POSES)
            {
                body.trails
                    .push(Cow::Owned(track.trail(&rest, &Cancel::default())));
            }
        }
        body
    }

    pub fn is_frame(&self) -> bool {
        matches!(self.pose, Some(Ok(Pose::Frame(..))))
    }

    /// All that must be in view.
    pub fn points(&self) -> impl Iterator<Item = DVec3> {
        let visited = self.trails.iter().flat_map(|it| &it.points);
        let present = self.pose.iter().flatten().flat_map(Pose::points);
        let reached = self.joint_bounds.into_iter().flatten();
        visited.map(|it| it.position).chain(present).chain(reached)
    }

    pub fn paint_trails(&self, canvas: &Canvas, medium: Medium) {
        for trail in &self.trails {
            canvas.paint_trail(trail, self.line.pen, medium);
        }
    }

    /// `foot` gives the point of the floor that is under another.
    pub fn paint_pose(
        &self,
        ui: &Ui,
        canvas: &Canvas,
        axes_length: f64,
        foot: impl Fn(DVec3) -> DVec3,
    ) {
        let Some(Ok(pose)) = &self.pose else { return };
        let painter = &canvas.chart.painter;
        let colour = self.faded(self.line.pen.colour);
        match pose {
            Pose::Skeleton(skeleton) => return paint_skeleton(canvas, skeleton, colour),
            Pose::Frame(origin, Ok(rotation)) => {
                self.paint_axes(ui, canvas, *origin, *rotation, axes_length)
            }
            Pose::Frame(origin, Err(_)) => {
                let warning = palette(ui.visuals()).warning;
                painter.circle_stroke(canvas.screen(*origin), 8.0, (1.5, warning));
            }
            Pose::Point(_) => {}
        }
        if let Some(position) = pose.position() {
            if self.is_placed() {
                let plumb_line = [position, foot(position)];
                canvas.paint_segment(plumb_line, (1.0, colour.gamma_multiply(0.4)));
            }
            painter.circle_filled(canvas.screen(position), 4.0, colour);
        }
    }

    /// Its pose in words, and whether those are a warning.
    pub fn reading(&self) -> (String, bool) {
        let place = |at: &DVec3| format!("at {}", format::position(*at, self.unit));
        let mut is_flawed = false;
        let mut parts: Vec<String> = Vec::new();
        match &self.pose {
            None => parts.push(match &self.line.absence {
                Some(cause) => format!("no pose: {cause}"),
                None => "no pose at this time".to_owned(),
            }),
            Some(Err(Flaw::Missing)) => {
                parts.push("no pose here: a gap, or a number is missing".to_owned())
            }
            Some(Err(flaw)) => {
                is_flawed = true;
                parts.push(format!("no pose: {flaw}"));
            }
            Some(Ok(Pose::Point(at))) => parts.push(place(at)),
            Some(Ok(Pose::Frame(at, rotation))) => {
                parts.extend(self.is_placed().then(|| place(at)));
                is_flawed = rotation.is_err();
                parts.push(match rotation {
                    Ok(rotation) => format::angles(*rotation),
                    Err(flaw) => format!("no rotation: {flaw}"),
                });
                // The unit of angles is a guess, so a wrong one must be seen.
                match self
                    .format
                    .orientation()
                    .and_then(Orientation::is_in_degrees)
                {
                    Some(true) => parts.push("read as degrees".to_owned()),
                    Some(false) => parts.push("read as radians".to_owned()),
                    None => {}
                }
            }
            Some(Ok(Pose::Skeleton(it))) => parts.push(format!(
                "{} of {} joints",
                it.joints.len(),
                Skeleton::JOINT_COUNT
            )),
        }
        parts.extend(self.staleness.clone());
        if let Some(trail) = self.trails.first().filter(|it| it.flawed > 0) {
            parts.push(format!(
                "{} in the span had no rotation",
                counted(trail.flawed, "pose")
            ));
        }
        (parts.join(" · "), is_flawed)
    }

    /// A rotation that has no position is drawn at the origin.
    fn is_placed(&self) -> bool {
        !self.format.position_places().is_empty()
    }

    fn paint_axes(&self, ui: &Ui, canvas: &Canvas, origin: DVec3, rotation: DQuat, length: f64) {
        let matrix = DMat3::from_quat(rotation);
        let mut axes = [0, 1, 2];
        let nearness = |axis: &usize| matrix.col(*axis).dot(canvas.projection.towards_viewer());
        axes.sort_by(|a, b| nearness(a).total_cmp(&nearness(b)));
        for axis in axes {
            let colour = self.faded(axis_colours(ui)[axis]);
            let tip = origin + matrix.col(axis) * length;
            canvas.paint_segment([origin, tip], (2.5, colour));
            let along = canvas.screen(tip) - canvas.screen(origin);
            let beyond = if along.length() > 4.0 {
                along.normalized()
            } else {
                vec2(-0.9, 0.9)
            };
            canvas.chart.painter.text(
                canvas.screen(tip) + 8.0 * beyond,
                Align2::CENTER_CENTER,
                AXIS_NAMES[axis].to_lowercase(),
                TextStyle::Small.resolve(ui.style()),
                colour,
            );
        }
    }

    fn faded(&self, colour: Color32) -> Color32 {
        match self.staleness {
            Some(_) => colour.gamma_multiply(STALE_OPACITY),
            None => colour,
        }
    }
}

/// The joints of the left side are rings.
fn paint_skeleton(canvas: &Canvas, skeleton: &Skeleton, colour: Color32) {
    let painter = &canvas.chart.painter;
    for bone in skeleton.bones() {
        canvas.paint_segment(bone, (2.0, colour));
    }
    for (name, joint) in &skeleton.joints {
        if name.ends_with('L') {
            painter.circle_stroke(canvas.screen(*joint), 3.0, (1.2, colour));
        } else {
            painter.circle_filled(canvas.screen(*joint), 3.0, colour);
        }
    }
}
