-- Launches `count` copies of a draft, numbered from `first`, as that many calls of defer() would.
-- Include: jobs/states
for number = request.first, request.first + request.count - 1 do
  request.draft.id = string.format('%036d', number)
  Job.launch(request.draft)
end
