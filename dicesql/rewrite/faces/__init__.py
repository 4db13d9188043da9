"""Rules on whole pools as folds over their faces, which the planner counts face by face."""
