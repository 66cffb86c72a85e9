-- Functions that plugins add, each called for every emitted event in the step that stores it. See streams/listeners.py.
local Listeners = {}
