"""Three hours in which one account has very many ties, as `actor target time` rows."""

from tests.support.events import T0

SHAPES = ("heard by all", "acts on all", "both")


def hub_rows(shape, size):
    for number in range(size):
        time = T0 + number * 3 * 3600 // size
        if shape != "acts on all":
            yield f"u{number} hub {time}\n"
        if shape != "heard by all":
            yield f"hub u{number} {time}\n"
        if number % 10 == 0:  # Triangles through the hub.
            yield f"u{number} u{number + 1} {time}\n"
