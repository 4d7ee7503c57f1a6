//! Picking, erasing, the keys on screen, and pens and fingers.

use winit::event::TouchPhase::{Ended, Moved, Started};

use super::*;
use crate::app::live::Channels;
use crate::app::live::window::editor_driver::EditorDriver;
use crate::app::live::window::pointer::Pointer;
use crate::app::protocol::messages::RenderMessage;

impl EditorFixture {
    fn halo(&mut self) -> Vec<Vec2> {
        self.look()
            .iter()
            .filter(|point| point.color == guides::HALO_COLOR)
            .map(|point| point.position - MIDDLE)
            .collect()
    }
}

#[test]
fn a_click_picks_a_sketch_an_object_or_a_line_and_highlights_it() {
    let mut studio = studio(r#"add("cube"); camera().orbit(30, 20).distance(4)"#);
    studio.draw(Detail, &level_line(100.0));
    studio.key("Enter");
    studio.draw(Detail, &level_line(200.0));
    assert!(studio.halo().is_empty() && studio.click(Detail, vec2(0.0, 105.0)).contains("marks 1"));
    assert!(farthest(&studio.halo(), &dense(&level_line(100.0))) < 1.0);
    studio.draw(Detail, &level_line(150.0));
    assert!(
        studio.session.sketching().list()[0].contains("2 strokes") && studio.halo().is_empty(),
        "drawing goes on in it"
    );
    studio.click(Detail, Vec2::ZERO);
    assert!(
        studio.editor.subject(&studio.canvas).unwrap() == r#"object("cube")"#
            && farthest(&[studio.place_of([-1.0, 1.0, -1.0])], &studio.halo()) < 3.0
    );
    let edge = dense(&[[1.0, -1.0, 1.0], [1.0, 1.0, 1.0]].map(|end| studio.place_of(end)));
    studio.click(Lines, edge[300] + 5.0);
    assert!(
        farthest(&studio.halo(), &edge) < 1.0
            && farthest(&edge, &studio.halo()) < 2.0
            && studio.editor.stops_clock()
    );
    studio.click(Lines, vec2(800.0, 400.0));
    assert!(studio.halo().is_empty() && !studio.editor.stops_clock());
}

#[test]
fn the_eraser_takes_what_it_crosses_and_not_what_is_hidden() {
    let mut studio = studio(r#"add("sphere")"#);
    (0..4).for_each(|row| studio.draw(Detail, &level_line(40.0 * row as f32)));
    studio
        .run(r#"add("cube").position(0, 0, 1.2).scale(0.6, 0.6, 0.01); camera().target(0, 0, 0)"#);
    studio.draw(Erase, &[vec2(0.0, -100.0), vec2(0.0, 200.0)]);
    studio.run(r#"object("cube").remove()"#);
    assert_eq!(studio.strokes(), 4);
    studio.draw(Erase, &[vec2(0.0, 20.0), vec2(0.0, 100.0)]);
    assert_eq!(studio.strokes(), 2);
    assert!(studio.key("Del").contains("erasing \"marks 1\"") && studio.strokes() == 0);
}

#[test]
fn a_sketch_is_renamed_and_a_key_gives_way_to_a_script() {
    let mut studio = studio(r#"add("sphere"); sketch("smile").weight(2).mobile(false)"#);
    studio.draw(Detail, &level_line(0.0));
    assert!(studio.edit(SketchEdit::Rename("smile".into())).is_ok());
    assert!((studio.view().drawing.strokes[5].radius - 4.0).abs() < 0.1);
    assert!(
        studio.key("M").contains("scene.rhai:1:")
            && studio.edit(SketchEdit::Rename(String::new())).is_err()
    );
}

#[test]
fn the_keys_show_while_drawing_can_be_clicked_and_stay_out_of_a_performance() {
    let mut studio = studio(r#"add("sphere")"#);
    assert!(studio.look().is_empty());
    studio.editor.window.is_full_screen = true;
    studio.editor.hover();
    assert!(studio.look().is_empty());
    studio.key("D");
    assert!(studio.look().len() > 500);
    studio.click(Detail, vec2(130.0, 16.0) - MIDDLE);
    assert!(studio.editor.tool == Lines);
}

#[test]
fn pressure_comes_from_a_pen_or_else_from_speed() {
    let pressure = |force: Option<f32>, milliseconds: u64| {
        let (mut editor, start) = (SketchEditor::default(), Instant::now());
        (0..20).for_each(|i| {
            editor.extend_stroke(
                &Canvas::default(),
                vec2(0.02 * i as f32, 0.5),
                force,
                start + Duration::from_millis(i * milliseconds),
            )
        });
        editor.path[19].z
    };
    assert!(pressure(None, 100) > 1.05 && pressure(None, 5) < 0.65);
    assert_eq!(
        [pressure(Some(0.2), 100), pressure(Some(0.9), 5)],
        [0.4, 1.8]
    );
}

#[test]
fn one_finger_draws_two_navigate_and_a_pen_ignores_the_hand() {
    let mut studio = studio(r#"add("sphere")"#);
    let (channels, inboxes) = Channels::new(studio.session.show(), false);
    studio.look();
    channels.canvas.publish(&studio.canvas);
    let mut editor = EditorDriver::new(&channels);
    editor.update(|editor, _| editor.tool = Detail);
    let (mut pointer, now) = (Pointer::new(&channels), Instant::now());
    let mut play = |touches: &[(u64, winit::event::TouchPhase, f32)]| {
        touches.iter().for_each(|&(id, phase, x)| {
            pointer.touch(
                &mut editor,
                id,
                phase,
                vec2(x, 0.5),
                (id == 9).then_some(0.8),
                now,
            )
        });
        let pressure = |message: WorkerMessage| {
            if let WorkerMessage::Sketch(SketchEdit::Draw { part, .. }) = message {
                part.strokes[0][0][3]
            } else {
                -1.0
            }
        };
        let zoom = |message: RenderMessage| {
            if let RenderMessage::Zoom(notches) = message {
                notches
            } else {
                0.0
            }
        };
        (
            inboxes
                .worker
                .try_iter()
                .map(pressure)
                .collect::<Vec<f64>>(),
            inboxes
                .render_loop
                .try_iter()
                .map(zoom)
                .sum::<f32>()
                .round(),
        )
    };
    assert_eq!(
        play(&[(1, Started, 0.8), (1, Moved, 0.9), (1, Ended, 0.9)]),
        (vec![1.0], 0.0)
    );
    assert_eq!(
        play(&[
            (1, Started, 0.8),
            (2, Started, 0.9),
            (2, Moved, 1.0),
            (2, Ended, 1.0),
            (1, Moved, 0.7),
            (1, Ended, 0.7)
        ]),
        (vec![], 8.0)
    );
    let resting_hand = [
        (1, Started, 1.0),
        (9, Started, 0.8),
        (2, Started, 1.1),
        (1, Moved, 1.2),
        (2, Ended, 1.1),
        (9, Moved, 0.9),
        (9, Ended, 0.9),
        (1, Ended, 1.2),
    ];
    assert_eq!(play(&resting_hand), (vec![1.6], 0.0));
}

#[test]
fn a_stroke_is_pending_until_the_render_loop_hears_that_it_was_handled() {
    let mut studio = studio(r#"add("sphere")"#);
    studio.editor.tool = Detail;
    studio.look();
    let EditorFixture { editor, canvas, .. } = &mut studio;
    let draw = |editor: &mut SketchEditor, canvas: &Canvas| {
        for x in [0.8, 0.9] {
            editor.extend_stroke(canvas, vec2(x, 0.5), None, Instant::now());
        }
        assert!(editor.end_stroke(canvas).is_some());
    };

    // The main thread's snapshot of the canvas lags behind the render loop's own.
    let snapshot = canvas.clone();
    draw(editor, &snapshot);
    canvas.confirm_stroke();
    draw(editor, &snapshot);
    assert_eq!(editor.sent_strokes.pending(canvas).len(), 1);
    draw(editor, canvas);
    assert_eq!(editor.sent_strokes.pending(canvas).len(), 2);
    canvas.confirm_stroke();
    canvas.confirm_stroke();
    assert!(editor.sent_strokes.pending(canvas).is_empty());
}
