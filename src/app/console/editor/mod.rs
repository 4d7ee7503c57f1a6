//! The editor pane: the open scripts and shaders, whose blocks are run, muted and nudged with single keys.

mod buffer;
pub mod nudge;
mod open_file;
mod view;
mod write_back;

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui_textarea::{CursorMove, TextArea};

use super::completer::Completer;
use super::text;
use crate::app::protocol::messages::BlockRun;
use crate::app::protocol::status::WorkerStatus;
use crate::assets::files::DraftDisk;
use crate::base::diagnostic::{Diagnostic, Result, Span};
use crate::script::blocks;
use buffer::{ChangeKind, TextBuffer};
use nudge::Nudge;
use open_file::OpenFile;

const INDENT: &str = "    ";

/// What the console is to do after the editor has had a key.
pub enum EditorOutcome {
    Handled,
    /// The prompt gets the keyboard.
    Leave,
    /// Runs a command of the console.
    Submit(&'static str),
    Say(Vec<String>),
}

/// A search that is being typed.
struct EditorSearch {
    query: String,
    /// The offset from which the next match is looked for.
    from: usize,
}

/// The texts that have been opened, of which one is shown.
#[derive(Default)]
pub struct Editor {
    files: Vec<OpenFile>,
    current: usize,
    pub is_shown: bool,
    pub completer: Completer,
    search: Option<EditorSearch>,
    /// The lines that were last run, and when.
    flash: Option<(Range<usize>, Instant)>,
    /// The runs that the worker has yet to be sent.
    pub runs: VecDeque<BlockRun>,
    /// The lines that PageUp and PageDown move by.
    page: usize,
    state_folder: Option<PathBuf>,
}

impl Editor {
    pub fn new(state_folder: Option<PathBuf>) -> Self {
        Self {
            state_folder,
            ..Self::default()
        }
    }

    fn file(&mut self) -> &mut OpenFile {
        &mut self.files[self.current]
    }

    fn buffer(&mut self) -> &mut TextBuffer {
        &mut self.file().buffer
    }

    /// What messages call the text that is shown, if the editor is.
    pub fn shown_source(&self) -> Option<String> {
        self.is_shown
            .then(|| self.files[self.current].source_name())
    }

    /// Makes a file the current one, or with no `path` the scratch page.
    fn select(&mut self, path: Option<&Path>) -> Result<()> {
        let known = self
            .files
            .iter()
            .position(|file| file.path.as_deref() == path);
        if known.is_none() {
            self.files.push(OpenFile::open(
                path.map(Into::into),
                self.state_folder.as_deref(),
            )?);
        }
        self.current = known.unwrap_or(self.files.len() - 1);
        self.completer.close();
        self.flash = None;
        Ok(())
    }

    /// Shows the editor: on the file of this name, or else as it was, or else on the first script.
    pub fn show(&mut self, name: Option<&Path>, status: &WorkerStatus) -> Result<()> {
        let files = &status.editable_files;
        if let Some(name) = name {
            let is_named = |file: &&PathBuf| {
                file.ends_with(name) || DraftDisk::key_of(file) == DraftDisk::key_of(name)
            };
            let file = files.iter().find(is_named).ok_or_else(|| {
                let error =
                    Diagnostic::error("this is not one of the scripts and shaders that are loaded");
                error
                    .in_file(name)
                    .hint("name it on the command line when you start inkloop")
            })?;
            self.select(Some(file))?;
        } else if self.files.is_empty() {
            self.select(files.first().map(PathBuf::as_path))?;
        }
        self.is_shown = true;
        Ok(())
    }

    /// Goes to the next file. The scratch page comes after the last.
    fn select_next(&mut self, status: &WorkerStatus) -> Result<()> {
        let mut files = status.editable_files.iter();
        let next = match &self.files[self.current].path {
            Some(current) => files.skip_while(|file| *file != current).nth(1),
            None => files.next(),
        };
        self.select(next.map(PathBuf::as_path))
    }

    /// Follows the disk, and backs up unsaved edits. Call it several times a second.
    pub fn keep_up(&mut self) {
        for file in &mut self.files {
            file.follow_disk();
            file.back_up_if_due();
        }
    }

    pub fn back_up(&mut self) {
        for file in &mut self.files {
            file.back_up();
        }
    }

    pub fn paste(&mut self, pasted: &str) {
        self.completer.close();
        self.buffer().change(ChangeKind::Other, |area| {
            _ = area.insert_str(text::as_typed(pasted))
        });
    }

    pub fn has_selection(&self) -> bool {
        self.files[self.current].buffer.area().is_selecting()
    }

    pub fn press(&mut self, key: KeyEvent, status: &WorkerStatus) -> Result<EditorOutcome> {
        if self.completer.choose(key) || self.press_in_search(key) {
            return Ok(EditorOutcome::Handled);
        }
        let mut completer = std::mem::take(&mut self.completer);
        let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
        let is_alt = key.modifiers.contains(KeyModifiers::ALT);
        let is_shifted = key.modifiers.contains(KeyModifiers::SHIFT);
        match key.code {
            KeyCode::Enter if is_alt || is_control => self.run_block(false),
            KeyCode::Char(letter) if is_control => {
                return self.press_with_control(letter, key, status);
            }
            KeyCode::Up if is_alt || is_control => self.nudge(Nudge {
                steps: 1,
                is_shifted,
            }),
            KeyCode::Down if is_alt || is_control => self.nudge(Nudge {
                steps: -1,
                is_shifted,
            }),
            KeyCode::Esc => return Ok(EditorOutcome::Leave),
            KeyCode::Enter => _ = self.buffer().change(ChangeKind::Other, start_indented_line),
            KeyCode::PageUp => self.move_by_page(CursorMove::Up),
            KeyCode::PageDown => self.move_by_page(CursorMove::Down),
            KeyCode::Home if is_control => self.buffer().go_to(0),
            KeyCode::End if is_control => self.buffer().go_to(usize::MAX),
            KeyCode::Tab if completer.has_candidates() => {
                self.buffer()
                    .change(ChangeKind::Typing, |area| completer.accept(area, status));
                self.completer = completer;
            }
            KeyCode::Tab => {
                _ = self
                    .buffer()
                    .change(ChangeKind::Typing, |area| _ = area.insert_str(INDENT))
            }
            _ => self.edit(key, status),
        }
        Ok(EditorOutcome::Handled)
    }

    fn press_with_control(
        &mut self,
        letter: char,
        key: KeyEvent,
        status: &WorkerStatus,
    ) -> Result<EditorOutcome> {
        match letter {
            // Many terminals send Ctrl+J for Ctrl+Enter.
            'r' | 'j' => self.run_block(false),
            'd' => self.toggle_mute(),
            's' => return self.save(),
            'k' => return Ok(EditorOutcome::Submit(":knob")),
            'w' => self.select_next(status)?,
            'l' => self.file().load_again(),
            'z' => self.buffer().undo(),
            'y' => self.buffer().redo(),
            'v' => {
                _ = self
                    .buffer()
                    .change(ChangeKind::Other, |area| _ = area.paste())
            }
            'u' => {
                _ = self
                    .buffer()
                    .change(ChangeKind::Other, |area| _ = area.delete_line_by_head())
            }
            'f' => {
                let from = self.buffer().offset();
                self.search = Some(EditorSearch {
                    query: String::new(),
                    from,
                });
            }
            _ => self.edit(key, status),
        }
        Ok(EditorOutcome::Handled)
    }

    /// An ordinary key, which types, deletes, selects or moves.
    fn edit(&mut self, key: KeyEvent, status: &WorkerStatus) {
        let kind = match key.code {
            KeyCode::Char(_) => ChangeKind::Typing,
            _ => ChangeKind::Deleting,
        };
        let file = &mut self.files[self.current];
        let has_changed = file.buffer.change(kind, |area| _ = area.input(key));
        let before_cursor = &file.buffer.text()[..file.buffer.offset()];
        if has_changed && !file.is_shader() && !before_cursor.trim().is_empty() {
            self.completer.update(file.buffer.area(), status);
        }
    }

    fn move_by_page(&mut self, step: CursorMove) {
        let page = self.page;
        self.buffer().change(ChangeKind::Other, |area| {
            for _ in 0..page {
                area.move_cursor(step);
            }
        });
    }

    /// Returns whether a search is being typed, and has taken the key.
    fn press_in_search(&mut self, key: KeyEvent) -> bool {
        let Some(mut search) = self.search.take() else {
            return false;
        };
        let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match (key.code, is_control) {
            (KeyCode::Enter, _) | (KeyCode::Char('f'), true) => {
                search.from = self.buffer().offset() + 1
            }
            (KeyCode::Char(letter), false) => search.query.push(letter),
            (KeyCode::Backspace, _) => _ = search.query.pop(),
            (code, _) => return code == KeyCode::Esc,
        }
        let text = self.buffer().text().to_ascii_lowercase();
        let query = search.query.to_ascii_lowercase();
        let mut matches = text.match_indices(&query).map(|(offset, _)| offset);
        if let Some(offset) = matches
            .clone()
            .find(|&offset| offset >= search.from)
            .or(matches.next())
        {
            self.buffer().go_to(offset);
        }
        self.search = Some(search);
        true
    }

    /// The block under the cursor. A shader is one block.
    fn block(&self) -> Option<Range<usize>> {
        let file = &self.files[self.current];
        let text = file.buffer.text();
        if file.is_shader() {
            return Some(0..text.len());
        }
        blocks::at_line(text, file.buffer.cursor().0)
    }

    /// Adds the semicolons without which the saved script would not load.
    fn terminate_blocks(&mut self) {
        if !self.file().is_shader() {
            let text = blocks::terminated(self.buffer().text());
            self.buffer().replace_all(&text);
        }
    }

    fn run_block(&mut self, is_nudge: bool) {
        if !is_nudge {
            self.terminate_blocks();
            let lines = self
                .block()
                .map(|block| blocks::lines_of(self.files[self.current].buffer.text(), &block));
            self.flash = lines.map(|lines| (lines, Instant::now()));
        }
        let line = self.buffer().cursor().0;
        self.queue_run(Some(line), is_nudge);
    }

    fn queue_run(&mut self, line: Option<usize>, is_nudge: bool) {
        let file = &self.files[self.current];
        let run = BlockRun {
            file: file.path.clone(),
            text: file.buffer.text().into(),
            line,
            is_nudge,
        };
        // A knob gives many nudges for each one that can be loaded, and only the last matters.
        self.runs
            .pop_back_if(|last| last.is_nudge && last.file == run.file && last.line == run.line);
        self.runs.push_back(run);
    }

    fn toggle_mute(&mut self) {
        let Some(block) = self
            .block()
            .filter(|_| !self.files[self.current].is_shader())
        else {
            return;
        };
        let mut text = self.buffer().text().to_owned();
        text.replace_range(block.clone(), &blocks::with_mute_toggled(&text[block]));
        self.buffer().replace_all(&text);
        self.run_block(false);
    }

    /// Nudges the number or the colour under the cursor, and runs its block.
    pub fn nudge(&mut self, nudge: Nudge) {
        let buffer = self.buffer();
        let line = buffer.cursor().0;
        let start = blocks::line_start(buffer.text(), line);
        if let Some(edit) = nudge.edit(&buffer.area().lines()[line], buffer.offset() - start) {
            buffer.replace(
                ChangeKind::Nudging,
                start + edit.bytes.start..start + edit.bytes.end,
                &edit.text,
            );
            self.run_block(true);
        }
    }

    /// Saves the file, which then reloads as after any editor's save. The scratch page is saved with the
    /// console's other inputs.
    fn save(&mut self) -> Result<EditorOutcome> {
        self.terminate_blocks();
        let Some(path) = self.file().path.clone() else {
            self.queue_run(None, false);
            return Ok(EditorOutcome::Submit(":save"));
        };
        let lines = self.file().save(&path)?;
        // A save that leaves the file as it was must still replace the blocks that have been run since.
        self.queue_run(None, false);
        Ok(EditorOutcome::Say(lines))
    }

    /// Writes `arguments` into the call at `span`, or with no `span` adds `call` to the last script. The file is
    /// saved, unless it has other edits that are not. Returns what to tell the user.
    pub fn write_back(
        &mut self,
        span: Option<&Span>,
        arguments: &str,
        call: &str,
        status: &WorkerStatus,
    ) -> Result<Vec<String>> {
        let mut scripts = status
            .editable_files
            .iter()
            .filter(|file| crate::assets::import::extension(file) == "rhai");
        let is_of_span = |file: &&PathBuf| {
            span.is_some_and(|span| span.source.name == file.display().to_string())
        };
        let in_place = scripts.clone().find(is_of_span);
        let path = in_place.or(scripts.next_back()).ok_or_else(|| {
            Diagnostic::error("no script is open to write this to")
                .hint(":save writes your changes as a new script")
        })?;
        self.select(Some(path))?;
        self.file().follow_disk();
        let had_edits = self.file().is_unsaved();

        let text = blocks::terminated(self.buffer().text());
        let (bytes, new) = match span.filter(|_| in_place.is_some()) {
            Some(span) => (write_back::arguments_of(span, &text)?, arguments.to_owned()),
            None => (text.trim_end().len()..text.len(), format!("\n\n{call};\n")),
        };
        self.buffer().replace_all(&text);
        self.buffer()
            .replace(ChangeKind::Other, bytes.clone(), &new);
        self.buffer().go_to(bytes.start + new.trim_end().len());
        self.run_block(true);
        let line = self.buffer().cursor().0 + 1;
        let place = format!("{}:{line}", path.display());
        if had_edits {
            return Ok(vec![format!(
                "wrote it to {place} in the editor, which has other unsaved edits"
            )]);
        }
        self.file().save(path)?;
        Ok(vec![format!("wrote it to {place}")])
    }
}

/// Breaks the line, and indents the new one as far as the old.
fn start_indented_line(area: &mut TextArea) {
    let line = &area.lines()[area.cursor().0];
    let spaces = line
        .chars()
        .take(area.cursor().1)
        .take_while(|it| it.is_whitespace());
    let indent: String = spaces.collect();
    area.insert_newline();
    area.insert_str(indent);
}
