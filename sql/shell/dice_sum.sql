-- Add one die at a time. `ways` starts as NULL if it would pass 128 bits, and then the floating-point `share` is used.
CREATE MACRO dice_sum(count, sides) AS TABLE
SELECT counted.*
FROM (SELECT dicesql_whole(count, 0, 'count'), dicesql_whole(sides, 1, 'sides')) AS given(n, s),
LATERAL (
  WITH RECURSIVE added(dice, total, ways, share) AS (
    SELECT CAST(0 AS BIGINT), CAST(0 AS BIGINT),
      CASE WHEN dicesql_fits(given.n, given.s) THEN CAST(1 AS HUGEINT) END, CAST(1 AS DOUBLE)
    WHERE given.s IS NOT NULL
    UNION ALL
    SELECT dice + 1, total, sum(ways), sum(share)
    FROM (
      SELECT dice, total + unnest(generate_series(1, given.s)) AS total, ways, share / given.s AS share
      FROM added WHERE dice < given.n
    )
    GROUP BY dice, total
  )
  SELECT total AS result, ways,
    coalesce(ways / sum(ways) OVER (), share / sum(share) OVER ()) AS probability,
    coalesce(sum(ways) OVER down / sum(ways) OVER (), least(sum(share) OVER down / sum(share) OVER (), 1)) AS at_least,
    coalesce(sum(ways) OVER up / sum(ways) OVER (), least(sum(share) OVER up / sum(share) OVER (), 1)) AS at_most
  FROM added WHERE dice = given.n
  WINDOW up AS (ORDER BY total), down AS (ORDER BY total DESC)
) AS counted
ORDER BY result;
COMMENT ON MACRO TABLE dice_sum IS 'The sum of several dice: FROM dice_sum(3, 6). Past 128 bits, ways is NULL.';
