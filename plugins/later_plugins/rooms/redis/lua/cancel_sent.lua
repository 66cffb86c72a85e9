-- Marks a limit or a whole room, so that the jobs which were sent before now are cancelled when they come to it.
-- Request: room, limit (optional), sent.
-- Include: records
-- Full Redis: frees
local kept = Limit.get(request.limit or request.room .. ':')  -- a room is kept for as long as any of its limits
kept.keep = math.max(kept.keep or 0, now + LONGEST_IN_BROKER)
local target = request.limit and kept or Room.get(request.room)
target.cancelled = {sent = request.sent, order = next_number()}
Limit.save(kept)
Room.save(Room.get(request.room))
