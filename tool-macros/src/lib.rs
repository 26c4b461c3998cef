//! The macros behind `tool-core`.
