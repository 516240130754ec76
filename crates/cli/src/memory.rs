//! How much memory a search may take.

use clap::value_parser;
use rustix::process::{Resource, getrlimit};

const MEBIBYTES: u64 = 2048;

#[derive(clap::Args)]
pub struct Memory {
    /// Give up once the search takes this much, with the verdict `inconclusive` [default: 2048]
    #[arg(long, value_name = "MIB", value_parser = value_parser!(u64).range(1..=1 << 30))]
    memory: Option<u64>,
}

impl Memory {
    /// Tables double as they grow, so the default keeps well inside a limit on the process.
    pub fn bytes(&self) -> u64 {
        if let Some(mebibytes) = self.memory {
            return mebibytes << 20;
        }
        let allowed =
            [Resource::As, Resource::Data].map(|of| getrlimit(of).current.unwrap_or(u64::MAX));
        let group = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok();
        let group = group.and_then(|text| text.trim().parse().ok());
        let least = allowed.into_iter().chain(group).min().unwrap_or(u64::MAX);
        (MEBIBYTES << 20).min(least / 4)
    }
}
