"""Telling latitude and longitude by their names."""

import re

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LATITUDE = {"lat", "lats", "latitude", "latitudes"}
_LONGITUDE = {"lon", "lons", "lng", "long", "longitude", "longitudes"}


def latitude_and_longitude(columns: list[str]) -> list[str] | None:
    """Where the names leave no doubt. Of just two columns, one name is enough."""
    latitudes, longitudes = (
        [name for name in columns if known & set(map(str.lower, _WORDS.findall(name)))]
        for known in (_LATITUDE, _LONGITUDE)
    )
    if len(columns) == 2:
        latitudes = latitudes or [name for name in columns if name not in longitudes]
        longitudes = longitudes or [name for name in columns if name not in latitudes]
    pair = latitudes + longitudes
    return pair if len(latitudes) == len(longitudes) == 1 and pair[0] != pair[1] else None
