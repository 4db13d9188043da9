-- Whole-number arithmetic for the other macros. DuckDB's own pow() and factorials pass through floats, or overflow early.

CREATE MACRO dicesql_whole(given, lowest, what) AS CASE
  WHEN CAST(given AS DOUBLE) <> CAST(given AS BIGINT) THEN error(what || ' must be a whole number, not ' || given)
  WHEN CAST(given AS BIGINT) < lowest THEN error(what || ' must be at least ' || lowest || ', not ' || given)
  ELSE CAST(given AS BIGINT)
END;
COMMENT ON MACRO dicesql_whole IS 'For the dice macros: check that an argument is a whole number.';

CREATE MACRO dicesql_fits(dice, faces) AS dice * log2(faces) < 127;
COMMENT ON MACRO dicesql_fits IS 'For the dice macros: whether the ways to roll some dice fit a HUGEINT.';

-- In DuckDB 1.5, a column that the lambda of list_reduce reads may come from another row.
-- So the next two macros put all that a step needs into the list, and their lambdas read nothing else.
CREATE MACRO dicesql_power(base, exponent) AS list_reduce(
  repeat([CAST(base AS HUGEINT)], least(exponent, 128)), lambda _power, _base: _power * _base, CAST(1 AS HUGEINT)
);
COMMENT ON MACRO dicesql_power IS 'For the dice macros: an exact power.';

-- Step i multiplies by (items + 1 - i) / i, dividing first so that nothing passes the answer.
CREATE MACRO dicesql_choose(items, chosen) AS list_reduce(
  range(items, items - least(chosen, items - chosen), -1),
  lambda _ways, _factor, _i: _ways // _i * _factor + _ways % _i * _factor // _i,
  CAST(1 AS HUGEINT)
);
COMMENT ON MACRO dicesql_choose IS 'For the dice macros: an exact binomial coefficient.';

CREATE MACRO dicesql_binomial(dice, hits, good, faces) AS CASE
  WHEN good = 0 THEN CAST(hits = 0 AS DOUBLE)
  WHEN good = faces THEN CAST(hits = dice AS DOUBLE)
  ELSE exp(
    lgamma(dice + 1) - lgamma(hits + 1) - lgamma(dice - hits + 1)
    + hits * ln(good / faces) + (dice - hits) * ln((faces - good) / faces)
  )
END;
COMMENT ON MACRO dicesql_binomial IS 'For the dice macros: the chance that just so many dice show a good face.';
