-- Changes nothing, and is refused whenever a step that stores something would be.
return true
