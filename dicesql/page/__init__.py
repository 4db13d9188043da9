"""The page that `dicesql serve` opens. It asks the rest of dicesql, and computes nothing itself."""
