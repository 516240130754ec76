//! One object as a box of cells, with its real name and with what is known of its pointers.

use heapwright_draw::Scene;
use heapwright_draw::graph::{Cell, Course, Hint, Leaves, Node, Value, quoted};
use heapwright_heap::address;
use heapwright_recognise::{Form, LinkId, Role, is_text};

use crate::survey::Survey;

pub struct Boxes<'a> {
    survey: &'a Survey,
    leaves: Leaves,
    /// How each field of a family is drawn, also where it is null.
    courses: Vec<Option<Course>>,
}

impl<'a> Boxes<'a> {
    pub fn new(survey: &'a Survey) -> Self {
        let mut courses = vec![None; survey.links().fields.len()];
        for family in survey.found.families.iter().rev() {
            let onward = if family.form == Form::List { Course::Beside } else { Course::Below };
            family.back.iter().for_each(|&field| courses[field as usize] = Some(Course::Back));
            family.forward.iter().for_each(|&field| courses[field as usize] = Some(onward));
        }
        Boxes { survey, leaves: Leaves::default(), courses }
    }

    /// Its links hold object numbers, and it has no name yet.
    pub fn read(&mut self, object: u32) -> Node {
        let (survey, links) = (self.survey, self.survey.links());
        let scene =
            Scene { schema: &survey.cut.schema, heap: survey.heap(), roots: &[], args: &[] };
        let mut node = Node::read(&scene, object as usize, &mut self.leaves);
        self.drop_overlaps(object, &mut node.cells);
        for cell in &mut node.cells {
            let bit = cell.bits.start as u32;
            let link = links.at(object, bit).filter(|_| cell.link().is_some());
            cell.changed = survey.differs(object, cell.bits.clone());
            if link.is_none() && cell.link().is_some() {
                cell.value = self.unlinked(object, cell);
            }
            let field = links.field_at(object, bit).filter(|_| cell.pointer);
            let usual = field.and_then(|field| self.courses[field as usize]);
            let hint = usual.map(|course| Hint { course, carries: false });
            cell.hint = link.map(|link| self.hint(link)).or(hint);
        }
        node.new = survey.is_new(object);
        node
    }

    /// Of the members of a union, one link stands for all that lie at its place.
    fn drop_overlaps(&self, object: u32, cells: &mut Vec<Cell>) {
        if cells.is_sorted_by(|a, b| a.bits.end <= b.bits.start) {
            return;
        }
        let (links, mut taken) = (self.survey.links(), rustc_hash::FxHashMap::default());
        for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| cell.link().is_some()) {
            let is_integer = u8::from(self.survey.types().pointee(cell.ty).is_none());
            let link = links.at(object, cell.bits.start as u32);
            let rank =
                (link.map_or(is_integer, |id| self.survey.misfit(cell.ty, &links[id])), index);
            let best = taken.entry(cell.bits.start / 64).or_insert(rank);
            *best = rank.min(*best);
        }
        let mut indices = 0..;
        cells.retain(|cell| {
            let (index, word) = (indices.next(), cell.bits.start / 64);
            let is_number = matches!(cell.value, Value::Wild(_))
                && self.survey.heap().bits(object as usize, cell.bits.start, 64) < 1 << 32;
            taken.get(&word).map_or(!is_number, |best| Some(best.1) == index)
        });
    }

    /// A pointer to something that has no box: mostly a string.
    fn unlinked(&self, object: u32, cell: &Cell) -> Value {
        let (survey, heap) = (self.survey, self.survey.heap());
        let width = (cell.bits.end - cell.bits.start) as u32;
        let word = heap.bits(object as usize, cell.bits.start, width) << (64 - width);
        match heap.locate(word & address::MASK) {
            Some((to, offset @ 0..)) if is_text(survey.types(), &heap.objects[to]) => {
                Value::Text(quoted(heap, to, offset as u64))
            }
            _ => Value::Omitted(cell.link().map(|l| survey.short(l.to as u32)).unwrap_or_default()),
        }
    }

    pub fn hint(&self, id: LinkId) -> Hint {
        let (survey, link) = (self.survey, self.survey.links()[id]);
        let carries = survey.forest.carries(survey.links(), id);
        let form = |object| survey.family(object).map(|family| family.form);
        let course = match (survey.found.roles[id as usize], self.courses[link.field as usize]) {
            (Role::Sentinel, Some(Course::Below)) => Course::Below,
            (Role::Sentinel, _) if !carries => Course::Named,
            (Role::Back, _) if !carries => Course::Back,
            (_, Some(course)) if course != Course::Back => course,
            _ if !carries => Course::Beside,
            // A list needs the room on its right, and a tree stands under its header.
            _ if form(link.from) == Some(Form::List) => Course::Below,
            _ if form(link.from).is_none()
                && form(link.to) > Some(Form::List)
                && survey.links().of(link.from).len() <= 2 =>
            {
                Course::Below
            }
            _ => Course::Beside,
        };
        Hint { course, carries }
    }
}
