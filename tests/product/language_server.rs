//! `inkloop lsp`, with Neovim as its client.

use std::io::{Seek, Write};
use std::process::Command;

use serde_json::{Value, json};

use crate::rig::Rig;
use crate::stage::{LIME, RED, STYLE};
use crate::{INKLOOP, run};

/// Edits the open script without saving it, and writes what the server answers to `answers.json`.
const CLIENT: &str = r#"
local start = vim.lsp.start or vim.lsp.start_client
vim.lsp.buf_attach_client(0, start({ cmd = { vim.env.INKLOOP, "lsp" } }))
local function ask(method, params)
  params.textDocument = { uri = vim.uri_from_bufnr(0) }
  return select(2, next(vim.lsp.buf_request_sync(0, method, params, 60000))).result
end
local function write(line, problems)
  vim.api.nvim_buf_set_lines(0, 1, -1, false, { "", line })
  assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == problems end))
end

local answers = {}
write('/* 🎨 */ brush("ink").widht(3);', 1)
answers.diagnostic = vim.diagnostic.get(0)[1]
answers.completion = ask("textDocument/completion", { position = { line = 2, character = 25 } })
write('brush("ink").width(3); background("lime");', 0)
local place = { line = 2, character = 15 }
answers.hover = ask("textDocument/hover", { position = place })
local range = { start = place, ["end"] = place }
local action = ask("textDocument/codeAction", { range = range, context = { diagnostics = {} } })[1]
ask("workspace/executeCommand", action)
vim.fn.writefile({ vim.json.encode(answers) }, "answers.json")
"#;

#[test]
fn neovim_gets_diagnostics_completion_and_hover_and_runs_a_block() {
    let rig = Rig::new();
    rig.save_by_rename("my sét.rhai", STYLE);
    rig.save_by_rename("client.lua", CLIENT);
    rig.start(&[], &["my sét.rhai"]);
    rig.wait_for_background(RED);
    let mut neovim = rig.command("nvim");
    neovim
        .env("INKLOOP", INKLOOP)
        .env("XDG_CACHE_HOME", rig.path("cache"));
    let ran = run(neovim.args([
        "--headless",
        "--clean",
        "-n",
        "my sét.rhai",
        "+luafile client.lua",
        "+qa!",
    ]));
    let text = std::fs::read_to_string(rig.path("answers.json")).expect(&ran.err);
    let answers: Value = serde_json::from_str(&text).unwrap();

    // Neovim's columns count bytes, and the protocol's count units of UTF-16.
    let diagnostic = &answers["diagnostic"];
    assert_eq!(
        json!([diagnostic["lnum"], diagnostic["col"], diagnostic["end_col"]]),
        json!([2, 24, 29])
    );
    assert!(diagnostic["message"].as_str().unwrap().contains("width"));
    assert_eq!(answers["completion"]["items"][0]["label"], "width");
    assert!(
        answers["hover"]["contents"]["value"]
            .as_str()
            .unwrap()
            .starts_with("width is 3."),
        "{text}"
    );
    rig.wait_for_background(LIME);
}

#[test]
fn the_exit_status_tells_whether_shutdown_came_first() {
    let status_after = |methods: &[&str]| {
        let mut input = tempfile::tempfile().unwrap();
        for (id, &method) in ["initialize", "initialized"]
            .iter()
            .chain(methods)
            .enumerate()
        {
            let mut message = json!({"jsonrpc": "2.0", "method": method, "params": {}});
            if matches!(method, "initialize" | "shutdown") {
                message["id"] = json!(id);
            }
            let body = message.to_string();
            write!(input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        }
        input.rewind().unwrap();
        run(Command::new(INKLOOP).arg("lsp").stdin(input)).status
    };
    assert_eq!(status_after(&["shutdown", "exit"]), 0);
    assert_eq!(status_after(&["exit"]), 1);
}
