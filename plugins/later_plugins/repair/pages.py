"""How many records one step of a check looks at."""

PAGE = 200
