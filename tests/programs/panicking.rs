//! The `inkloop` command with one more thread, which panics when a file named `panic` appears.
//! The product tests run it to see what a crash leaves behind.

use std::path::Path;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

fn main() -> ExitCode {
    thread::spawn(|| {
        while !Path::new("panic").exists() {
            thread::sleep(Duration::from_millis(20));
        }
        panic!("the test asked for this");
    });
    inkloop::run_command_line()
}
