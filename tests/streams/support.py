def fill(stream, count, type="order.created", **options):
    return stream.publish_many(((type, {"n": n}) for n in range(count)), **options)


def offsets(events):
    return [event.offset for event in events]
