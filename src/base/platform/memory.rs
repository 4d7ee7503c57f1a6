//! The allocator.

/// Returns freed memory to the operating system. Call it after a large job that is done once, since
/// an allocator would otherwise hold on to all that the job has freed.
pub fn release_free_memory() {
    // The command uses mimalloc. Drivers, and programs that use the library, use the system's
    // allocator.
    #[cfg(feature = "app")]
    {
        // A page that another thread has emptied still belongs to the thread that filled it.
        rayon::spawn_broadcast(|_| mimalloc::collect(true));
        mimalloc::collect(true);
    }
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only touches memory that is free, under the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Stops Linux from backing this process with transparent huge pages. Call it at the start of a
/// long run.
///
/// The kernel merges sparsely used pages into huge ones in the background, which makes resident
/// memory climb in steps of 2 MB for hours although nothing leaks.
#[cfg(feature = "app")]
pub fn disable_huge_pages() {
    #[cfg(target_os = "linux")]
    {
        const DISABLE: libc::c_ulong = 1;
        const UNUSED: libc::c_ulong = 0;
        // SAFETY: this option takes no pointers, and only sets a flag of the process.
        unsafe {
            libc::prctl(libc::PR_SET_THP_DISABLE, DISABLE, UNUSED, UNUSED, UNUSED);
        }
    }
}

/// Sets up the command's two allocators. Call it once, at the start.
#[cfg(feature = "app")]
pub fn tune_allocators() {
    // With huge pages, mimalloc would only give back free runs of 2 MB. A large scene leaves few.
    const MIN_PURGE_KIB: std::ffi::c_long = 64;
    mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_min_size, MIN_PURGE_KIB);

    // Mesa's software rasterizer frees megabytes after each picture, which glibc would map anew for
    // the next. So glibc keeps what is freed, up to a bound.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const MEGABYTE: libc::c_int = 1 << 20;
        // SAFETY: these only set two thresholds, under the allocator's own lock.
        unsafe {
            libc::mallopt(libc::M_TRIM_THRESHOLD, 64 * MEGABYTE);
            libc::mallopt(libc::M_MMAP_THRESHOLD, 4 * MEGABYTE);
        }
    }
}
