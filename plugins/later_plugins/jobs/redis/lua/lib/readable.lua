-- A stored record that has this field, or nothing if it is missing or unreadable.
local function readable(stored, field)
  local sound, record = pcall(cjson.decode, stored)
  return sound and type(record) == 'table' and record[field] and record or nil
end

-- The same for a job's record, which is given its id.
local function readable_job(id, stored)
  local job = readable(stored, 'route')
  if not (job and job.task and job.state) then return nil end
  job.id = id
  return job
end
