-- What other features fill in: the gate, the owners of jobs by kind, work for each tick, and the part of that work that
-- only deletes. A library that does so names the gate, or its kinds of owner, on a `Provides` line.
-- Include on demand: providers
local Gate, Owners, Tickers, Purgers = {}, {}, {}, {}
local deferred = {}  -- set by storage/scripts.py

-- Defines the plugin that provides `name`, or with no name all of them. `deferred` has pairs: " name name ", function.
local function require_plugin(name)
  for index = 2, #deferred, 2 do
    local define = deferred[index]
    if define and (not name or string.find(deferred[index - 1], ' ' .. name .. ' ', 1, true)) then
      deferred[index] = false
      define()
    end
  end
end

setmetatable(Owners, {__index = function(_, kind)
  require_plugin(kind)
  return rawget(Owners, kind)
end})

setmetatable(Gate, {__index = function(_, name)
  require_plugin('gate')
  return rawget(Gate, name)
end})
