//! The allocator.

/// Returns freed memory to the operating system. Call it after a large job that is done once, since
/// glibc would otherwise hold on to all that the job has freed.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only touches memory that is free, under the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
