//! Asks a JVM for the text that a method gives of each instance.

use heapwright_heap::{Budget, Instance};
use heapwright_jvm::JavaProgram;
use heapwright_shape::Spec;
use heapwright_shape::ir::{MethodKind, PureId};

use super::aftermath::pure_text;
use crate::build::{Harness, Recipe, Sanitize};
use crate::error::Error;
use crate::protocol::{Mode, Request};
use crate::server::{Limits, Server};

pub struct Printer<'a> {
    /// One of the spec's `pure` functions. It returns a string.
    function: PureId,
    has_receiver: bool,
    server: Server,
    request: Request<'a>,
    budget: &'a Budget,
}

impl<'a> Printer<'a> {
    pub fn start(
        program: &JavaProgram,
        spec: &'a Spec,
        function: PureId,
        budget: &'a Budget,
    ) -> Result<Self, Error> {
        let recipe = Recipe { program: program.into(), spec, ops: &[], jobs: 1 };
        let (_, server) = Harness::build(recipe, &Sanitize::default(), Limits::default(), budget)?;
        let method = spec.pure[function].method.as_ref();
        let has_receiver = method.is_some_and(|method| method.kind == MethodKind::Instance);
        let request = Request::new(&spec.schema.types);
        Ok(Printer { function, has_receiver, server, request, budget })
    }

    /// A null receiver or result is `null`. After an error, which says what the method did, there is
    /// no more text.
    pub fn text(&mut self, instance: &Instance) -> Result<String, String> {
        if self.has_receiver && instance.args.first() == Some(&0) {
            return Ok("null".into());
        }
        self.request.begin(Mode::Pure, self.function, &[]);
        self.request.add(instance);
        let reply = self.server.ask(&mut self.request, self.budget);
        pure_text(&reply.map_err(|_| "it ends the JVM")?)
    }
}
