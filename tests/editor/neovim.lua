-- Edits the open file as a user would, and prints what the language server said.

---@param is_done fun(): boolean
local function wait(is_done)
  assert(vim.wait(60000, is_done, 10), "the language server did not answer")
end

wait(function() return #vim.diagnostic.get(0) > 0 end)
local first = vim.diagnostic.get(0)[1]

vim.api.nvim_buf_set_lines(0, 0, -1, false, { "(define-agent a (:model :provider \"openai\" :name \"gpt-6.2-sol\"))" })
wait(function() return #vim.diagnostic.get(0) == 0 end)

local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = 0, character = 44 } }
local _, reply = next(vim.lsp.buf_request_sync(0, "textDocument/completion", place, 60000))
local labels = vim.tbl_map(function(item) return item.label end, reply.result)

io.stdout:write(vim.json.encode({ code = first.code, column = first.col, labels = labels }))
