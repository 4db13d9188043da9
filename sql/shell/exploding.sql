-- A result is so many top faces and then one lower face, so just one sequence of rolls gives it.
-- Ways are out of sides ^ (the most rolls that a listed result takes).
CREATE MACRO exploding(sides, up_to) AS TABLE
SELECT counted.*
FROM (SELECT dicesql_whole(sides, 2, 'sides'), dicesql_whole(up_to, 1, 'up_to')) AS given(s, top),
LATERAL (
  SELECT total AS result,
    CASE WHEN dicesql_fits(most, s) THEN dicesql_power(s, most - rolls) END AS ways,
    1 / pow(s, rolls) AS probability,
    (s - total % s + 1) / pow(s, rolls) AS at_least,
    1 - (s - total % s) / pow(s, rolls) AS at_most
  FROM (
    SELECT given.s AS s, total, total // given.s + 1 AS rolls, (given.top - 1) // given.s + 1 AS most
    FROM (SELECT unnest(generate_series(1, given.top)) AS total)
  )
  WHERE total % s <> 0
) AS counted
ORDER BY result;
COMMENT ON MACRO TABLE exploding IS
  'One die, rolled again and added on its top face: FROM exploding(6, 30). Results past up_to are not listed, but at_least counts them.';
