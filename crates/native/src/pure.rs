//! Runs `pure` functions in the test program.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use heapwright_c::CProgram;
use heapwright_heap::{Budget, Instance, address};
use heapwright_shape::ir::PureId;
use heapwright_shape::{PureFunctions, Spec};

use crate::build::{Harness, Recipe, Sanitize};
use crate::error::Error;
use crate::protocol::{Mode, Request};
use crate::server::{Limits, Server, Silence};

pub struct NativePure<'a> {
    spec: &'a Spec,
    /// There is none if the file declares nothing `pure`.
    harness: Option<Arc<Harness>>,
    limits: Limits,
    budget: Budget,
    server: Mutex<Option<Server>>,
}

impl<'a> NativePure<'a> {
    /// Builds a program for the `pure` functions alone, if there are any.
    pub fn build(
        program: &CProgram,
        spec: &'a Spec,
        jobs: usize,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let program = program.into();
        let (recipe, limits) = (Recipe { program, spec, ops: &[], jobs }, Limits::default());
        let built = (!spec.pure_calls().is_empty())
            .then(|| Harness::build(recipe, &Sanitize::Available, limits, budget));
        let (harness, server) = built.transpose()?.unzip();
        Ok(NativePure {
            spec,
            harness: harness.map(Arc::new),
            limits,
            budget: budget.clone(),
            server: server.into(),
        })
    }

    pub(crate) fn of(
        harness: Arc<Harness>,
        spec: &'a Spec,
        limits: Limits,
        budget: &Budget,
    ) -> Self {
        NativePure {
            spec,
            harness: Some(harness),
            limits,
            budget: budget.clone(),
            server: None.into(),
        }
    }
}

impl PureFunctions for NativePure<'_> {
    fn call(&self, function: PureId, input: &Instance) -> Result<i128, String> {
        let mut slot = self.server.lock().unwrap_or_else(PoisonError::into_inner);
        let started = || Server::start(self.harness.as_ref()?, self.limits, &self.budget).ok();
        let mut server = slot.take().or_else(started).ok_or("the test program does not start")?;
        let mut request = Request::new(&self.spec.schema.types);
        request.begin(Mode::Pure, function, &[]);
        request.add(input);
        // A JVM keeps its own watch on the time.
        let is_java = self.spec.schema.types.is_java();
        let soon = self.budget.until(Instant::now() + 2 * self.limits.case_time);
        let reply = server.ask(&mut request, if is_java { &self.budget } else { &soon });
        let reply = reply.map_err(|silence| match silence {
            Silence::Halted => "it does not return",
            Silence::Died => "it crashes",
        })?;
        *slot = Some(server);
        if is_java {
            return crate::java::pure_result(&reply, input);
        }
        let result = reply.result.unwrap_or(0);
        if result == 0 || self.spec.schema.types.pointee(self.spec.pure[function].result).is_none()
        {
            return Ok(result);
        }
        let mut objects = reply.dump.iter().zip(&input.heap.objects).enumerate();
        let inside = objects.find_map(|(index, (&start, object))| {
            let offset = (result as u64).wrapping_sub(start);
            (offset < object.size.max(1).into()).then(|| address::of(index) + offset)
        });
        inside
            .map(i128::from)
            .ok_or_else(|| "it returns a pointer to memory outside its input".into())
    }
}
