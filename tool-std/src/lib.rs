//! File, shell and fetch tools for language models.
