//! What the budget of memory counts, and what the system has to spare.

/// Something that the budget of memory counts.
pub(crate) trait Footprint {
    /// About how many bytes it has allocated.
    fn footprint(&self) -> usize;
}

impl Footprint for () {
    fn footprint(&self) -> usize {
        0
    }
}

/// The bytes that a vector has allocated.
pub(crate) fn allocated<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}

/// Whether the system would grant so many more bytes. A failed allocation aborts, so what takes
/// much asks first.
pub(crate) fn has_headroom(bytes: usize) -> bool {
    std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
}
