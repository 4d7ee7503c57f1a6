//! The stream of the live picture, and the locked window.

use std::net::TcpListener;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};

use crate::run;
use crate::stage::{RED, rig_with};

#[test]
fn a_second_ffmpeg_receives_the_windows_picture_with_its_alpha() {
    let rig = rig_with("all().basecoat(\"flat\").color(\"blue\")", &[]);
    rig.send("background(\"transparent\")");
    rig.send(":pause");
    rig.wait_until("rest", || rig.send(":status").contains("at rest"));
    let address = format!("unix:{}", rig.path("stream").display());
    let receive = |name: &str| {
        let mut receiver = Command::new("timeout");
        receiver.args([
            "60", "ffmpeg", "-v", "error", "-listen", "1", "-i", &address,
        ]);
        run(receiver
            .args(["-frames:v", "5", "-update", "1"])
            .arg(rig.path(name)))
        .ok();
        image::open(rig.path(name)).unwrap().to_rgba8()
    };

    // The stream waits for a receiver that starts later, and comes back for the next.
    rig.send(&format!(":stream {address}"));
    let received = receive("first.png");
    assert_eq!(received.get_pixel(0, 0).0[3], 0);
    let pairs = received.pixels().zip(rig.pixels());
    let opaque: Vec<_> = pairs.filter(|(pixel, _)| pixel.0[3] == 255).collect();
    assert!(opaque.len() > 5000);
    assert!(
        opaque
            .iter()
            .all(|(pixel, shown)| (0..3).all(|it| pixel.0[it].abs_diff(shown[it]) <= 1))
    );

    rig.send("background(\"red\")");
    rig.wait_for_background(RED);
    assert_eq!(receive("second.png").get_pixel(0, 0).0, [255, 0, 0, 255]);
    rig.send(":quit");
    rig.assert_ends_cleanly(0);
}

#[test]
fn a_receiver_that_never_reads_stalls_neither_the_picture_nor_the_exit() {
    let receiver = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp://{}", receiver.local_addr().unwrap());
    let rig = rig_with("1", &["--stream", &address]);
    let _connection = receiver.accept().unwrap();
    // That is far more than the socket's buffers hold.
    rig.wait_for_frames(200);
    rig.assert_moving_on(RED);
    rig.send(":quit");
    rig.assert_ends_cleanly(0);
}

#[test]
fn a_locked_window_takes_no_key() {
    let rig = rig_with("1", &["--lock"]);
    rig.xdotool("windowfocus --sync WINDOW mousemove --window WINDOW 100 100 click 1 key b");
    rig.wait_for_frames(5);
    rig.assert_moving_on(RED);
    rig.send(":lock");
    rig.wait_for_frames(2);
    rig.xdotool("click 1 key b");
    rig.wait_for_background([0, 0, 0]);
}

#[test]
fn a_streamed_file_is_finished_and_lasts_through_a_stall() {
    let rig = rig_with("1", &["--stream", "gig.webm"]);
    let process = Pid::from_raw(rig.pid()).unwrap();
    rig.wait_until("the file", || rig.path("gig.webm").exists());
    kill_process(process, Signal::STOP).unwrap();
    std::thread::sleep(std::time::Duration::from_secs(6));
    kill_process(process, Signal::CONT).unwrap();
    rig.wait_for_frames(20);
    rig.send(":quit");
    rig.assert_ends_cleanly(0);

    let query = "-v error -show_entries format=duration -of csv=p=0 gig.webm".split(' ');
    let seconds = run(rig.command("ffprobe").args(query)).ok();
    assert!(seconds.trim().parse::<f64>().unwrap() > 5.5, "{seconds}");
}
