"""Telling latitude and longitude by their names."""

import re

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LATITUDE = re.compile(r"latitud[a-z]*|lats?", re.IGNORECASE)
_LONGITUDE = re.compile(r"longitud[a-z]*|long|lons?|lng", re.IGNORECASE)


def latitude_and_longitude(columns: list[str]) -> list[str] | None:
    """Where the names leave no doubt. Of just two columns, one name is enough.

    The name is a whole word, as in `pickup_lat`, or all that two columns differ by, as in `XLAT`
    and `XLONG`.
    """
    latitudes, longitudes = (
        [name for name in columns if any(map(known.fullmatch, _WORDS.findall(name)))]
        for known in (_LATITUDE, _LONGITUDE)
    )
    if not latitudes and not longitudes:
        stems = [
            {known.sub("", name): name for name in columns if known.search(name)}
            for known in (_LATITUDE, _LONGITUDE)
        ]
        shared = stems[0].keys() & stems[1].keys()
        latitudes, longitudes = ([side[stem] for stem in shared] for side in stems)
    elif len(columns) == 2:
        latitudes = latitudes or [name for name in columns if name not in longitudes]
        longitudes = longitudes or [name for name in columns if name not in latitudes]
    pair = latitudes + longitudes
    return pair if len(latitudes) == len(longitudes) == 1 and pair[0] != pair[1] else None
