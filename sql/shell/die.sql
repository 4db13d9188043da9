-- Every table macro first binds its arguments in one subquery with no other name in sight.
-- Otherwise a column inside the macro would capture a caller's column of the same name.
CREATE MACRO die(sides) AS TABLE
SELECT
  face AS result,
  CAST(1 AS HUGEINT) AS ways,
  1 / given.s AS probability,
  (given.s - face + 1) / given.s AS at_least,
  face / given.s AS at_most
FROM (SELECT dicesql_whole(sides, 1, 'sides')) AS given(s),
  LATERAL (SELECT unnest(generate_series(1, given.s))) AS faces(face)
ORDER BY result;
COMMENT ON MACRO TABLE die IS 'One fair die: FROM die(20).';
