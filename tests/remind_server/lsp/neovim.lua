-- Works Neovim as docs/other-editors.md says, and prints what it shows as JSON.

local function eventually(what, condition)
  local found
  assert(vim.wait(240000, function() found = condition() return found end, 10), "No " .. what)
  return found
end

local wanted
local function pick(items, options)
  for index, item in ipairs(items) do
    if (options.format_item or tostring)(item):find(wanted[1], 1, true) then
      table.remove(wanted, 1)
      return item, index
    end
  end
  error("Not offered: " .. wanted[1])
end
vim.ui.select = function(items, options, done) done(pick(items, options)) end

local function lens(start, part)
  return eventually("lens " .. start, function()
    for _, each in ipairs(vim.lsp.codelens.get({ bufnr = 0 })) do
      local title = each.lens.command.title
      if vim.startswith(title, start) and title:find(part or "", 1, true) then return title end
    end
  end)
end

local function press(line, column, keys, ...)
  wanted = { ... }
  vim.api.nvim_win_set_cursor(0, { line, column })
  vim.cmd.normal(keys)
end

local seen = {}
vim.cmd.edit("main.py")
seen.risk = lens("Risk")

press(1, 0, "grx", "Predict output", "specialFilter([71")
-- The evaluated answer is shown first, and the model's then replaces it.
seen.result = lens("specialFilter(", "disputed")
local diagnostic = eventually("diagnostic", function() return vim.diagnostic.get(0)[1] end)
seen.diagnostic = { diagnostic.code, diagnostic.lnum, diagnostic.col, diagnostic.end_col }
seen.hint = eventually("hint", function() return vim.lsp.inlay_hint.get({ bufnr = 0 })[1] end).inlay_hint.label

press(5, 15, "K")
local float = eventually("hover", function() return vim.b.lsp_floating_preview end)
seen.hover = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(float), 0, -1, true), "\n")
vim.api.nvim_win_close(float, true)

vim.cmd("Predict specialFilter([15])")
seen.typed = lens("specialFilter([15])", "disputed")

press(3, 4, "gra", "Show trace")
eventually("trace", function() return vim.endswith(vim.api.nvim_buf_get_name(0), "trace.txt") end)
seen.trace = vim.api.nvim_buf_get_lines(0, 0, 1, true)[1]

io.stdout:write(vim.json.encode(seen))
