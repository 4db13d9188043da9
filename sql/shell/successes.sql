-- The binomial distribution: choose which dice succeed, then a good face for each of them and a bad one for the rest.
CREATE MACRO successes(count, sides, target) AS TABLE
SELECT counted.*
FROM (
  SELECT dicesql_whole(count, 0, 'count'), dicesql_whole(sides, 1, 'sides'), dicesql_whole(target, NULL, 'target')
) AS given(n, s, t),
LATERAL (
  SELECT hits AS result, ways,
    coalesce(ways / sum(ways) OVER (), share / sum(share) OVER ()) AS probability,
    coalesce(sum(ways) OVER down / sum(ways) OVER (), least(sum(share) OVER down / sum(share) OVER (), 1)) AS at_least,
    coalesce(sum(ways) OVER up / sum(ways) OVER (), least(sum(share) OVER up / sum(share) OVER (), 1)) AS at_most
  FROM (
    SELECT hits, dicesql_binomial(n, hits, good, s) AS share,
      CASE WHEN dicesql_fits(n, s) THEN
        dicesql_choose(n, hits) * dicesql_power(good, hits) * dicesql_power(s - good, n - hits)
      END AS ways
    FROM (
      SELECT given.n AS n, given.s AS s, least(greatest(given.s - given.t + 1, 0), given.s) AS good,
        unnest(generate_series(0, given.n)) AS hits
      WHERE given.s IS NOT NULL AND given.t IS NOT NULL
    )
    WHERE (good > 0 OR hits = 0) AND (good < s OR hits = n)
  )
  WINDOW up AS (ORDER BY hits), down AS (ORDER BY hits DESC)
) AS counted
ORDER BY result;
COMMENT ON MACRO TABLE successes IS
  'How many dice reach a target: FROM successes(5, 10, 8). Past 128 bits, ways is NULL.';
