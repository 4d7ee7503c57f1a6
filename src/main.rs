/// A frame makes and frees many small lists on several threads, which this allocator does about
/// twice as fast as the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    inkloop::run_command_line()
}
