//! How many threads a run takes by default.

/// The cores that this process may use, counting hardware threads.
#[cfg(not(windows))]
pub fn available_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The cores that this process may use, counting hardware threads.
// The standard library may count only one of Windows' groups of 64 processors.
#[cfg(windows)]
#[allow(unsafe_code)]
pub fn available_cores() -> usize {
    const ALL_PROCESSOR_GROUPS: u16 = 0xffff;
    // SAFETY: this is the function's signature in `winbase.h`, and it takes any number.
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetActiveProcessorCount(group: u16) -> u32;
    }
    GetActiveProcessorCount(ALL_PROCESSOR_GROUPS).max(1) as usize
}
