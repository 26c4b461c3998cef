//! A map from paths to values, which processes can share through a file of JSON Lines.
//!
//! Changes are appended, and the last line for a path applies.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};

use cap_std::fs::{Dir, File, OpenOptions};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::fs::disk::{RootPath, os};

const TYPICAL_LINE_BYTES: usize = 160;

pub(super) struct Table<V> {
    /// Each value with the number of its line.
    rows: HashMap<RootPath, (usize, V)>,
    lines: usize,
    /// The newest rows are kept: at least this many, and at most twice as many.
    min_rows: usize,
    location: Option<(Dir, &'static str)>,
    /// The file, and how many of its bytes have been loaded.
    open: Option<(File, u64)>,
}

#[derive(Serialize, Deserialize)]
struct Line<P, V> {
    path: P,
    /// `None` for a path that is gone. Version 1 of the record of reads used the alias.
    #[serde(alias = "version")]
    value: Option<V>,
}

impl<V: Serialize + DeserializeOwned> Table<V> {
    pub(super) fn new(location: Option<(Dir, &'static str)>, min_rows: usize) -> Self {
        Self { rows: HashMap::new(), lines: 0, min_rows, location, open: None }
    }

    pub(super) fn get(&self, path: &RootPath) -> Option<&V> {
        self.rows.get(path).map(|(_, value)| value)
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = (&RootPath, &V)> {
        self.rows.iter().map(|(path, (_, value))| (path, value))
    }

    /// Reads what has been added to the file, and rewrites it if most of it is out of date.
    pub(super) fn load(&mut self) -> io::Result<()> {
        if let Some((mut file, mut loaded)) = self.take_file()? {
            file.seek(SeekFrom::Start(loaded))?;
            // Growing step by step would hash and move each row several times.
            let unread = file.metadata()?.len().saturating_sub(loaded).min(64 << 20);
            self.rows.reserve(usize::try_from(unread).unwrap_or(0) / TYPICAL_LINE_BYTES);
            let (mut reader, mut line) = (BufReader::with_capacity(64 << 10, &file), Vec::new());
            while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                if let Ok(Ok(Line { path, value })) =
                    str::from_utf8(&line).map(serde_json::from_str)
                {
                    self.apply(path, value);
                }
                loaded += line.len() as u64;
                line.clear();
            }
            self.open = Some((file, loaded));
        }
        if self.lines > 2 * self.rows.len().min(self.min_rows) + 16 {
            self.compact()
        } else {
            Ok(())
        }
    }

    /// Sets or removes rows, and returns the bytes written. The table need not be loaded.
    pub(super) fn update(&mut self, rows: Vec<(RootPath, Option<V>)>) -> io::Result<u64> {
        if rows.is_empty() {
            return Ok(0);
        }
        let mut text = to_lines(rows.iter().map(|(path, value)| (path, value.as_ref())))?;
        let open = self.take_file();
        for (path, value) in rows {
            self.apply(path, value);
        }
        self.open = open?;
        let Some((file, loaded)) = &mut self.open else { return Ok(0) };
        let length = file.metadata()?.len();
        if length != *loaded {
            // The file may end in half a line.
            text.insert(0, b'\n');
        }
        os::check_size_limit(length + text.len() as u64)?;
        file.write_all(&text)?;
        if file.stream_position()? == *loaded + text.len() as u64 {
            *loaded += text.len() as u64;
        }
        Ok(text.len() as u64)
    }

    /// The changes that move the rows of `from`, and of all that is in it, to `to`.
    pub(super) fn moving(&self, from: &RootPath, to: &RootPath) -> Vec<(RootPath, Option<V>)>
    where
        V: Clone,
    {
        let moved = self.iter().filter_map(|(path, value)| {
            let below = path.0.strip_prefix(&from.0).ok()?;
            let moved = RootPath(to.0.iter().chain(below).collect());
            Some([(path.clone(), None), (moved, Some(value.clone()))])
        });
        moved.flatten().collect()
    }

    fn apply(&mut self, path: RootPath, value: Option<V>) {
        self.lines += 1;
        match value {
            Some(value) => self.rows.insert(path, (self.lines, value)),
            None => self.rows.remove(&path),
        };
    }

    /// The open file. If another has taken its name, the table starts again from that.
    fn take_file(&mut self) -> io::Result<Option<(File, u64)>> {
        let Some((folder, name)) = &self.location else { return Ok(None) };
        let named = folder.symlink_metadata(name).ok().map(|named| os::file_id(&named));
        let is_named =
            |(file, _): &(File, u64)| file.metadata().ok().map(|open| os::file_id(&open)) == named;
        if let Some(open) = self.open.take().filter(is_named) {
            return Ok(Some(open));
        }
        let file =
            folder.open_with(name, OpenOptions::new().read(true).append(true).create(true))?;
        (self.rows, self.lines) = (HashMap::new(), 0);
        Ok(Some((file, 0)))
    }

    fn compact(&mut self) -> io::Result<()> {
        let mut rows: Vec<_> = self.rows.drain().collect();
        rows.sort_unstable_by_key(|(_, (line, _))| Reverse(*line));
        rows.truncate(self.min_rows);
        let rows: Vec<_> =
            rows.into_iter().rev().map(|(path, (_, value))| (path, Some(value))).collect();
        (self.lines, self.open) = (0, None);
        let Some((folder, name)) = &self.location else { return self.update(rows).map(drop) };
        let text = to_lines(rows.iter().map(|(path, value)| (path, value.as_ref())))?;
        let next = format!("{name}.next");
        os::check_size_limit(text.len() as u64)?;
        folder.write(&next, text)?;
        folder.rename(&next, folder, name)?;
        self.load()
    }
}

fn to_lines<'a, V: Serialize + 'a>(
    rows: impl Iterator<Item = (&'a RootPath, Option<&'a V>)>,
) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    for (path, value) in rows {
        serde_json::to_writer(&mut text, &Line { path, value })?;
        text.push(b'\n');
    }
    Ok(text)
}
