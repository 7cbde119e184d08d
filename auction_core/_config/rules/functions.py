"""The functions that a formula may call, defined in the language of formulas itself.

A parameter's letter gives its type. A name may have a definition for each of several types.
"""

NUMBER, TEXT, DATE = "number", "text", "date"
TYPES = {
    **dict.fromkeys("xyz", NUMBER),
    **dict.fromkeys("stu", TEXT),
    **dict.fromkeys("de", DATE),
    **dict.fromkeys("ab"),  # of any one type
}

PRIMITIVES: dict[str, tuple[str | None, str | None]] = {
    "+(x, y)": ("add", NUMBER),
    "-(x, y)": ("subtract", NUMBER),
    "*(x, y)": ("multiply", NUMBER),
    "/(x, y)": ("divide", NUMBER),
    "=(a, b)": ("equal", NUMBER),
    "<(a, b)": ("less", NUMBER),
    "||(s, t)": ("concatenate", TEXT),
    "power(x, y)": ("power", NUMBER),
    "ln(x)": ("ln", NUMBER),
    "exp(x)": ("exp", NUMBER),
    "floor(x)": ("floor", NUMBER),
    "sin(x)": ("sin", NUMBER),
    "cos(x)": ("cos", NUMBER),
    "atan2(x, y)": ("atan2", NUMBER),
    "isnull(a)": ("missing", NUMBER),
    "if(x, a, b)": ("if", None),
    "lower(s)": ("lower", TEXT),
    "upper(s)": ("upper", TEXT),
    "trim(s)": ("trim", TEXT),
    "replace(s, t, u)": ("replace", TEXT),
    "length(s)": ("length", NUMBER),
    "strpos(s, t)": ("position", NUMBER),
    "like(s, t)": ("like", NUMBER),
    "_substring(s, x, y)": ("substring", TEXT),
    "_digits(x)": ("digits", TEXT),
    "epoch(d)": (None, NUMBER),
    "to_timestamp(x)": (None, DATE),
}
"""The operation, or None if only the type changes, and the type, or None for that of `a`."""

DEFINITIONS = {
    # Conditions. A missing value is neither true nor false.
    "not(x)": "x = 0",
    "and(x, y)": "if(x = 0, 0, if(y = 0, 0, x * y <> 0))",
    "or(x, y)": "if(x, 1, if(y, 1, x + y))",
    "<>(a, b)": "NOT a = b",
    ">(a, b)": "b < a",
    "<=(a, b)": "NOT b < a",
    ">=(a, b)": "NOT a < b",
    "is(a, b)": "coalesce(a = b, isnull(a) * isnull(b))",
    "coalesce(a, b)": "if(isnull(a), b, a)",
    "nullif(a, b)": "if(a = b, NULL, a)",
    "least(a, b)": "if(b < a, b, coalesce(a, b))",
    "greatest(a, b)": "if(a < b, b, coalesce(a, b))",
    # Numbers.
    "%(x, y)": "x - y * trunc(x / y)",
    "//(x, y)": "trunc(x / y)",
    "abs(x)": "if(x < 0, -x, x)",
    "sign(x)": "(0 < x) - (x < 0)",
    "ceil(x)": "-floor(-x)",
    "trunc(x)": "if(x < 0, ceil(x), floor(x))",
    "round(x)": "sign(x) * floor(abs(x) + 0.5)",
    "round(x, y)": "round(x * power(10, y)) / power(10, y)",
    "clip(x, y, z)": "if(x < y, y, if(z < x, z, x))",
    "sqrt(x)": "power(x, 0.5)",
    "cbrt(x)": "sign(x) * power(abs(x), 1 / 3)",
    "square(x)": "x * x",
    "log(x)": "log10(x)",
    "log(x, y)": "ln(y) / ln(x)",
    "log2(x)": "log(2, x)",
    "log10(x)": "log(10, x)",
    "log1p(x)": "ln(1 + x)",
    "pi()": "3.141592653589793",
    "radians(x)": "x * pi() / 180",
    "degrees(x)": "x * 180 / pi()",
    "tan(x)": "sin(x) / cos(x)",
    "tanh(x)": "1 - 2 / (exp(2 * x) + 1)",
    "atan(x)": "atan2(x, 1)",
    "asin(x)": "atan2(x, sqrt(1 - x * x))",
    "acos(x)": "atan2(sqrt(1 - x * x), x)",
    # Text.
    "concat(a, b)": "coalesce(text(a), '') || coalesce(text(b), '')",
    "contains(s, t)": "0 < strpos(s, t)",
    "starts_with(s, t)": "strpos(s, t) = 1",
    "ends_with(s, t)": "right(s, length(t)) = t",
    "left(s, x)": "substring(s, 1, x)",
    "right(s, x)": "substring(s, greatest(length(s) - x + 1, 1))",
    "substring(s, x)": "substring(s, x, length(s))",
    "substring(s, x, y)": "_substring("
    "s, clip(floor(if(x < 0, length(s) + x + 1, x)), 1, 1e9), clip(floor(y), 0, 1e9))",
    "text(s)": "s",
    "text(x)": "_digits(round(x))",
    # Dates. Their difference is a number of days.
    "-(d, e)": "(epoch(d) - epoch(e)) / 86400",
    "-(d, x)": "d + -x",
    "+(d, x)": "to_timestamp(epoch(d) + 86400 * x)",
    "+(x, d)": "d + x",
    "datediff(d, e)": "_days(d) - _days(e)",
    "julianday(d)": "epoch(d) / 86400 + 2440587.5",
    "epoch(x)": "86400 * x",
    "date(d)": "to_timestamp(86400 * _days(d))",
    "timestamp(d)": "d",
    "year(d)": "floor(_months(d) / 12)",
    "quarter(d)": "ceil(month(d) / 3)",
    "month(d)": "_cycle(_months(d), 12) + 1",
    "week(d)": "ceil(dayofyear(d + 4 - isodow(d)) / 7)",
    "day(d)": "_days(d) - _first_day(_months(d)) + 1",
    "day(x)": "trunc(x)",
    "dayofyear(d)": "_days(d) - _first_day(12 * year(d)) + 1",
    "dayofweek(d)": "_cycle(_days(d) + 4, 7)",
    "isodow(d)": "_cycle(_days(d) + 3, 7) + 1",
    "dayname(d)": "CASE dayofweek(d) WHEN 0 THEN 'Sunday' WHEN 1 THEN 'Monday' WHEN 2 THEN "
    "'Tuesday' WHEN 3 THEN 'Wednesday' WHEN 4 THEN 'Thursday' WHEN 5 THEN 'Friday' WHEN 6 THEN "
    "'Saturday' END",
    "hour(d)": "_cycle(_hours(d), 24)",
    "minute(d)": "_cycle(_minutes(d), 60)",
    "second(d)": "_cycle(_seconds(d), 60)",
    "make_date(x, y, z)": "_month_start(12 * x + y - 1) + (z - 1)",
    "last_day(d)": "_month_start(_months(d) + 1) - 1",
    "add_months(d, x)": "least(_month_start(_months(d) + x) + (day(d) - 1), "
    "_month_start(_months(d) + x + 1) - 1) + (d - date(d))",
    # How many of each unit have begun since some origin, and when the one of that number begins.
    "_seconds(d)": "floor(epoch(d))",
    "_minutes(d)": "floor(epoch(d) / 60)",
    "_hours(d)": "floor(epoch(d) / 3600)",
    "_days(d)": "floor(epoch(d) / 86400)",
    "_weeks(d)": "floor((_days(d) + 3) / 7)",
    "_months(d)": "_settled(_days(d), floor((_days(d) + 719543) / 30.436875))",
    "_quarters(d)": "floor(_months(d) / 3)",
    "_years(d)": "year(d)",
    "_second_start(x)": "to_timestamp(x)",
    "_minute_start(x)": "to_timestamp(60 * x)",
    "_hour_start(x)": "to_timestamp(3600 * x)",
    "_day_start(x)": "to_timestamp(86400 * x)",
    "_week_start(x)": "_day_start(7 * x - 3)",
    "_month_start(x)": "_day_start(_first_day(x))",
    "_quarter_start(x)": "_month_start(3 * x)",
    "_year_start(x)": "_month_start(12 * x)",
    # The month of the day x, given a guess y that is right or one too late.
    "_settled(x, y)": "y - (x < _first_day(y))",
    # The day on which a month begins. Years are counted from March, so that a leap day is last.
    "_first_day(x)": "_march(floor((x - 2) / 12)) + floor((153 * _cycle(x - 2, 12) + 2) / 5)",
    "_march(x)": "365 * x + floor(x / 4) - floor(x / 100) + floor(x / 400) - 719468",
    "_cycle(x, y)": "x - y * floor(x / y)",
}

SYNONYMS = {
    "ceiling": "ceil",
    "char_length": "length",
    "dayofmonth": "day",
    "datepart": "date_part",
    "date_diff": "datediff",
    "dow": "dayofweek",
    "doy": "dayofyear",
    "ifnull": "coalesce",
    "iif": "if",
    "instr": "strpos",
    "isnan": "isnull",
    "len": "length",
    "max": "greatest",
    "min": "least",
    "mod": "%",
    "nvl": "coalesce",
    "pow": "power",
    "substr": "substring",
    "weekday": "dayofweek",
    "weekofyear": "week",
}
"""Other engines' names."""

VARIADIC = ("coalesce", "concat", "greatest", "least")
OF_A_UNIT = ("date_part", "date_trunc", "datediff")
"""These take a unit of time first."""

DAYS_IN = {"second": 1 / 86_400, "minute": 1 / 1_440, "hour": 1 / 24, "day": 1.0, "week": 7.0}
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
