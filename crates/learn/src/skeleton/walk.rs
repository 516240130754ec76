//! Makes the parts and edges of a plan, and walks the examples with them.

use heapwright_heap::TypeId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Base, Edge, Field, Move, Order, Part, Plan, Row, Site, Skeleton, TOP};
use crate::layout::Target;
use crate::names;
use crate::survey::Survey;

impl<'a> Skeleton<'a> {
    /// None if the examples do not allow one of the moves, or if one of them finds nothing.
    pub fn walk(survey: &'a Survey<'a>, plan: &Plan) -> Option<Skeleton<'a>> {
        let mut skeleton = Skeleton::of_roots(survey, plan.order);
        let mut entries = Vec::new();
        for &step in &plan.moves {
            match step {
                Move::Header(field) => skeleton.add_header(field)?,
                Move::Enter(field) => entries.push(skeleton.add_edge(TOP, field, plan)?),
                Move::Shared { entry, member } => skeleton.add_shared(entry, member)?,
                Move::Overlay { entry, member } => {
                    entries.push(skeleton.add_overlay(entry, member)?)
                }
                Move::Follow(..) => {}
            }
        }
        for edge in entries {
            let mut again = FxHashSet::default();
            (0..survey.examples.valid.len())
                .for_each(|top| skeleton.descend(top as u32, edge, &mut again));
        }
        skeleton.edges.iter().all(|edge| edge.entries > 0).then_some(skeleton)
    }

    fn of_roots(survey: &'a Survey<'a>, order: Order) -> Skeleton<'a> {
        let tops = 0..survey.examples.valid.len() as u32;
        let fields = survey.starts.iter().map(|start| Field {
            text: start.member.path.clone(),
            member: &start.member,
            base: None,
            is_header: false,
        });
        let top =
            Part { fields: fields.collect(), rows: tops.clone().collect(), ..Part::new(None) };
        let row = |example| Row { example, part: 0, address: 0, via: 0, caller: Site::of(example) };
        let owners = FxHashMap::with_capacity_and_hasher(survey.records, Default::default());
        let rows = tops.map(row).collect();
        Skeleton { survey, order, parts: vec![top], edges: Vec::new(), rows, owners }
    }

    fn add_header(&mut self, field: usize) -> Option<()> {
        let ty = self.header_type(field)?;
        let place =
            |&top: &u32| Some(self.value(Site::of(top), field)? as u64).filter(|&at| at != 0);
        let places = self.parts[TOP].rows.iter().map(place).collect::<Option<_>>()?;
        self.parts[TOP].fields[field].is_header = true;
        self.add_base(self.parts[TOP].fields[field].text.clone(), ty, places, None)
    }

    fn add_shared(&mut self, entry: usize, member: usize) -> Option<()> {
        let edge = *self.parts[TOP].edges.iter().find(|&&edge| self.edges[edge].field == entry)?;
        let part = &self.parts[self.edges[edge].to];
        let (node, link) = (part.target?, part.fields[member].member);
        let first = self.field_of(edge);
        if node.offset != 0 || !first.is_plain() {
            return None;
        }
        let place = |&top: &u32| {
            let first = self.value(Site::of(top), entry)?;
            self.example(top).read(first as u64, &link.scalar).map(|at| at as u64)
        };
        let places = self.parts[TOP].rows.iter().map(|top| place(top).unwrap_or(0)).collect();
        let text = if first.text.starts_with('*') {
            format!("({})", first.text)
        } else {
            first.text.clone()
        };
        let mut scope = names::Scope::default();
        self.survey.starts.iter().for_each(|start| _ = scope.fresh(&start.member.path));
        self.add_base(
            scope.fresh(&names::of_member(&link.path)),
            link.target()?.ty,
            places,
            Some(edge),
        )?;
        self.parts[TOP].bases.last_mut()?.definition = format!("{text}.{}", link.path);
        Some(())
    }

    fn add_base(
        &mut self,
        pointer: String,
        ty: TypeId,
        places: Vec<u64>,
        after: Option<usize>,
    ) -> Option<()> {
        for (top, &at) in (0..).zip(&places).filter(|(_, at)| **at != 0) {
            let fits = self.example(top).room(at) >= self.types()[ty].size;
            if !fits || self.owners.insert((top, at), top).is_some() {
                return None;
            }
        }
        let (text, layout) =
            (pointer.trim_start_matches('&').into(), self.survey.layouts.get(&ty)?);
        self.parts[TOP].add(Base {
            text,
            pointer,
            ty,
            layout,
            after,
            definition: String::new(),
            places,
        });
        Some(())
    }

    fn add_part(&mut self, target: Target, is_overlay: bool) -> Option<usize> {
        names::of_type(self.types(), target.ty)?;
        let (layout, ty) = (self.survey.layouts.get(&target.ty)?, target.ty);
        let mut part = Part { is_overlay, ..Part::new(Some(target)) };
        part.add(Base {
            text: "n".into(),
            pointer: "n".into(),
            ty,
            layout,
            after: None,
            definition: String::new(),
            places: vec![],
        });
        self.parts.push(part);
        Some(self.parts.len() - 1)
    }

    fn connect(&mut self, from: usize, field: usize, to: usize) -> usize {
        let joins = match (self.order, self.parts[from].target) {
            (Order::Along(ty, along), Some(node))
                if node.ty == ty && !self.parts[to].is_overlay =>
            {
                from == to && field == along
            }
            _ => from == to,
        };
        self.edges.push(Edge { from, field, to, joins, ends: Vec::new(), entries: 0 });
        self.parts[from].edges.push(self.edges.len() - 1);
        self.edges.len() - 1
    }

    fn add_edge(&mut self, from: usize, field: usize, plan: &Plan) -> Option<usize> {
        let target = self.parts[from].fields[field].member.target()?;
        if let Some(known) = self.parts.iter().position(|part| part.target == Some(target)) {
            return Some(self.connect(from, field, known));
        }
        let part = self.add_part(target, false)?;
        let edge = self.connect(from, field, part);
        for member in 0..self.parts[part].fields.len() {
            if plan.moves.contains(&Move::Follow(target.ty, member)) {
                self.add_edge(part, member, plan)?;
            }
        }
        Some(edge)
    }

    fn add_overlay(&mut self, entry: usize, member: usize) -> Option<usize> {
        let target = self.parts[TOP].fields[entry].member.target()?;
        let part = self.add_part(target, true)?;
        self.parts[part].fields.get(member).filter(|next| next.member.target() == Some(target))?;
        self.connect(part, member, part);
        Some(self.connect(TOP, entry, part))
    }

    /// Goes depth first, as the predicate will. `again` has the nodes that an overlay has met.
    fn descend(&mut self, top: u32, entry: usize, again: &mut FxHashSet<(u32, u64)>) {
        let sites = self.sites_in(top, self.edges[entry].field);
        let mut pending: Vec<(usize, Site)> = sites.rev().map(|site| (entry, site)).collect();
        while let Some((edge, caller)) = pending.pop() {
            let (row, to) = (self.rows.len() as u32, self.edges[edge].to);
            let is_new = |&at: &u64| match (self.parts[to].is_overlay, self.owners.get(&(top, at)))
            {
                (true, owner) => {
                    owner.is_some_and(|&owner| owner != top) && !again.contains(&(top, at))
                }
                (false, owner) => owner.is_none(),
            };
            let Some(address) = self.node_behind(edge, caller).filter(is_new) else {
                self.edges[edge].ends.push(caller);
                continue;
            };
            if self.parts[to].is_overlay {
                again.insert((top, address));
            } else {
                self.owners.insert((top, address), row);
            }
            self.rows.push(Row {
                example: top,
                part: to as u32,
                address,
                via: edge as u32,
                caller,
            });
            self.parts[to].rows.push(row);
            self.edges[edge].entries += 1;
            for &next in self.parts[to].edges.iter().rev() {
                pending.extend(
                    self.sites_in(row, self.edges[next].field).rev().map(|site| (next, site)),
                );
            }
        }
    }

    /// The record that an edge points to from a site, if one of the right type is there.
    pub fn node_behind(&self, edge: usize, site: Site) -> Option<u64> {
        let Target { ty, offset } = self.parts[self.edges[edge].to].target?;
        let at = self.value(site, self.edges[edge].field)? as u64;
        (self.example(site.row).element(self.types(), at)? == (ty, offset)).then(|| at - offset)
    }
}

impl<'a> Part<'a> {
    fn new(target: Option<Target>) -> Part<'a> {
        let (bases, fields, edges, rows) = Default::default();
        Part { target, is_overlay: false, bases, fields, edges, rows }
    }

    fn add(&mut self, base: Base<'a>) {
        let index = Some(self.bases.len());
        self.fields.extend(base.layout.members.iter().map(|member| Field {
            text: base.member_text(&member.path),
            member,
            base: index,
            is_header: false,
        }));
        self.bases.push(base);
    }
}
