//! Confines the engine to a script's memory.
//!
//! QuickJS has a limit of its own, but does not tell when it is reached: it may throw `null`, or drop
//! the rest of an async function without an error.
#![expect(unsafe_code, reason = "only an allocator sees every allocation that fails")]

use std::ptr::null_mut;

use rquickjs::allocator::{Allocator, RustAllocator};

use super::host;
use crate::adapters::scripts::protocol::Report;

pub(super) struct Heap {
    pub free_bytes: usize,
}

impl Heap {
    /// Calls `allocate` if `size` bytes fit in place of `old_size`, and otherwise ends the script.
    fn replace(
        &mut self,
        old_size: usize,
        size: usize,
        allocate: impl FnOnce() -> *mut u8,
    ) -> *mut u8 {
        let room = self.free_bytes.saturating_add(old_size);
        let block = if size <= room { allocate() } else { null_mut() };
        if !block.is_null() {
            // SAFETY: `RustAllocator` has just made the block.
            self.free_bytes = room.saturating_sub(unsafe { Self::usable_size(block) });
        } else if size > 0 && !host::is_interrupted() {
            host::report(&Report::OutOfMemory);
            host::interrupt();
        }
        block
    }
}

// SAFETY: each block is made, measured and freed by `RustAllocator`, under the same contract.
unsafe impl Allocator for Heap {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.replace(0, size, || RustAllocator.alloc(size))
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        self.replace(0, count.saturating_mul(size), || RustAllocator.calloc(count, size))
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller passes a block of this allocator.
        unsafe {
            self.free_bytes = self.free_bytes.saturating_add(Self::usable_size(block));
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        // SAFETY: the caller passes a block of this allocator.
        let old_size = unsafe { Self::usable_size(block) };
        // SAFETY: as above.
        self.replace(old_size, size, || unsafe { RustAllocator.realloc(block, size) })
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller passes a block of this allocator.
        unsafe { RustAllocator::usable_size(block) }
    }
}
