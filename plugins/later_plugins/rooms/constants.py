"""Values that the engine and its Lua share. Times are in milliseconds."""

from ..core.durations import DAY, HOUR, MINUTE

UNIT = 1_000
"""Amounts are kept in thousandths, so that fractional costs add up exactly."""

RULE_LEASES = 1.5
"""How many leases a declared room lasts: longer than its worker's presence."""

RENEW_RULE_BELOW = 1.4
"""A declaration is renewed once it has fewer leases than this left."""

BREAKER_MEMORY = HOUR
"""How long after its cooldown a breaker remembers failures."""

MOST_OBSERVED = 8
"""Counts from the provider that one limit keeps."""

TRAVEL = 250
"""How much longer one call may take than another to reach the provider."""

PLAN_MEMORY = DAY
"""How long a key remembers its provider's plan, beyond the plan's own period."""

LONGEST_PLAN = 60
"""A plan for more than so many of the room's periods would make its log long, and is left to the provider's count."""

USUAL_REFILL = MINUTE
"""How long a bucket is taken to need to fill, until a reply or the room says."""

LONGEST_REFILL = 32 * DAY

FOREIGN_MEMORY = 5_000
"""About how long it is remembered that others took from a provider's bucket."""

UNKNOWN_RESET = 1_000
"""How soon a spent calendar quota is looked at again, while no worker has said when it resets."""

EXACT_ENTRIES = 256
"""Past so many entries in a limit's log, starts within one slice of the period share the later time."""

LOG_SLICES = 1_000

MOST_LOWS = 32
"""Low points that a bucket keeps, to bound refunds."""

AMOUNT_TOLERANCE = 0.001
TIME_TOLERANCE = 0.000001
"""Floating-point error that a bucket ignores when it rounds up."""

FREE = "|"
"""Stands for the limit of a line whose lanes wait only for a worker."""

LANE_RANK = 10**12
"""What one level of priority is worth in a lane's order."""

FRONT_PRIORITY = 256
"""The priority of a job that is put back first in its lane: above any that a user can give."""

FIRST_GRACE = 100
"""How long a lane's share is first kept for it after it is ready."""

CLAIM_PER_MOVE = 30_000
MOVES_BEFORE_CLAIM = 3
"""A lane that has been moved between limits so often keeps its share, for ``CLAIM_PER_MOVE`` for each move."""

MOST_MOVES = 200
"""Lanes that one step moves in search of a job."""

MOST_SET_ASIDE = 20
"""Jobs of unknown tasks that one look sets aside."""

CALLER_BUDGET = 50
"""How much of a pump's work is done by a caller who waits in place."""

MOST_CALLERS_STARTED = 20
"""Callers ahead of it that such a caller starts in one step."""

PACE_JOBS = 32
PACE_SPAN = 60_000
"""A backlog's pace is measured over about so many jobs or this long, whichever is more."""

# An adaptive limit. See engine/adaptive.py.

RAMP_RATE = 0.02
RAMP_GROWTH = 720
RAMP_SLACK = 500
"""Until its first refusal, a key starts ten calls at once, then twenty a second, and doubles that twice a second."""

RAMP_MEMORY = MINUTE
ADAPTED_MEMORY = 7 * DAY
"""How long an idle key remembers its pace, before and after its first refusal."""

PACE_SLACK = 50
"""How far starts may run ahead of the pace, which makes up for workers that come late."""

PACE_MARGIN = 0.1
"""How far below the measured limit a run begins."""

CALLS_PER_REFUSAL = 100
RUN_PER_PAUSE = 18
"""A settled run has at least so many calls for each refusal, and lasts so many times its pause."""

FEW_CALLS = 10
"""Too few to measure a limit by."""

SHORTEST_CLIMB = 20
"""In so many calls, a climb raises the pace by about two thirds."""

CLIMB_KEPT = 0.7
"""A refusal comes some time after the limit was passed, which is taken to have been this far into the climb."""

RISEN = 1.4
"""A climb that raises the measure by more than this has found a new limit."""

FIRST_PAUSE = 100
LONGEST_PAUSE = 5 * MINUTE

LONGEST_LAG = 2_000
"""The longest that the first call after a pause goes alone, in case it is refused."""

IDLE_GAP = 2_000

ITEMS_PER_STEP = 250
"""Items of a coalesced call that one step takes, puts back or ends."""
