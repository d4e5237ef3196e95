"""The names of observed weather, in English, German, French, Spanish and Dutch, and in services' exports."""

import re
from collections.abc import Sequence

from babe_sim.data.tables.headings import words

_PLAIN = (
    "temperatu(res?|ra?|ur)|rainfall|snowfall|precipitations?|precipitacion(es)?|humidity|humidite|humedad"
    "|niederschlags?|neerslag"
)
"""Each is weather whatever else the name says, such as a place."""

_ELEMENT = (
    f"{_PLAIN}|weather(sit)?|sky|[ad]?temp|celsius|fahrenheit|heat|feels|frost|dew|hum(id)?|rain(y|ing|ed)?|showers|drizzle"
    "|prec(ip)?|snow(y|ing)?|hail|sleet|fog(gy)?|(thunder)?storm|thunder|sun(shine|ny|light)|windy?|gusts?"
    "|cloud(s|y|iness)?|overcast|uv|irradiance|evapo(transpi)?ration"
    "|wetter(lage)?|hitze|regen|schnee(fall)?|sonnen?(schein)?|bewoe?lkung|wolken|bedeckungs?"
    "|feucht(e|igkeit)|luftdruck|nebel|gewitter|sturm|boe?en|taupunkt"
    "|meteo|chaleur|pluies?|pluviometrie|neige|soleil|ensoleillement|vent|rafales?|nuages?|nebulosite|ciel"
    "|brouillard|orages?"
    "|clima|calor|lluvias?|nieve|insolacion|viento|rachas?|nubes|nubosidad|niebla|tormenta|cielo"
    "|weer|hitte|sneeuw|zonneschijn|bewolking|vochtigheid|luchtdruk|onweer"
    # The codes of Meteostat, NOAA, NASA, the DWD and AEMET.
    "|t(min|max|avg|mean|med|obs|sun|2m)|prcp|snwd|sndp|wdir|wspd|wpgt|dwpt|rhum|cldc|awnd|psun|wdsp|mxspd"
    r"|dewp|w[sd]f[125g]|wt[012]\d|rh2m|prectotcorr|t[mxn]k|[rs]sk|sdk|velmedia"
)
"""Each is weather if the rest of the name only says how it is measured: not in `rain_coats`."""

_VAGUE = "sun|sol|zon|temps|tiempo|coco|pres(sure|sion|ion)?|slp|rh|visibility|radiation|conditions"
"""Each is weather only beside other weather, or with a duration. `sun` may be Sunday, and `tiempo` time."""

_DURATION = "dur(ation|ee)?|hours?|hrs|minutes|dauer|stunden|heures|horas|uren|duur"
_MEASURE = (
    f"{_DURATION}|mean|avg|average|median?|(min|max)(imum|imale?|ima)?|hi(gh|ghest)?|low?|lowest|total|sum|daily"
    "|hourly|weekly|monthly|daytime|night|morning|noon|midday|afternoon|evening|today|flag|observed|obs|actual|measured|air"
    "|dry|wet|bulb|soil|out(side|doors?)|local|apparent|like|rel(ative?|ativa|atieve)?|good|bad|nice|heavy"
    "|light|clear|misty?|partly|hot|cold|warm|height|depth|amount|speed|dir(ection)?|dominant|peak|sustained"
    "|cover(age)?|index|chill|point|wave|code|type|main|desc(ription)?|summary|conditions?|situation|sea"
    "|level|surface|station|solar|shortwave|global|deg(rees?)?|celsius|fahrenheit|percent(age)?|inch(es)?"
    "|luft|aussen|tages|mittel|mittlere|hoe?chst|tiefst|durchschnitts?|gefue?hlte|menge|hoe?he|summe|grad"
    "|geschwindigkeit|stae?rke|richtung"
    "|moy(enne)?|exterieure|ressentie|vitesse|hauteur|cumul|velocidad"
    "|gem(iddelde)?|lucht|buiten|gevoels|snelheid|kracht|richting"
)
_UNIT = r"[cfhkms0]|[mc]m|k?m[ps]?h|kph|km|ms|knots|hpa|mbar|pct|mj|m2|okta|\d+([acp]?m|h)"
_FILLER = "is|has|was|day|of|in|at|to|all|mid|id|msl|wmo|et0|fao|de|du|del|d|la"
_OTHER_DAY = (
    r"forecast.*|.+forecast|fcst|fc|pred(icted|iction)?|expected|outlook|prob(ability)?|chance|planned"
    r"|tomorrow|next|lead\d*|lag(ged)?\d*|yesterdays?|prev(ious)?|last|past|prior|before|ago|ly|t|\d+d"
    "|rolling|normals?|usual|typical|historic(al)?|seasonal"
    "|.*vorhersage|.*prognose|erwartete?|gestern|vor(tag|woche|jahr)e?s?|letzte[nrs]?"
    "|prevision(es|s)?|prevues?|hier|veille|demain|precedente?"
    "|pronostico|previst[ao]|ayer|anterior"
    "|.*verwachting|verwachte?|voorspel.*|gisteren|vorige?"
)
"""A forecast, a normal or a past value is known ahead."""

_WEEKDAY = "mon|tue|wed|thu|fri|sat|zat"


def observed_weather(names: Sequence[str]) -> list[str]:
    """The drivers whose names say that they are the day's weather, as it turned out.

    >>> observed_weather(["temperature_2m_max_(°c)", "regenmenge", "rain_forecast", "sun_cream", "price"])
    ['temperature_2m_max_(°c)', 'regenmenge']
    """
    split = {name: words(re.sub("^t_(?=min|max|avg|mean)", "t", name)) for name in names}
    split = {name: parts for name, parts in split.items() if not _has(parts, _OTHER_DAY)}
    sure = [name for name, parts in split.items() if _has(parts, _PLAIN) or _measures(parts, _ELEMENT)]
    in_company = bool(sure) and not any(_has(parts, _WEEKDAY) for parts in split.values())
    return [
        name
        for name, parts in split.items()
        if name in sure or (_measures(parts, _VAGUE) and (in_company or re.search(_DURATION, name)))
    ]


def _has(parts: list[str], pattern: str) -> bool:
    return any(re.fullmatch(pattern, part) for part in parts)


def _measures(parts: list[str], element: str) -> bool:
    """Whether the words name an element, and otherwise only its measure. `maxtempc` joins three."""
    joined = f"({_MEASURE}){{0,4}}({element})({_MEASURE}|{element}){{0,3}}({_UNIT})?"
    rest = [part for part in parts if not re.fullmatch(joined, part)]
    return len(rest) < len(parts) and all(_has([part], f"{_MEASURE}|{_UNIT}|{_FILLER}") for part in rest)
