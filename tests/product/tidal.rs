//! TidalCycles and Ableton Link, played by senders that the tests make.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, UdpSocket};
use std::time::{Duration, SystemTime};

use crate::stage::{BLUE, LIME, RED, free_port, rig_with};

/// A string as OSC 1.0 writes it: ended by zeros, to a multiple of four bytes.
fn padded(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes
}

/// Sends an event that sounds `lead` from now.
fn play(port: u16, sound: &str, cycle: f32, lead: Duration) {
    let message = [
        padded("/dirt/play"),
        padded(",sfsfsiss"),
        padded("cps"),
        0.25f32.to_be_bytes().into(),
        padded("cycle"),
        cycle.to_be_bytes().into(),
        padded("orbit"),
        2i32.to_be_bytes().into(),
        padded("s"),
        padded(sound),
    ]
    .concat();
    let since_1900 =
        SystemTime::UNIX_EPOCH.elapsed().unwrap() + lead + Duration::from_secs(2_208_988_800);
    let tag = (since_1900.as_secs_f64() * 4_294_967_296.0) as u64;
    let length = (message.len() as u32).to_be_bytes();
    let bundle = [&b"#bundle\0"[..], &tag.to_be_bytes(), &length, &message].concat();
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.send_to(&bundle, ("127.0.0.1", port)).unwrap();
}

#[test]
fn events_are_filtered_wait_for_their_tags_set_the_clock_and_replay() {
    let port = free_port();
    let code = format!(
        r#"stage().port({port}).clock("tidal"); background(steps(["red", "lime", "blue"], count(tidal("bd", 2))))"#
    );
    let rig = rig_with(&code, &["--take", "gig.take"]);
    rig.wait_for_text("OSC");
    play(port, "bd", 400.0, Duration::from_secs(55));
    play(port, "sn", 100.0, Duration::ZERO);
    rig.wait_until("the snare", || {
        rig.send(r#"osc("/dirt/play", "s")"#).contains("sn")
    });
    rig.assert_moving_on(RED);
    assert_eq!(rig.send(r#"osc("/dirt/play", "cps")"#), "0.25");
    rig.wait_for_text(" 60.0 bpm");

    play(port, "bd", 101.0, Duration::from_millis(200));
    rig.wait_for_background(LIME);
    rig.wait_for_frames(5);
    play(port, "bd:3", 102.0, Duration::from_millis(200));
    rig.wait_for_background(BLUE);
    rig.wait_for_frames(5);
    rig.send(":quit");
    rig.assert_ends_cleanly(0);

    rig.inkloop(&[
        "render",
        "gig.take",
        "--fps",
        "30",
        "--size",
        "32x24",
        "--out",
        "f/#####.png",
    ])
    .ok();
    let mut files: Vec<_> = std::fs::read_dir(rig.path("f"))
        .unwrap()
        .flatten()
        .map(|file| file.path())
        .collect();
    files.retain(|file| file.extension() == Some("png".as_ref()));
    files.sort();
    let mut colors: Vec<_> = files
        .iter()
        .map(|file| image::open(file).unwrap().to_rgb8().get_pixel(0, 0).0)
        .collect();
    colors.dedup();
    assert!(colors.ends_with(&[RED, LIME, BLUE]), "{colors:?}");
}

/// Carabiner's port is fixed, so this is the only test that may listen on it.
#[test]
fn the_beat_follows_carabiner_and_its_loss_is_one_notice() {
    let carabiner = TcpListener::bind("127.0.0.1:17000").expect("Carabiner's port is in use");
    let rig = rig_with("stage().clock(\"link\")", &[]);
    let (connection, _) = carabiner.accept().unwrap();
    let answering = connection.try_clone().unwrap();
    let server = std::thread::spawn(move || {
        let start = std::time::Instant::now();
        for question in BufReader::new(&answering).lines().map_while(Result::ok) {
            assert_eq!(question, "status");
            let beat = 4000.0 + 1.5 * start.elapsed().as_secs_f64();
            _ = writeln!(
                &answering,
                "status {{ :peers 2 :bpm 90.000000 :start 7374 :beat {beat:.6} }}"
            );
        }
    });
    rig.wait_for_text(" 90.0 bpm");
    assert!(rig.send(":status").contains("Link: 2 peers"));

    drop(carabiner);
    connection.shutdown(std::net::Shutdown::Both).unwrap();
    server.join().unwrap();
    rig.wait_for_text("cannot reach Carabiner");
    rig.assert_moving_on(RED);
    assert_eq!(rig.screen().matches("cannot reach Carabiner").count(), 1);
}
