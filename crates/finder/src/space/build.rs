//! Makes the cells of a space, and the quotas that the structure of the model sets on them.

use std::collections::BTreeMap;

use heapwright_ocl::{
    Association, AssociationId, Demand, Link, Model, ObjectId, Objects, Type, Value,
};

use super::{CellId, Key, Label, Literal, MAX_CELLS, Meaning, Quota, RowId, Space};
use crate::domains::{Domains, holds_object};
use crate::goal::Goal;
use crate::roster::Roster;

/// It would have more than [`MAX_CELLS`].
pub struct TooLarge;

impl<'a> Space<'a> {
    pub fn new(
        model: &Model,
        domains: &'a Domains,
        goal: &Goal,
        counts: &[u32],
    ) -> Result<Self, TooLarge> {
        let (keys, meanings, cells, rows, quotas, attributes, seats, links, values, reads) =
            Default::default();
        let roster = Roster::new(model, counts);
        let mut space = Space {
            roster,
            domains,
            keys,
            meanings,
            cells,
            rows,
            quotas,
            attributes,
            seats,
            links,
            values,
            reads,
        };
        for (id, association) in
            model.associations.iter().enumerate().filter(|(_, own)| own.is_stored())
        {
            let cells = space.add_links(model, id)?;
            for end in 0..association.ends.len() {
                space.add_seats(model, goal, (id, end), &cells)?;
            }
        }
        space.add_attributes(model)?;
        space.values = vec![None.into(); space.keys.len()];
        Ok(space)
    }

    /// Whether quotas say all that the multiplicity of this end does.
    pub fn has_quotas_for(association: &Association, end: usize) -> bool {
        association.ends.len() == 2
            && is_simple(association)
            && association.ends[end].multiplicity.0.len() == 1
    }

    fn cell(&mut self, key: Key, meaning: Meaning) -> Result<CellId, TooLarge> {
        if self.keys.len() == MAX_CELLS {
            return Err(TooLarge);
        }
        self.cells.insert(key.clone(), self.keys.len() as CellId);
        self.keys.push(key);
        self.meanings.push(meaning);
        Ok(self.keys.len() as CellId - 1)
    }

    fn row(&mut self, cells: Vec<CellId>) -> RowId {
        self.rows.push(cells);
        self.rows.len() as RowId - 1
    }

    fn quota(&mut self, cells: &[CellId], least: usize, most: usize) {
        if least > 0 || most < cells.len() {
            self.quotas.push(Quota {
                literals: cells.iter().map(|&cell| (cell, true)).collect(),
                least,
                most,
            });
        }
    }

    fn never_all(&mut self, literals: &[Literal]) {
        self.quotas.push(Quota { literals: literals.to_vec(), least: 0, most: literals.len() - 1 });
    }

    fn one_of(&mut self, cells: Vec<CellId>) -> RowId {
        self.quota(&cells, 1, 1);
        self.row(cells)
    }

    fn add_attributes(&mut self, model: &Model) -> Result<(), TooLarge> {
        let domains = self.domains;
        for (object, class) in (0..).zip(self.roster.classes.clone()) {
            for (_, id) in model.stored(class).filter(|&(_, id)| domains.varied[id]) {
                let mut cells = Vec::new();
                for (value, number) in domains.attributes[id].iter().zip(0..) {
                    let key = (Label::Value(id as u32, Some(number)), [object][..].into());
                    cells.push(self.cell(key, Meaning::Value(value.clone()))?);
                }
                if let ty @ Type::Class(class) = &model.attributes[id].ty
                    && holds_object(model, ty)
                {
                    for target in Vec::from_iter(self.roster.of(model, *class)) {
                        let key = (Label::Value(id as u32, None), [object, target][..].into());
                        cells.push(self.cell(key, Meaning::Value(Value::Object(target)))?);
                    }
                }
                let row = self.one_of(cells);
                self.attributes.insert((object, id), row);
            }
        }
        Ok(())
    }

    /// An association class has a cell for each of its objects and each link that it may be.
    fn add_links(&mut self, model: &Model, id: AssociationId) -> Result<Vec<CellId>, TooLarge> {
        let (association, qualifiers) = (&model.associations[id], &self.domains.qualifiers[id]);
        let owners = association
            .class
            .map_or(vec![None], |class| self.roster.ranges[class].clone().map(Some).collect());
        let mut tuples = vec![Objects::new()];
        for end in &association.ends {
            let objects = Vec::from_iter(self.roster.of(model, end.class));
            if tuples.len() * objects.len() > MAX_CELLS {
                return Err(TooLarge);
            }
            tuples = tuples
                .iter()
                .flat_map(|start| {
                    objects.iter().map(|&last| start.iter().copied().chain([last]).collect())
                })
                .collect();
        }
        let (mut all, mut of_owner) = (Vec::new(), vec![Vec::new(); owners.len()]);
        for (ends, (qualifiers, number)) in
            tuples.iter().flat_map(|ends| qualifiers.iter().zip(0..).map(move |own| (ends, own)))
        {
            let first = all.len();
            for (at, &object) in owners
                .iter()
                .enumerate()
                .filter(|(_, owner)| owner.is_none_or(|own| !ends.contains(&own)))
            {
                let key =
                    (Label::Link(id as u32, number), ends.iter().copied().chain(object).collect());
                let link = Link {
                    association: id,
                    ends: ends.clone(),
                    qualifiers: qualifiers.clone(),
                    object,
                };
                let cell = self.cell(key, Meaning::Link(link))?;
                all.push(cell);
                of_owner[at].push(cell);
            }
            self.quota(&all[first..], 0, 1);
        }
        for (owner, cells) in owners.into_iter().zip(of_owner) {
            if let Some(owner) = owner {
                let row = self.one_of(cells);
                self.links.insert(owner, row);
            }
        }
        Ok(all)
    }

    fn add_seats(
        &mut self,
        model: &Model,
        goal: &Goal,
        (id, end): (AssociationId, usize),
        cells: &[CellId],
    ) -> Result<(), TooLarge> {
        let association = &model.associations[id];
        let objects = self.roster.of(model, association.ends[end].class);
        let mut seats = BTreeMap::<ObjectId, Vec<CellId>>::from_iter(
            objects.map(|object| (object, Vec::new())),
        );
        let mut across = BTreeMap::<Objects, Vec<CellId>>::new();
        for &cell in cells {
            let mut ends = Objects::from(&self.keys[cell as usize].1[..association.ends.len()]);
            seats.entry(ends.remove(end)).or_default().push(cell);
            if ends.len() > 1 {
                across.entry(ends).or_default().push(cell);
            }
        }
        let allowed = |end: usize| {
            let own = &association.ends[end].multiplicity;
            (is_simple(association) && goal.holds(model, Demand::Multiplicity(id, end)))
                .then(|| (own.least(), own.most()))
        };
        if let Some((least, most)) = allowed(end) {
            across.values().for_each(|cells| self.quota(cells, least, most));
        }
        let allowed = allowed(association.opposite(end)).filter(|_| association.ends.len() == 2);
        let holders = goal.sight.iter().flat_map(|sight| &sight.holders);
        let singles = Vec::from_iter(
            holders
                .filter(|own| own.is_single && (own.step.association, own.step.from) == (id, end)),
        );
        for (object, cells) in seats {
            allowed.into_iter().for_each(|(least, most)| self.quota(&cells, least, most));
            if singles
                .iter()
                .any(|holder| model.is_a(self.roster.classes[object as usize], holder.class))
            {
                self.quota(&cells, 0, 1);
            }
            let order =
                association.is_ordered_from(end).then(|| self.add_order(&cells)).transpose()?;
            let row = self.row(cells);
            self.seats.insert((id, end, object), (row, order));
        }
        Ok(())
    }

    /// Of two links that are both there, just one comes first. The solver keeps out cycles.
    fn add_order(&mut self, links: &[CellId]) -> Result<RowId, TooLarge> {
        let mut all = Vec::new();
        for (at, &a) in links.iter().enumerate() {
            for &b in &links[at + 1..] {
                let (forward, backward) = (self.before(a, b)?, self.before(b, a)?);
                self.never_all(&[(a, true), (b, true), (forward, false), (backward, false)]);
                self.never_all(&[(forward, true), (backward, true)]);
                all.extend([forward, backward]);
            }
        }
        Ok(self.row(all))
    }

    fn before(&mut self, a: CellId, b: CellId) -> Result<CellId, TooLarge> {
        let [(Label::Link(id, first), early), (Label::Link(_, second), late)] =
            [a, b].map(|link| &self.keys[link as usize])
        else {
            return Err(TooLarge);
        };
        let key =
            (Label::Before(*id, *first, *second), early.iter().chain(late).copied().collect());
        if let Some(&known) = self.cells.get(&key) {
            return Ok(known);
        }
        let cell = self.cell(key, Meaning::Before(a, b))?;
        [a, b].into_iter().for_each(|link| self.never_all(&[(cell, true), (link, false)]));
        Ok(cell)
    }
}

/// Its multiplicities count its own cells.
fn is_simple(association: &Association) -> bool {
    association.is_stored()
        && association.includes.is_empty()
        && association.ends.iter().all(|end| end.qualifiers.is_empty())
}
