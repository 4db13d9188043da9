-- Go down the faces, choosing how many of the dice not yet placed show each. Once enough dice are placed to keep,
-- the rest may show anything lower, and the roll is finished: its face is set to 0.
CREATE MACRO keep_highest(count, sides, keep) AS TABLE
SELECT counted.*
FROM (
  SELECT dicesql_whole(count, 0, 'count'), dicesql_whole(sides, 1, 'sides'), dicesql_whole(keep, 0, 'keep')
) AS given(n, s, k),
LATERAL (
  WITH RECURSIVE
  choices AS (
    SELECT face, placed, given.n - placed AS free, unnest(generate_series(0, given.n - placed)) AS showing,
      least(given.k, given.n) - placed AS wanted, dicesql_fits(given.n, given.s) AS fits
    FROM (SELECT unnest(generate_series(1, given.s)) AS face),
      (SELECT unnest(range(greatest(least(given.k, given.n), 1))) AS placed)
    WHERE given.k IS NOT NULL
  ),
  moves AS (
    SELECT face, placed, least(showing, wanted) AS kept, showing >= wanted AS finished,
      sum(CASE WHEN fits THEN
        dicesql_choose(free, showing) * dicesql_power(face - 1, CASE WHEN showing >= wanted THEN free - showing ELSE 0 END)
      END) AS ways,
      sum(dicesql_binomial(free, showing, 1, face)) AS share
    FROM choices WHERE face > 1 OR showing = free
    GROUP BY 1, 2, 3, 4
  ),
  rolled(face, placed, total, ways, share) AS (
    SELECT given.s, CAST(0 AS BIGINT), CAST(0 AS BIGINT), CAST(1 AS HUGEINT), CAST(1 AS DOUBLE)
    UNION ALL
    SELECT CASE WHEN m.finished THEN 0 ELSE r.face - 1 END, r.placed + m.kept, r.total + m.kept * r.face,
      sum(r.ways * m.ways), sum(r.share * m.share)
    FROM rolled AS r JOIN moves AS m ON m.face = r.face AND m.placed = r.placed
    GROUP BY 1, 2, 3
  )
  SELECT total AS result, ways,
    coalesce(ways / sum(ways) OVER (), share / sum(share) OVER ()) AS probability,
    coalesce(sum(ways) OVER down / sum(ways) OVER (), least(sum(share) OVER down / sum(share) OVER (), 1)) AS at_least,
    coalesce(sum(ways) OVER up / sum(ways) OVER (), least(sum(share) OVER up / sum(share) OVER (), 1)) AS at_most
  FROM (SELECT total, sum(ways) AS ways, sum(share) AS share FROM rolled WHERE face = 0 GROUP BY total)
  WINDOW up AS (ORDER BY total), down AS (ORDER BY total DESC)
) AS counted
ORDER BY result;
COMMENT ON MACRO TABLE keep_highest IS
  'The sum of the highest few dice: FROM keep_highest(4, 6, 3). Past 128 bits, ways is NULL.';

-- Turn every die upside down, and the lowest are the highest.
CREATE MACRO keep_lowest(count, sides, keep) AS TABLE
SELECT least(asked.k, asked.n) * (asked.s + 1) - flipped.result AS result, flipped.ways, flipped.probability,
  flipped.at_most AS at_least, flipped.at_least AS at_most
FROM (
  SELECT dicesql_whole(count, 0, 'count'), dicesql_whole(sides, 1, 'sides'), dicesql_whole(keep, 0, 'keep')
) AS asked(n, s, k), keep_highest(asked.n, asked.s, asked.k) AS flipped
ORDER BY 1;
COMMENT ON MACRO TABLE keep_lowest IS
  'The sum of the lowest few dice: FROM keep_lowest(2, 20, 1). Past 128 bits, ways is NULL.';
