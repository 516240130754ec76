//! Writes a graph as Graphviz DOT, with an HTML-like table for each box.

use crate::graph::Graph;
use crate::layout::{Face, Form, Source, Tile, Way, lay_out};
use crate::svg::escape;

pub(crate) fn write(graph: &Graph, title: &str) -> String {
    let heading: Vec<String> = [title.into()].into_iter().chain(graph.caption()).collect();
    let heading: Vec<String> = heading.iter().map(|line| html(line)).collect();
    let mut out = format!(
        "digraph heap {{\n  graph [label=<{} >, labelloc=t, fontname=monospace, ordering=out];\n  \
         node [shape=plain, fontname=monospace, fontsize=11];\n  edge [arrowsize=0.7];\n",
        heading.join("<br/>")
    );
    // Graphviz finds its own coordinates, but the tiles and the roles of links are ours.
    for layout in lay_out(&[graph]) {
        for (index, face) in layout.faces.iter().enumerate() {
            out += &format!("  n{index} [label=<{}>];\n", table(graph, index, face));
        }
        for (index, label) in layout.labels.iter().enumerate() {
            out += &format!("  r{index} [label=<{} >];\n", html(&label.text));
        }
        let mut wires: Vec<_> = layout.wires.iter().collect();
        wires.sort_by_key(|wire| wire.source);
        for wire in wires {
            let (tail, link) = match wire.source {
                Source::Cell { node, cell } => {
                    // From its row, a wire to the parent would have to go round the box.
                    let port =
                        if wire.way == Way::Return { String::new() } else { format!(":c{cell}") };
                    (format!("n{node}{port}"), graph.nodes[node].cells[cell].link())
                }
                Source::Label(index) => (format!("r{index}"), Some(&layout.labels[index].link)),
            };
            let target = &graph.nodes[wire.to];
            let cells = link.and_then(|link| target.cells_at(link));
            let face = &layout.faces[wire.to];
            let shown = cells.and_then(|mut cells| cells.find(|&cell| face.tile(cell).is_some()));
            let port = shown.map(|cell| format!(":c{cell}")).unwrap_or_default();
            let style = match wire.way {
                _ if target.freed => " [color=\"#b0488a\", style=dashed, penwidth=2]",
                _ if wire.source.cell(graph).is_some_and(|cell| cell.culprit) => {
                    " [color=\"#c84e00\", penwidth=2.6, constraint=false, class=culprit]"
                }
                Way::Return | Way::Back => " [color=gray60, constraint=false]",
                _ => "",
            };
            out += &format!("  {tail} -> n{}{port}{style};\n", wire.to);
        }
    }
    out + "}\n"
}

/// Graphviz expands backslash sequences even in HTML-like labels.
fn html(text: &str) -> String {
    escape(text).replace('\\', "\\\\")
}

fn table(graph: &Graph, index: usize, face: &Face) -> String {
    let lines: Vec<&[Tile]> = face.tiles.chunk_by(|a, b| a.rect.y == b.rect.y).collect();
    let columns = lines.iter().map(|line| line.len()).max().unwrap_or(1);
    let badge = if face.badge.is_empty() { String::new() } else { format!(" ({})", face.badge) };
    let fill = if graph.nodes[index].folded { "#e4e0f5" } else { "gray92" };
    let mut out = format!(
        "<table border=\"0\" cellborder=\"1\" cellspacing=\"0\" cellpadding=\"3\"><tr>\
         <td colspan=\"{columns}\" bgcolor=\"{fill}\">{}{badge}</td></tr>",
        html(&graph.nodes[index].title)
    );
    for line in lines {
        out += "<tr>";
        for tile in line {
            let port = tile.cell.map(|cell| format!(" port=\"c{cell}\"")).unwrap_or_default();
            let (span, between) =
                if tile.form == Form::Row { (columns, " ") } else { (1, "<br/>") };
            let (label, text) = (html(&tile.label), html(&tile.text));
            let is_blamed = tile.cell.is_some_and(|cell| graph.nodes[index].cells[cell].culprit);
            let fill = if is_blamed { " bgcolor=\"#fde0cc\"" } else { "" };
            out += &format!("<td{port}{fill} colspan=\"{span}\">{label}{between}{text}</td>");
        }
        out += "</tr>";
    }
    out + "</table>"
}
