//! `heapwright merge`.

use std::io::Read;
use std::path::{Path, PathBuf};

use heapwright_report::{Part, checksum, file_stem};
use serde_json::Value;

use crate::args::Running;
use crate::failure::Failure;
use crate::session::Session;
use crate::shards::REPORT;

const MAX_BYTES: u64 = 1 << 28;

#[derive(clap::Args)]
pub struct Args {
    /// The folder that the shards' --out named, or each one's report.json
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    running: Running,
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let session = Session::start(&args.running, false);
    let files =
        args.reports.iter().map(|path| files(path)).collect::<Result<Vec<_>, _>>()?.concat();
    let mut parts = files
        .iter()
        .map(|path| Ok((path.display().to_string(), read(path)?)))
        .collect::<Result<Vec<_>, Failure>>()?;
    let help =
        "name the report of each shard of one run once; one that was killed must be run again";
    let mut report =
        heapwright_report::merge(&mut parts).map_err(|why| Failure::usage(why, help))?;
    if report.command == "verify" {
        heapwright_verify::merge_proofs(
            &mut report,
            &Vec::from_iter(parts.iter().map(|(_, part)| &part.report)),
        );
    }
    let all = std::mem::take(&mut report.coverage);
    let is_several = all.len() > 1;
    for coverage in all {
        let (subject, out) = (coverage.subject.clone(), &args.running.out);
        let stem =
            file_stem(&Path::new(&subject).file_stem().unwrap_or_default().to_string_lossy());
        report.cover(
            &subject,
            Ok(coverage),
            &if is_several { out.join(stem) } else { out.clone() },
        );
    }
    session.finish(&report)
}

fn files(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    let Ok(entries) = path.read_dir() else { return Ok(vec![path.into()]) };
    let inside = entries.flatten().map(|entry| entry.path().join(REPORT));
    let all = Vec::from_iter(inside.chain([path.join(REPORT)]).filter(|path| path.is_file()));
    match all.is_empty() {
        true => Err(Failure::usage(
            format!("{} has no report of a shard", path.display()),
            "name the folder that the shards' --out named",
        )),
        false => Ok(all),
    }
}

fn read(path: &Path) -> Result<Part, Failure> {
    let refuse = |why: String| {
        Failure::usage(
            format!("{}: {why}", path.display()),
            "a shard leaves its report in OUT/shard-K-of-N/report.json; run that shard again",
        )
    };
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes));
    read.map_err(|cause| refuse(format!("it cannot be read: {cause}")))?;
    let text = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
    let mut report: Value = serde_json::from_slice(text)
        .map_err(|cause| refuse(format!("it is cut short, or is not JSON: {cause}")))?;
    let mut stored = report
        .get_mut("merge")
        .map(Value::take)
        .ok_or_else(|| refuse("it is not the report of a shard".into()))?;
    let part = stored.get_mut("part").map(Value::take).unwrap_or_default();
    if stored["checksum"].as_str().and_then(|sum| sum.parse().ok()) != Some(checksum(&part)) {
        return Err(refuse("it is damaged, or was edited".into()));
    }
    serde_json::from_value(part)
        .map_err(|cause| refuse(format!("it is from a later release: {cause}")))
}
