//! Standard output as a stream of many items, of which pictures go to files.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use heapwright_report::{file_stem, write_file};

use crate::failure::Failure;
use crate::terminal;

const BUFFER_BYTES: usize = 1 << 16;
/// An item that comes this long after the last write is not held back.
const PATIENCE: Duration = Duration::from_millis(100);

pub struct Outlet<'a> {
    /// What the items are called.
    name: &'a str,
    folder: &'a Path,
    pub buffer: Vec<u8>,
    pub count: u64,
    due: Instant,
    /// False once the reader has gone.
    state: Result<bool, Failure>,
}

impl<'a> Outlet<'a> {
    pub fn new(name: &'a str, folder: &'a Path) -> Self {
        Outlet { name, folder, buffer: Vec::new(), count: 0, due: Instant::now(), state: Ok(true) }
    }

    pub fn push_text(&mut self, text: &str) -> ControlFlow<()> {
        self.buffer.extend(text.bytes());
        if self.buffer.len() >= BUFFER_BYTES
            || !self.buffer.is_empty() && Instant::now() >= self.due
        {
            self.flush();
        }
        if self.is_open() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    /// Saves what `draw` makes of a title, and prints the path.
    pub fn push_svg(&mut self, draw: impl FnOnce(&str) -> String) -> ControlFlow<()> {
        let picture = draw(&self.next_title());
        let path = self.folder.join(format!("{}-{}.svg", file_stem(self.name), self.count));
        match write_file(&path, picture.as_bytes()) {
            Ok(()) => self.push_text(&format!("{}\n", path.display())),
            Err(error) => self.fail(error.into()),
        }
    }

    /// Counts an item.
    pub fn next_title(&mut self) -> String {
        self.count += 1;
        format!("{} {}", self.name, self.count)
    }

    pub fn fail(&mut self, failure: Failure) -> ControlFlow<()> {
        self.flush();
        self.state = Err(failure);
        ControlFlow::Break(())
    }

    pub fn is_open(&self) -> bool {
        matches!(self.state, Ok(true))
    }

    fn flush(&mut self) {
        if self.is_open() {
            self.state = terminal::print(&self.buffer);
        }
        self.buffer.clear();
        self.due = Instant::now() + PATIENCE;
    }

    /// False if the reader went before the end.
    pub fn finish(mut self) -> Result<bool, Failure> {
        self.flush();
        self.state
    }
}
