"""The tree, what its operators mean, and what is known of it before any die is rolled."""
