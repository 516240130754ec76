"""Each module has `figures(bench)`, which measures one command beside its peer."""
