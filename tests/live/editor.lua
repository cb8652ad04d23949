-- Drives `xio lsp` with Neovim's own client, and prints what it saw as JSON.
local seen = {}
local client = vim.lsp.start_client({ cmd = { "xio", "lsp" }, root_dir = vim.fn.getcwd() })
local PATIENCE_MS = 20000

local function open(name)
  vim.cmd("hide edit " .. vim.fn.fnameescape(name))
  vim.lsp.buf_attach_client(0, client)
  vim.wait(PATIENCE_MS, function() return vim.lsp.get_client_by_id(client).initialized end)
end

-- The text that each diagnostic underlines, with its message.
local function diagnostics_once(count)
  vim.wait(PATIENCE_MS, function() return #vim.diagnostic.get(0) == count end)
  return vim.tbl_map(function(found)
    local line = vim.api.nvim_buf_get_lines(0, found.lnum, found.lnum + 1, true)[1]
    return { line:sub(found.col + 1, found.end_col), found.message }
  end, vim.diagnostic.get(0))
end

local function ask(method, parameters)
  return vim.lsp.buf_request_sync(0, "textDocument/" .. method, parameters, PATIENCE_MS)[client].result
end

-- Asks about the place that a search finds first.
local function ask_at(pattern, method)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern, "c") > 0, pattern)
  return ask(method, vim.lsp.util.make_position_params())
end

local function completions_at(pattern)
  return vim.tbl_map(function(item) return item.label end, ask_at(pattern, "completion"))
end

local function definition_of(pattern)
  local item = vim.lsp.util.locations_to_items({ ask_at(pattern, "definition") }, "utf-16")[1]
  return { vim.fn.fnamemodify(item.filename, ":t"), item.text:sub(item.col) }
end

local function session()
  open("règles/slow.asl")
  seen.unit_error = diagnostics_once(1)
  vim.cmd("%s/5 kB/LIMIT/")
  seen.mended = diagnostics_once(0)
  seen.hover = ask_at([[d\.\zsread_time]], "hover").contents.value
  seen.hover_in_template = ask_at([[{{ d\.\zsmodel]], "hover").contents.value
  seen.constant = definition_of([[> \zsLIMIT]])
  seen.metric = definition_of([[d\.\zsread_time]])
  local format = vim.lsp.util.make_formatting_params()
  vim.lsp.util.apply_text_edits(ask("formatting", format), vim.api.nvim_get_current_buf(), "utf-16")
  seen.formatted = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")

  vim.fn.append("$", { "property half (Job j) {", '  condition: "😀" != "é" and sum(x.pci. where x in j.disks and Di )' })
  seen.members = completions_at([[x\.pci\.\zs]])
  seen.names = completions_at([[and Di\zs]])

  open("règles/slow.yaml")
  seen.yaml_error = diagnostics_once(1)
  seen.yaml_members = completions_at([[busiest\.\zs]])
end

local succeeded, failure = pcall(session)
seen.failure = not succeeded and failure or nil
io.stdout:write(vim.fn.json_encode(seen))
vim.cmd("qall!")
