-- A stored record that has this field, or nothing if it is missing or unreadable.
local function readable(stored, field)
  local sound, record = pcall(cjson.decode, stored)
  return sound and type(record) == 'table' and record[field] and record or nil
end
