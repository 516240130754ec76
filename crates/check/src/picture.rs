//! A picture of the few objects around a fault.

use heapwright_draw::graph::{Graph, Value};
use heapwright_draw::{Culprit, Scene};
use heapwright_dump::{Argument, Cut, Dump, Reach, Reader, Seed};

use crate::explain::paths::Field;

/// How many objects are drawn, and how many are read so that links out of the picture have names.
const DRAWN: usize = 12;
const READ: usize = 400;

/// What a picture is about.
#[derive(Clone)]
pub struct Focus {
    /// The most telling first.
    pub seeds: Vec<Seed>,
    pub object: Option<u64>,
    pub fields: Vec<Field>,
    /// The names of the members that the predicate reads.
    pub links: Vec<String>,
    pub label: String,
    pub title: String,
}

/// `total` is the number of objects in the structure.
pub fn draw(
    reader: &mut Reader,
    dump: &Dump,
    roots: &[Argument],
    focus: &Focus,
    total: u64,
) -> String {
    let cut = reader.cut_around(dump, roots, &focus.seeds, Reach::Nearest(READ));
    let field = |field: &Field| {
        let (object, offset) = locate(&cut, field.address())?;
        Some((object, offset * 8 + field.scalar.bit % 8))
    };
    let culprit = Culprit {
        object: focus.object.and_then(|address| Some(locate(&cut, address)?.0)),
        fields: focus.fields.iter().filter_map(field).collect(),
        label: focus.label.clone(),
    };
    let heap = &cut.instance.heap;
    let is_whole = heap.objects.len() <= DRAWN + cut.schema.symbols.len();
    // A root that is far away would only take up room.
    let shown = if is_whole { cut.roots.len() } else { 0 };
    let scene = Scene {
        schema: &cut.schema,
        heap,
        roots: &cut.roots[..shown],
        args: &cut.instance.args[..shown],
    };
    let mut graph = Graph::read(&scene, None, &culprit);
    rename(&mut graph, &cut, dump);
    drop_other_links(&mut graph, &focus.links);
    let mut near = graph.marked_objects();
    near.extend(focus.seeds.iter().filter_map(|seed| Some(locate(&cut, seed.address)?.0)));
    let mut graph = graph.around(&near, DRAWN);
    graph.omitted = graph.omitted.max((total as usize).saturating_sub(graph.nodes.len()));
    heapwright_draw::of_graph(&focus.title, &dump.name, &graph)
}

/// Objects get the names that the report gives them. Links show the last digits of an address.
fn rename(graph: &mut Graph, cut: &Cut, dump: &Dump) {
    for node in graph.nodes.iter_mut().filter(|node| !node.global) {
        let (address, noun) = (cut.addresses[node.object], cut.schema.types[node.ty].noun());
        (node.title, node.short) = match dump.memory().number(address) {
            Some(number) => (format!("{noun}#{number}"), format!("#{number}")),
            None => {
                let address = dump.memory().shown(address);
                (format!("{noun}@{address:#x}"), format!("…{:06x}", address & 0xff_ffff))
            }
        };
        node.leaked = false;
    }
}

/// An object may be in other structures too. Their links are written, and not drawn.
fn drop_other_links(graph: &mut Graph, links: &[String]) {
    let names: Vec<String> = graph.nodes.iter().map(|node| node.short.clone()).collect();
    for cell in graph.nodes.iter_mut().flat_map(|node| &mut node.cells) {
        let member = cell.name.rsplit('.').next().and_then(|last| last.split('[').next());
        let is_read =
            member.is_none_or(|name| name.is_empty() || links.iter().any(|link| link == name));
        if !is_read && !cell.culprit {
            cell.recursive = false;
            if let Value::Link(link) = &cell.value {
                cell.value = Value::Omitted(names[link.to].clone());
            }
        }
    }
}

/// The object of a cut that holds an address of the dump, and the offset in it.
fn locate(cut: &Cut, address: u64) -> Option<(usize, u64)> {
    let objects = cut.addresses.iter().zip(&cut.instance.heap.objects).enumerate();
    let mut offsets =
        objects.map(|(index, (start, object))| (index, address.wrapping_sub(*start), object.size));
    offsets
        .find(|&(_, offset, size)| offset < size.into())
        .map(|(index, offset, _)| (index, offset))
}
