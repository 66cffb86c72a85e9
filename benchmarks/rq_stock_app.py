"""An unlimited job for RQ. A stock worker imports it in each work horse."""


def unlimited(number: int) -> int:
    return number
