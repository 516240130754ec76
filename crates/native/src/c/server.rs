//! How the test program for C is started.

use std::path::PathBuf;

use crate::process::Launch;

/// Reports are symbolised here, once. Leaks are the contract's to judge.
const SANITIZER_OPTIONS: [(&str, &str); 2] = [
    (
        "ASAN_OPTIONS",
        "abort_on_error=1:symbolize=0:color=never:detect_leaks=0:detect_stack_use_after_return=0:allocator_may_return_null=1:verify_asan_link_order=0:detect_odr_violation=0:log_path=stderr",
    ),
    (
        "UBSAN_OPTIONS",
        "abort_on_error=1:symbolize=0:color=never:print_stacktrace=1:log_path=stderr",
    ),
];

/// Our options for the sanitizers, after those of the shape file or else of the environment.
pub fn sanitizer_options(env: &[(String, String)]) -> [(&'static str, String); 2] {
    SANITIZER_OPTIONS.map(|(name, ours)| {
        let declared = env.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone());
        let theirs = declared.or_else(|| std::env::var(name).ok()).unwrap_or_default();
        (name, format!("{theirs}:{ours}"))
    })
}

/// `globals` are the user's writable variables: each an offset from `hw_heap`, and a size.
pub fn launch(executable: PathBuf, globals: &[(u64, u64)], env: &[(String, String)]) -> Launch {
    let mut setup = vec![globals.len() as u64];
    setup.extend(globals.iter().flat_map(|&(offset, size)| [offset, size]));
    let ours = sanitizer_options(env).into_iter().chain([("LD_BIND_NOW", "1".into())]);
    let env = env.iter().cloned().chain(ours.map(|(name, value)| (name.into(), value))).collect();
    Launch { executable, env, setup, ..Launch::default() }
}
