//! The graph as files for other programs. Names are the user's text, and are escaped.

use eframe::egui::{Pos2, Rect};
use mads_core::text::{self, printable};

use super::layout::Layout;
use super::{Graph, Link, Origin};
use crate::gui::kit::format;

/// Graphviz text. `notes` has a line for each node.
pub fn dot(graph: &Graph, notes: &[String]) -> String {
    let escaped = |text: &str| {
        printable(text)
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
    };
    let mut out =
        String::from("digraph mads {\n  rankdir=LR;\n  node [fontname=\"sans-serif\"];\n");
    if !graph.catch_alls.is_empty() {
        out += &format!("  label=\"{}\";\n", escaped(&caption(graph)));
    }
    for (index, (node, note)) in graph.nodes.iter().zip(notes).enumerate() {
        let shape = match node.origin() {
            None => "box",
            Some(Origin::Missing) => "ellipse, style=dashed",
            Some(_) => "ellipse",
        };
        let note = if note.is_empty() {
            String::new()
        } else {
            format!("\\n{}", escaped(note))
        };
        out += &format!(
            "  n{index} [shape={shape}, label=\"{}{note}\"];\n",
            escaped(&node.name)
        );
    }
    for edge in &graph.edges {
        let style = if edge.link == Link::Accidental {
            " [style=dashed, label=\"by prefix\"]"
        } else {
            ""
        };
        out += &format!("  n{} -> n{}{style};\n", edge.from, edge.to);
    }
    out + "}\n"
}

/// The drawing as it is laid out, in light colours.
pub fn svg(graph: &Graph, layout: &Layout, notes: &[String]) -> String {
    let frame = if layout.nodes.is_empty() {
        Rect::ZERO
    } else {
        layout.bounds()
    }
    .expand(36.0);
    let Pos2 { x, y } = frame.min;
    let width = frame.width();
    let height = frame.height();
    let mut out = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"{x:.0} {y:.0} {width:.0} {height:.0}\" font-family=\"sans-serif\" \
         font-size=\"13\">\n<marker id=\"tip\" viewBox=\"0 0 8 8\" refX=\"8\" refY=\"4\" \
         markerWidth=\"6\" markerHeight=\"6\" orient=\"auto\"><path d=\"M0 0 8 4 0 8z\" \
         fill=\"#626975\"/></marker>\n<rect x=\"{x:.0}\" y=\"{y:.0}\" width=\"{width:.0}\" \
         height=\"{height:.0}\" fill=\"white\"/>\n"
    );
    if !graph.catch_alls.is_empty() {
        out += &format!(
            "<text x=\"{:.0}\" y=\"{:.0}\" fill=\"#626975\">{}</text>\n",
            x + 36.0,
            y + 20.0,
            format::in_markup(&caption(graph))
        );
    }
    for (index, edge) in graph.edges.iter().enumerate() {
        let point = |point: Pos2| format!("{:.1} {:.1}", point.x, point.y);
        let curves = layout.curves(graph, index);
        let start = curves
            .first()
            .map(|curve| point(curve[0]))
            .unwrap_or_default();
        let rest: String = curves
            .iter()
            .map(|&[_, a, b, c]| format!("C{} {} {}", point(a), point(b), point(c)))
            .collect();
        let stroke = if edge.link == Link::Accidental {
            "stroke=\"#b87500\" stroke-dasharray=\"5 4\""
        } else {
            "stroke=\"#626975\""
        };
        out += &format!(
            "<path d=\"M{start}{rest}\" fill=\"none\" {stroke} stroke-width=\"1.3\" \
             marker-end=\"url(#tip)\"/>\n"
        );
    }
    for ((node, rect), note) in graph.nodes.iter().zip(&layout.nodes).zip(notes) {
        let (radius, fill): (u8, &str) = match node.origin() {
            None => (5, "#dce9f9"),
            Some(Origin::Missing) => (20, "none"),
            Some(_) => (20, "#f3f4f7"),
        };
        let Pos2 { x, y } = rect.min;
        let middle = rect.center();
        let baseline = middle.y + if note.is_empty() { 4.5 } else { -2.0 };
        out += &format!(
            "<g text-anchor=\"middle\"><title>{}</title><rect x=\"{x:.1}\" y=\"{y:.1}\" \
             width=\"{:.1}\" height=\"{:.1}\" rx=\"{radius}\" fill=\"{fill}\" \
             stroke=\"#9aa2ae\"/><text x=\"{:.1}\" y=\"{baseline:.1}\">{}</text><text x=\"{:.1}\" \
             y=\"{:.1}\" font-size=\"10\" fill=\"#626975\">{}</text></g>\n",
            format::in_markup(&node.name),
            rect.width(),
            rect.height(),
            middle.x,
            format::in_markup(&node.label()),
            middle.x,
            middle.y + 12.0,
            format::in_markup(note),
        );
    }
    out + "</svg>\n"
}

pub fn caption(graph: &Graph) -> String {
    format!(
        "Every topic also goes to {}.",
        text::list(&graph.catch_alls, 8)
    )
}

#[cfg(test)]
mod tests {
    use super::super::file::tests::graph;
    use super::*;

    #[test]
    fn names_stay_text() {
        let graph = graph("['<b>&']\npub_topic = \"a\\\"];\\n\\\\N\"\n", &[], "");
        let notes = [String::new(), "silent".to_owned()];
        let dot = dot(&graph, &notes);
        assert!(
            dot.contains(r#"label="a\"];\\u000a\\N\nsilent"];"#) && dot.contains("n0 -> n1;"),
            "{dot}"
        );
        let svg = svg(&graph, &Layout::automatic(&graph, 1.3), &notes);
        assert!(
            svg.contains(">&lt;b&gt;&amp;</text>") && !svg.contains("<b>"),
            "{svg}"
        );
    }
}
