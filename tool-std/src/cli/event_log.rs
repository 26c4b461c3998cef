//! `--events FILE`.
