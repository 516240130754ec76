//! Arrays of links in which element `i` skips along the list that element 0 makes.

use std::collections::BTreeMap;

use super::{LOOSE, Rules};
use crate::draft::{Check, Stage};
use crate::layout::{Index, Length, Role};
use crate::names;
use crate::skeleton::Site;

/// A node, and how many lanes pass through it.
type Tower = (u32, usize);

impl Rules<'_> {
    /// The field that stands for every element, given an edge that follows the first.
    fn lanes_of(&self, edge: usize) -> Option<usize> {
        let (first, part) = (self.skeleton.field_of(edge), self.skeleton.edges[edge].from);
        let Index::First(array) = first.member.index else { return None };
        self.skeleton.parts[part].fields.iter().position(|field| {
            field.array() == first.base.zip(Some(array))
                && field.member.scalar == first.member.scalar
        })
    }

    pub(super) fn find_lanes(&mut self, part: usize) {
        let edges = self.skeleton.edges_into(part);
        let has_lanes = edges.iter().any(|&edge| self.lanes_of(edge).is_some());
        if has_lanes && self.add_lanes(part, &edges).is_none() {
            self.draft.cost += LOOSE * self.skeleton.parts[part].rows.len() as i64;
        }
    }

    fn add_lanes(&mut self, part: usize, edges: &[usize]) -> Option<()> {
        let skeleton = self.skeleton;
        let &[entry, next] = edges else { return None };
        let (heads, lanes) = (self.lanes_of(entry)?, self.lanes_of(next)?);
        let (from, node) = (skeleton.edges[entry].from, &skeleton.parts[part]);
        if !skeleton.is_list(part)
            || node.target?.offset != 0
            || self.draft.bodies[part].anchor.is_some()
        {
            return None;
        }
        let (base, array) = skeleton.parts[from].fields[heads].array()?;
        let holder = &skeleton.parts[from].bases[base];
        let room = |&row: &u32| {
            Some(holder.layout.arrays[array].room(skeleton.example(row), skeleton.base(row, base)?))
        };
        let least = skeleton.parts[from].rows.iter().filter_map(room).min()?;
        let capacity = holder.layout.arrays[array].capacity;
        // The slack of a block may look like further lanes.
        let mut widths = capacity
            .into_iter()
            .chain((least.saturating_sub(3)..=least).rev().map(Length::Constant));
        let (width, towers) =
            widths.find_map(|width| Some((width, self.towers(entry, heads, lanes, width)?)))?;
        let (head_text, width) =
            (&skeleton.parts[from].fields[heads].text, holder.length_text(width));
        let (lane_text, tower) = (&node.fields[lanes].text, node.fields[lanes].array()?.1);
        let args = BTreeMap::from([
            (entry, format!("[{head_text} for i in 0..{width}]")),
            (next, format!("[{lane_text} for i in 0..lanes] + ahead[lanes..len(ahead)]")),
        ]);
        let ty = format!("seq<*{}>", names::of_type(skeleton.types(), node.target?.ty)?);
        let body = &mut self.draft.bodies[part];
        body.param("ahead", ty, args);
        body.scope.fresh("lanes");
        body.prelude.push("let lanes = len([next for next in ahead if next == n]);".into());
        body.settled[lanes] = true;
        let stored = &node.bases[0].layout.arrays[tower];
        if stored.capacity.is_none()
            || !matches!(stored.storage, crate::layout::Storage::Inline { .. })
        {
            body.prelude.push(format!("own n.{}[0..lanes];", stored.path));
            body.tower = Some(tower);
        }
        self.draft.bodies[from].settled[heads] = true;
        if capacity.is_none() {
            let path = holder.member_text(&holder.layout.arrays[array].path);
            self.draft.bodies[from].prelude.push(format!("own {path}[0..{width}];"));
        }
        self.check_lanes(part, lanes, &towers);
        Some(())
    }

    /// The height of each node, unless some lane is not a sublist of the one below.
    fn towers(
        &self,
        entry: usize,
        heads: usize,
        lanes: usize,
        width: Length,
    ) -> Option<Vec<Tower>> {
        let skeleton = self.skeleton;
        let from = &skeleton.parts[skeleton.edges[entry].from];
        let (base, mut towers) = (from.fields[heads].base?, Vec::new());
        for &row in &from.rows {
            let width = from.bases[base].layout.length(
                width,
                skeleton.example(row),
                skeleton.base(row, base)?,
            )?;
            let head = |index| skeleton.value(Site { row, index }, heads);
            let mut ahead: Vec<i128> = (0..width as u32).map(head).collect::<Option<_>>()?;
            for &row in self.subtrees.behind(entry, Site::of(row)) {
                let node = i128::from(skeleton.row(row).address);
                let height = ahead.iter().take_while(|&&next| next == node).count();
                for (index, next) in (0..).zip(&mut ahead[..height]) {
                    *next = skeleton.value(Site { row, index }, lanes)?;
                }
                towers.push((row, height));
            }
            if ahead.is_empty() || ahead.iter().any(|&next| next != 0) {
                return None;
            }
        }
        Some(towers)
    }

    fn check_lanes(&mut self, part: usize, lanes: usize, towers: &[Tower]) {
        let (skeleton, node) = (self.skeleton, &self.skeleton.parts[part]);
        let check = |name: &str, condition: String, loops: &[String]| Check {
            name: name.into(),
            condition,
            loops: loops.to_vec(),
            cases: towers.len(),
            unit: "node",
            is_on: true,
            ..Check::default()
        };
        let ends = check("lanes_end", "next == null".into(), &["next in ahead".into()]);
        self.add(part, Check { stage: Stage::End, ..ends }, &[]);
        self.add(
            part,
            check("nested_lanes", "ahead[i] == n".into(), &["i in 0..lanes".into()]),
            &[],
        );
        for field in self.open(part, |role| role == Role::Number) {
            let stores = |&less: &usize| {
                towers.iter().all(|&(row, height)| {
                    skeleton.value(Site::of(row), field) == Some(height as i128 - less as i128)
                })
            };
            if let Some(less) =
                [0, 1].into_iter().find(stores).filter(|_| node.fields[field].is_plain())
            {
                let condition =
                    format!("{} == lanes{}", node.fields[field].text, ["", " - 1"][less]);
                self.add_law(part, check(&self.word(part, field), condition, &[]), &[]);
                self.draft.bodies[part].settled[field] = true;
            }
        }
        let is_clear = |&(row, height): &Tower| {
            skeleton
                .sites_in(row, lanes)
                .skip(height)
                .all(|site| skeleton.value(site, lanes) == Some(0))
        };
        let capacity = node.fields[lanes]
            .array()
            .and_then(|(_, array)| node.bases[0].layout.arrays[array].used);
        if let (Some(Length::Constant(most)), None) = (capacity, self.draft.bodies[part].tower)
            && towers.iter().all(is_clear)
        {
            let condition = format!("{} == null", node.fields[lanes].text);
            self.add(part, check("unused_lanes", condition, &[format!("i in lanes..{most}")]), &[]);
        }
    }
}
