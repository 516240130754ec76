//! Builds the tables of one size by walking the root, and gives the blocks that they hold.

use std::ops::ControlFlow;
use std::sync::Arc;

use heapwright_shape::Span;
use num_bigint::BigUint;

use super::{Demands, Product, Tables};
use crate::block::{Block, Contents};
use crate::cursor::Catalogue;
use crate::walk::{Abort, Env, Machine, Stop};

/// Paths through the root are kept while they have no more objects than this, and else are walked
/// again when they are wanted.
const MAX_KEPT: usize = 1 << 18;
/// The steps that building may take, which last some seconds.
const MAX_STEPS: u64 = 1 << 28;

pub struct Tabled {
    pub count: BigUint,
    tables: Tables,
    catalogue: Arc<Catalogue>,
    products: Option<Vec<Arc<Product>>>,
}

impl Tabled {
    /// Walks the whole root once, which builds every state that it needs and raises every demand.
    pub fn build(env: &Env, args: usize, span: Span, demands: Demands) -> Result<Tabled, Abort> {
        let (mut tables, mut count) = (Tables::new(demands), BigUint::ZERO);
        let (mut products, mut paths, mut weight) = (Some(Vec::new()), 0, 0);
        let (mut machine, mut start) = (Machine::root(env), None);
        let walked = env.meter.allowing(MAX_STEPS, || {
            while let Some(product) = next_product(&mut machine, args, &mut tables)? {
                count += &product.count;
                paths += 1;
                // What the first path cost went into states, which are built by now.
                let start = *start.get_or_insert(env.meter.steps());
                if tables.rival.wins(env, paths, &count, start)? {
                    return Err(Abort::Untabled("this looks at most of what its calls own", span));
                }
                weight += 4 + product.root.objects.len() + product.keys.len() / 4;
                match &mut products {
                    Some(kept) if weight <= MAX_KEPT => kept.push(Arc::new(product)),
                    _ => products = None,
                }
            }
            Ok(())
        });
        walked.map_err(|abort| match abort {
            Abort::Spent => Abort::Untabled("its tables take too long to build", span),
            other => other,
        })?;
        tables.check_separate(env.types())?;
        let catalogue = Arc::new(Catalogue::new(tables.groups.clone()));
        Ok(Tabled { count, tables, catalogue, products })
    }

    pub fn blocks(
        &mut self,
        env: &Env,
        args: usize,
        each: &mut dyn FnMut(Block) -> ControlFlow<()>,
    ) -> Result<(), Abort> {
        let mut give = |product| each(Block::of(Contents::Many(product, self.catalogue.clone())));
        if let Some(products) = &self.products {
            let _ = products.iter().cloned().try_for_each(give);
            return Ok(());
        }
        let mut machine = Machine::root(env);
        while let Some(product) = next_product(&mut machine, args, &mut self.tables)? {
            if give(Arc::new(product)).is_break() {
                break;
            }
        }
        Ok(())
    }
}

fn next_product(
    machine: &mut Machine,
    args: usize,
    tables: &mut Tables,
) -> Result<Option<Product>, Abort> {
    while machine.next(Some(tables))? {
        match machine.product(args, tables) {
            Ok(product) => return Ok(Some(product)),
            Err(Stop::Abort(abort)) => return Err(*abort),
            Err(Stop::Fail) => {}
        }
    }
    Ok(None)
}
