"""An unlimited job for RQ."""


def unlimited(number: int) -> int:
    return number
