//! A history in memory, which is lost when the process exits.

use std::collections::BTreeMap;
use std::io::{self, Read};

use super::{Call, CallId, Contents, Storage, next_id};

/// Bounds the memory and the time of a look-up, however small the files are.
const MAX_RECORDS: usize = 100_000;

pub(in crate::fs::store) struct InMemory {
    calls: BTreeMap<CallId, (Call, Vec<u8>)>,
    budget: usize,
    bytes: usize,
    records: usize,
}

impl InMemory {
    pub(in crate::fs::store) fn new(budget: usize) -> Self {
        Self { calls: BTreeMap::new(), budget, bytes: 0, records: 0 }
    }

    fn get(&self, id: CallId) -> io::Result<&(Call, Vec<u8>)> {
        self.calls.get(&id).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn insert(&mut self, id: CallId, call: Call, contents: Vec<u8>) {
        self.bytes += contents.len();
        self.records += call.records.len();
        self.calls.insert(id, (call, contents));
    }

    fn remove(&mut self, id: CallId) -> Option<Vec<u8>> {
        let (call, contents) = self.calls.remove(&id)?;
        self.bytes -= contents.len();
        self.records -= call.records.len();
        Some(contents)
    }
}

impl Storage for InMemory {
    fn ids(&self) -> io::Result<Vec<CallId>> {
        Ok(self.calls.keys().copied().collect())
    }

    fn visit(&self, id: CallId, visitor: &mut dyn FnMut(&Call)) -> io::Result<()> {
        self.get(id).map(|(call, _)| visitor(call))
    }

    fn content(&self, id: CallId, offset: u64) -> io::Result<Box<dyn Read + '_>> {
        let mut contents = io::Cursor::new(&self.get(id)?.1);
        contents.set_position(offset);
        Ok(Box::new(contents))
    }

    fn room_for(&self, _: &Call) -> u64 {
        self.budget as u64
    }

    fn new_contents(&self, size: u64) -> io::Result<Contents> {
        Ok(Contents::Memory(Vec::with_capacity(size.try_into().unwrap_or(0))))
    }

    fn push(&mut self, call: Call, contents: Option<Contents>) -> io::Result<()> {
        let id = next_id(self.calls.keys().next_back().copied());
        let contents =
            if let Some(Contents::Memory(bytes)) = contents { bytes } else { Vec::new() };
        self.insert(id, call, contents);
        while let Some(&oldest) = self.calls.keys().next().filter(|&&oldest| oldest != id)
            && (self.bytes > self.budget || self.records > MAX_RECORDS)
        {
            self.remove(oldest);
        }
        Ok(())
    }

    fn update(&mut self, id: CallId, call: Call) -> io::Result<()> {
        if let Some(contents) = self.remove(id).filter(|_| !call.records.is_empty()) {
            self.insert(id, call, contents);
        }
        Ok(())
    }
}
